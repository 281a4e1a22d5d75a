"""How well a frozen model predicts this cohort's outcomes."""

from dataclasses import replace
from functools import cache
from typing import Annotated

import numpy as np
import pandas as pd
from pydantic import Field

from melgui.analyses.base import Analysis, ModelSetting, Shown
from melgui.analyses.cohort import SurvivalCohort, SurvivalSettings, groups_of, lacks_follow_up, survival_cohort
from melgui.analyses.curves import roc_chart, survival_figure, survival_table
from melgui.errors import InputError, NotEstimable
from melgui.models.base import Model
from melgui.models.rules import RulesModel
from melgui.models.scoring import score
from melgui.progress import Progress
from melgui.records.endpoints import ENDPOINT_TITLES
from melgui.records.snapshot import Records
from melgui.results.calls import NOT_CALLED
from melgui.results.figures import Figure
from melgui.results.formatting import capitalised, counted, show
from melgui.results.result import Result, Value
from melgui.stats.concordance import c_index
from melgui.stats.cox import cox
from melgui.stats.estimate import Estimate
from melgui.stats.kaplan_meier import log_rank, median_follow_up
from melgui.stats.roc import roc_at_horizon


class ValidateSettings(SurvivalSettings):
    model: Annotated[ModelSetting, Shown("Model", "The model to test on these patients.", "models")]
    horizon: Annotated[float, Field(gt=0, le=100), Shown("Horizon (years)", "When the ROC curve is drawn.")] = 5.0


def validate(records: Records, settings: ValidateSettings, progress: Progress) -> Result:
    model = settings.model
    if not model.worse_calls:
        raise InputError(f"{model.title} makes no prediction, so there is nothing to validate.")
    scores = score(model, records, progress.part(0, 0.8)).frame()
    followed = survival_cohort(records, settings.endpoint or _endpoint_for(model, records), scores["made"])
    entered = followed.with_entry(settings.entry)
    if not len(entered):
        raise InputError(
            "No patient has follow-up after their entry. Ignore late entry (--set entry=ignore), or correct it."
        )
    called = entered
    for call in NOT_CALLED:
        called = called.keep(scores["call"] != call, f"Call: {call}")
    if not called.of(scores["made"]).any():
        reason = followed.of(scores["reason"]).mode()
        remedy = " ".join(model.remarks(records)) * model.scores_specimens or f"The commonest reason: {reason.iat[0]}"
        raise InputError(f"{model.title} makes no call for any patient with follow-up. {remedy}")
    by_score = isinstance(model, RulesModel) and model.published_by_score
    scored = (entered if by_score else called).keep(scores["score"].notna(), "No score")
    risk = model.risk(scored.of(scores["score"]).to_numpy())
    ratio = Value.of(
        "hazard_ratio",
        f"Hazard ratio, {_contrast(model)}",
        lambda: _hazard_ratio(called, scores["call"], model),
        "ratio",
        True,
    )
    curves = groups_of(
        called, scores["call"].map(model.curve_of), list(dict.fromkeys(map(model.curve_of, model.calls)))
    )
    figures: list[Figure] = [survival_figure("survival", f"{followed.title} by call", called, curves)]
    roc = cache(lambda: roc_at_horizon(scored.follow_up, risk, settings.horizon))
    at_horizon = f"at {show(settings.horizon)} years"
    values = [
        ratio,
        concordance := Value.of("c_index", "C-index", lambda: c_index(scored.follow_up, risk), "index", True),
        auc := Value.of("auc_at_horizon", f"AUC {at_horizon}", lambda: roc().auc, "index", True),
        Value("cases", "Patients with follow-up", len(followed), "count"),
        Value("events", "Events", followed.follow_up.events, "count"),
        Value("called", "Patients with a call, behind the curves and hazard ratio", len(called), "count"),
        Value("scored", "Patients with a score, behind the C-index and AUC", len(scored), "count"),
        Value("median_follow_up_years", "Median follow-up, years", median_follow_up(followed.follow_up), "number"),
        Value.of(
            "logrank_p",
            "Log-rank P",
            lambda: log_rank(called.follow_up, called.of(scores["call"].map(model.curve_of)).to_numpy(str)).p,
            "p",
        ),
    ]
    if not auc.cause:
        curve = replace(roc(), thresholds=model.risk(roc().thresholds))
        figures.append(
            roc_chart(
                "roc",
                f"ROC curve {at_horizon}",
                {"Score": curve},
                "Events by the horizon against patients followed past it, weighted for censoring.",
            )
        )
    notes = [*entered.notes, *model.remarks(records)]
    if model.endpoint and model.endpoint != followed.endpoint:
        notes.append(
            f"The model was made for {ENDPOINT_TITLES[model.endpoint].lower()}; this is {followed.title.lower()}."
        )
    if entered.delayed:
        notes.append("The C-index and ROC curve count time from entry, not from diagnosis.")
    elif followed.has_entry:
        notes.append(
            "Late entry is ignored, as asked. That credits patients with years in which they could not have died."
        )
    if isinstance(model, RulesModel) and by_score:
        more_values, figure, note = _as_published(model, followed, scores["score"])
        values[3:3] = more_values
        figures.append(figure)
        notes.insert(0, note)
    calls = groups_of(
        called, scores["call"], [*model.calls, *(call for call in model.worse_calls if call not in model.calls)]
    )
    tables = [survival_table(called, calls, sorted({settings.horizon, 10.0}), "Call"), called.flow_table()]
    return Result(
        f"Validation of {model.title}",
        _verdict(model, ratio, called) + _discrimination(concordance),
        values,
        tables,
        figures,
        notes,
        _methods(model, entered, settings),
    )


