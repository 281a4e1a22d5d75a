"""Recovering the lab's profile, the study's own models and its past results."""

from collections.abc import Mapping

from melgui.analyses import analyses
from melgui.models.base import Model
from melgui.store.head import update_head
from melgui.store.library import add_result, set_model, set_profile
from melgui.store.parts import digest_of_library
from melgui.store.recovery.remains import Remains
from melgui.store.schema import blobs, models, results
from melgui.study.entries import now
from melgui.study.snapshot import PastResult


def restore_library(remains: Remains) -> None:
    """Write the profile, the models and the results that are sound or can be rebuilt."""
    head = remains.tables.head
    is_complete = head is not None and digest_of_library(remains.tables) == head.library_digest
    damaged = [table for table in (models, results) if remains.is_damaged(table)]
    in_doubt = [] if is_complete else damaged or ([models, results] if head is not None else [])
    _restore_profile(remains)
    _restore_models(remains, models in in_doubt)
    _restore_results(remains, results in in_doubt)
    if in_doubt:
        remains.lose("any saved model or result that was in the damaged part and is not listed as rebuilt")


def _restore_profile(remains: Remains) -> None:
    head = remains.tables.head
    if head is not None:
        if remains.value(head.profile, "profile", head) is None:
            remains.lose("the lab's profile. Enter it again under Reports")
        else:
            update_head(remains.connection, profile=head.profile)
        return
    # Every version of it is still stored, and the audit trail records each new one.
    versions = {str(profile): profile for profile in remains.spare["profile"].values()}
    recorded = [versions[row.new] for row in remains.chain.sound if row.new in versions]
    if candidates := recorded or list(versions.values()):
        set_profile(remains.connection, candidates[-1])
        remains.rebuild("the lab's profile, from its last recorded version")


def _restore_models(remains: Remains, may_lack_rows: bool) -> None:
    rows = remains.tables.sound(models)
    for row in rows:
        if (model := remains.value(row.blob, "model", row)) is None:
            remains.lose(f"the model {row.name}")
        else:
            set_model(remains.connection, row.name, model)
    if not may_lack_rows:
        return
    versions = {model.identity: model for model in remains.spare["model"].values()}
    latest: dict[str, Model] = {}
    for entry in remains.chain.sound:
        if entry.old in versions:
            latest.pop(versions[entry.old].name, None)
        if entry.new in versions:
            latest[versions[entry.new].name] = versions[entry.new]
    for name in sorted(latest.keys() - {row.name for row in rows}):
        set_model(remains.connection, name, latest[name])
        remains.rebuild(f"the record of the model {name}, from its file and the audit trail")


def _restore_results(remains: Remains, may_lack_rows: bool) -> None:
    kept: list[tuple[str, PastResult]] = []
    for row in remains.tables.sound(results):
        if (value := remains.value(row.blob, "result", row)) is None:
            remains.lose(f"the result “{row.title}” of {row.made[:16]}")
        else:
            kept.append((row.blob, PastResult(row.analysis, value[0], row.made, row.records_digest, value[1])))
    for sha256, (result, settings) in remains.spare["result"].items() if may_lack_rows else ():
        if (analysis := _analysis_of(settings)) is None:
            remains.lose(f"the result “{result.title}”")
        else:
            kept.append((sha256, PastResult(analysis, result, now(), "", settings)))
            remains.rebuild(f"the record of the result “{result.title}”, which is marked as out of date")
    # Each is encoded anew, and a result's blob must not outlive its row.
    for sha256, _ in kept:
        remains.connection.execute(blobs.delete().where(blobs.c.sha256 == sha256))
    for _, past in kept:
        add_result(remains.connection, past)


def _analysis_of(settings: Mapping[str, object]) -> str | None:
    """Return the name of the one analysis that has these settings, if there is just one."""
    names = [name for name, analysis in analyses().items() if analysis.settings.model_fields.keys() == settings.keys()]
    return names[0] if len(names) == 1 else None
