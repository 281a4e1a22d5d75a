"""What every trainer shares: the record of how a model was made, and the words for whether it works."""

from collections import Counter
from datetime import date
from typing import Any, get_args

import numpy as np
import pandas as pd

from melgui.analyses.common.charts import bars
from melgui.analyses.common.cohort import Cohort, SurvivalCohort
from melgui.analyses.common.curves import survival_figure
from melgui.errors import InputError, NotEstimable
from melgui.models.base import Outcome, Population, Training
from melgui.models.library import Kind, sealed
from melgui.models.seen import digests
from melgui.records.snapshot import Records
from melgui.results.figures import Axis, Chart, Figure
from melgui.results.formatting import counted, p_is, show
from melgui.stats.kaplan_meier import kaplan_meier

FEWEST_PATIENTS, FEWEST_EVENTS, FEWEST_A_CLASS = 30, 10, 10
MELANOMA = Population(
    text="cutaneous melanoma like that of its training cohort",
    not_lesions=("nevus", "not melanoma", "not cutaneous"),
    not_tissues=("nevus", "normal"),
)
WITHIN_FOLD_P = (
    "P shuffles the held-out scores within each fold, with the variance doubled because folds share patients."
)
NOT_SHOWN = "That is not proof that there is no signal: a cohort of this size can miss a real one."


def require_events(cohort: SurvivalCohort) -> None:
    if len(cohort) < FEWEST_PATIENTS or cohort.follow_up.events < FEWEST_EVENTS:
        have = f"{counted(len(cohort), 'patient')} and {counted(cohort.follow_up.events, 'event')}"
        raise InputError(
            f"Training needs at least {FEWEST_PATIENTS} patients and {FEWEST_EVENTS} events. There are {have}."
        )


def require_classes(truth: np.ndarray, patients: np.ndarray, names: tuple[str, str]) -> None:
    counts = [len(np.unique(patients[truth == side])) for side in (False, True)]
    if min(counts) < FEWEST_A_CLASS:
        raise InputError(
            f"Training needs at least {FEWEST_A_CLASS} patients in each class. "
            f"There are {counts[1]} {names[1]} and {counts[0]} {names[0]}."
        )


def population_like(records: Records, cohort: Cohort) -> Population:
    """A model that saw only primaries is not for a metastasis, and the other way round."""
    tissues = set(cohort.of(records.specimens["tissue"]).dropna())
    unseen = {"primary", "metastasis"} - tissues if tissues & {"primary", "metastasis"} else set()
    text = {"metastasis": "primary cutaneous melanoma", "primary": "metastases of cutaneous melanoma"}.get(
        next(iter(unseen), ""), MELANOMA.text
    )
    return MELANOMA.model_copy(update={"text": text, "not_tissues": (*MELANOMA.not_tissues, *unseen)})


def trained(
    kind: type[Kind],
    names: tuple[str, str],
    cases: tuple[Records, Cohort],
    how: tuple[str, str, bool, int | None],
    **fields: Any,
) -> Kind:
    """`names` are the analysis's and the model's.

    `how` is the methods paragraph, the verdict, whether it beat chance, and the seed.
    """
    (analysis, title), (records, cohort), (methods, verdict, works, seed) = names, cases, how
    simulated = bool(cohort.frame["case_id"].isin(records.simulated_cases).any())
    seen = " ".join(sorted(digests(records, pd.Index(cohort.cases)).tolist()))
    training = Training(
        date=date.today().isoformat(),
        cases=len(cohort),
        seed=seed,
        methods=methods,
        beats_chance=works,
        simulated=simulated,
        seen=seen,
    )
    fields = {
        "population": population_like(records, cohort),
        "performance": (f"In its {len(cohort):,} training cases: {verdict.partition('). ')[0].removesuffix(').')}).",),
        **fields,
        "limits": (*fields.get("limits", ()), "It was trained in one cohort, and may not carry over to others."),
        "kind": get_args(kind.model_fields["kind"].annotation)[0],
        "version": "1.0",
        "source": f"Trained with MelGUI's {analysis}",
        "locked": False,
        "training": training,
    }
    tag = sealed(kind, name="", title="", **fields).sha256[:6]
    return sealed(kind, name=f"{analysis}-{tag}", title=f"{title} {tag}", **fields)


def stability_chart(what: str, chosen: list[list[str]]) -> Chart:
    """`chosen` are the names that each fold picked."""
    counts = Counter(name for names in chosen for name in names)
    shares = {name: count / len(chosen) for name, count in counts.most_common(20)}
    caption = f"A {what} that matters is chosen in most of the {len(chosen)} folds."
    return bars(
        "stability", f"How often each {what} was chosen", shares, Axis("Share of folds", (0, 1), percent=True), caption
    )


def survival_outcomes(
    cohort: SurvivalCohort, groups: dict[str, np.ndarray], years: float, where: str
) -> dict[str, Outcome]:
    """How each call's patients fared, where follow-up reaches the horizon."""
    outcomes, follow_up = {}, cohort.follow_up.since_entry()
    for call, members in groups.items():
        try:
            level = kaplan_meier(follow_up[members]).at(years)
        except NotEstimable:
            continue
        limits = {} if np.isnan(level.lower) else {"lower": level.lower, "upper": level.upper}
        measure = f"{cohort.title} {show(years)} years after {'the specimen' if cohort.delayed else 'diagnosis'}"
        outcomes[call] = Outcome(
            measure=measure, survival=level.value, years=years, n=int(members.sum()), cohort=where, **limits
        )
    return outcomes


def risk_fields(cohort: SurvivalCohort, groups: dict[str, np.ndarray], years: float) -> dict[str, Any]:
    """Those of a model that calls low or high risk."""
    outcomes = survival_outcomes(cohort, groups, years, "the training cohort, out of fold")
    calls = {"calls": ("low", "high"), "worse_calls": ("high",), "headline": "{call} risk"}
    return {**calls, "endpoint": cohort.endpoint, "outcomes": outcomes}


def held_out_groups(groups: np.ndarray, names: tuple[str, ...] = ("low", "high")) -> dict[str, np.ndarray]:
    return {name: groups == index for index, name in enumerate(names) if (groups == index).any()}


def held_out_curves(cohort: SurvivalCohort, groups: dict[str, np.ndarray], p: float) -> list[Figure]:
    caption = (
        "Each patient is grouped by a model that never saw them. An ordinary log-rank test is not valid here; "
        f"the permutation {p_is(p)}."
    )
    return (
        [survival_figure("cross_validated", "Cross-validated survival", cohort.since_entry(), groups, caption)]
        if groups
        else []
    )


def beats_chance(value: float, p: float) -> bool:
    """A P that tests the search is not enough where the held-out figure is no better than a coin."""
    return p < 0.05 and value > 0.5


def verdict_of(what: str, measure: str, value: float, p: float) -> str:
    figures = f"cross-validated {measure} {show(value, 'index')}, permutation {p_is(p)}"
    if beats_chance(value, p):
        return f"{what} beat chance ({figures}). Validate it on a second cohort before you rely on it."
    return f"{what} was not shown to beat chance ({figures}). {NOT_SHOWN} It stays off patient reports."