def _endpoint_for(model: Model, records: Records) -> str | None:
    """The model's own, unless the user named the event or it would lose many of those who died."""
    tables, main = records.endpoints.tables, records.endpoints.main
    if model.endpoint not in tables or main in (None, "recorded"):
        return None
    died = tables[main].dropna().query("event").index
    return model.endpoint if tables[model.endpoint]["event"].loc[died].isna().sum() <= 0.1 * len(died) else None


def _contrast(model: Model) -> str:
    better = [call for call in model.calls if call not in model.worse_calls]
    worse = [call for call in model.calls if call in model.worse_calls]
    return " against ".join(calls[0] if len(calls) == 1 else f"{calls[0]}–{calls[-1]}" for calls in (worse, better))


def _hazard_ratio(cohort: SurvivalCohort, calls: pd.Series, model: Model) -> Estimate:
    worse = cohort.of(calls).isin(model.worse_calls).to_numpy()
    if len(np.unique(worse)) == 1:
        raise NotEstimable("there is only one group")
    return cox(cohort.follow_up, worse).hazard_ratio()


def _as_published(model: RulesModel, followed: SurvivalCohort, scores: pd.Series) -> tuple[list[Value], Figure, str]:
    """The paper's own grouping: every case, by its score."""
    calls = scores.map(model.call_of)
    published = followed.keep(scores.notna(), "No score")
    delayed = published.with_entry("delayed")
    values = [
        Value.of(
            "hazard_ratio_as_published",
            "Hazard ratio as published",
            lambda: _hazard_ratio(published, calls, model),
            "ratio",
            True,
        ),
        Value.of(
            "hazard_ratio_delayed_entry",
            "As published, with delayed entry",
            lambda: _hazard_ratio(delayed, calls, model),
            "ratio",
            True,
        ),
    ]
    note = "The paper groups every case by its score, even where missing inputs leave the call open. "
    if delayed.delayed:
        late = int((published.frame["entry"] > 0.5).sum())
        note += (
            f"It also counts time from diagnosis, though {counted(late, 'patient')} here joined by a specimen taken "
            "later and "
            "could not have died before it. "
            f"Allowing for that takes the hazard ratio from {values[0].figure} to {values[1].figure}."
        )
    else:
        note += "These records give no late entry, so allowing for it changes nothing."
    caption = "Every case grouped by its score, with no allowance for late entry."
    return (
        values,
        survival_figure(
            "survival_as_published",
            "The paper's grouping",
            published,
            groups_of(published, calls, list(model.calls)),
            caption,
        ),
        note,
    )


def _verdict(model: Model, ratio: Value, called: SurvivalCohort) -> str:
    among = f"Among {counted(len(called), 'patient')} with a call ({counted(called.follow_up.events, 'event')})"
    if not isinstance(ratio.value, Estimate):
        return f"{among}, the hazard ratio is not estimable: {ratio.cause}."
    figure = f"{_contrast(model)}: hazard ratio {ratio}"
    if ratio.value.p >= 0.05:
        return f"{among}, {model.title} was not shown to separate outcomes. {capitalised(figure)}."
    way = "as expected" if ratio.value.value > 1 else "the wrong way round"
    return f"{among}, {model.title} separated outcomes {way}. {capitalised(figure)}."


def _discrimination(concordance: Value) -> str:
    if isinstance(concordance.value, Estimate) and concordance.value.p >= 0.05:
        return f" Its score was not shown to rank patients better than chance (C-index {concordance.figure})."
    return ""


def _methods(model: Model, cohort: SurvivalCohort, settings: ValidateSettings) -> str:
    entry = (
        " Curves and Cox models used delayed entry; the C-index and ROC curve counted time from entry." * cohort.delayed
    )
    return (
        f"{model.title} ({model.identity}) was applied unchanged, and a call was made only where the recorded inputs "
        f"settled it. {cohort.title} was estimated by Kaplan-Meier with log-log 95% bands and compared by the log-rank "
        "test. Hazard ratios are from Cox regression with Efron's ties. The score was assessed by Harrell's C-index "
        f"and by the ROC curve at {show(settings.horizon)} years, weighted by the inverse probability of "
        f"censoring.{entry} "
        "Median follow-up is by reverse Kaplan-Meier."
    )


ANALYSIS = Analysis(
    "validate",
    "Validate a model",
    "Test a published or home-trained model on this cohort's outcomes.",
    ValidateSettings,
    validate,
    lacks_follow_up,
)
