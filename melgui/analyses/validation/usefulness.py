"""Beyond discrimination: calibration, net benefit, and what a model adds to what is already known."""

import numpy as np
import pandas as pd

from melgui.analyses.common.charts import guide
from melgui.analyses.common.cohort import SurvivalCohort
from melgui.analyses.common.curves import thin_start_warning
from melgui.analyses.common.findings import Findings
from melgui.analyses.common.regression import fit_terms, gain, terms_of
from melgui.analyses.common.variables import Variable, variable
from melgui.errors import NotEstimable
from melgui.models.base import Model
from melgui.models.outcomes import Outcome
from melgui.records.snapshot import Records
from melgui.results.figures import Axis, Chart, Series
from melgui.results.formatting import in_words, show
from melgui.results.result import Column, Table, Value, or_cause
from melgui.stats.comparison import compare_c
from melgui.stats.cox import cox
from melgui.stats.estimate import Estimate
from melgui.stats.kaplan_meier import kaplan_meier
from melgui.stats.prediction import brier_score, net_benefit

THRESHOLDS = np.linspace(0.01, 0.7, 70)


def shares_origin(model: Model, cohort: SurvivalCohort) -> bool:
    """Say whether the survival that the model states counts from where the cohort's clock does."""
    if cohort.clock is None:
        return True
    origin = "specimen" if cohort.clock == "from-specimen" else "diagnosis"
    return all(outcome.origin == origin for outcome in model.outcomes.values() if isinstance(outcome, Outcome))


def add_calibration(found: Findings, model: Model, cohort: SurvivalCohort, groups: dict[str, np.ndarray]) -> None:
    """Each call's frozen survival, against what this cohort shows at that time."""
    stated = {call: each for call in groups if isinstance(each := model.outcomes.get(call), Outcome)}
    if not stated:
        return
    years = next(iter(stated.values())).years
    follow_up = cohort.follow_up
    if not shares_origin(model, cohort):
        origin = "the specimen" if cohort.origin == "diagnosis" else "diagnosis"
        found.notes.append(f"Calibration is not shown, because the model states survival from {origin}.")
        return
    seen = {call: or_cause(kaplan_meier(follow_up[groups[call]]).at, years) for call in stated}
    known = np.any([groups[call] for call in stated], axis=0)
    risk = np.sum([groups[call] * (1 - each.survival) for call, each in stated.items()], axis=0)
    found.values.append(
        Value.of(
            "brier_score",
            f"Brier score at {show(years)} years",
            lambda: brier_score(follow_up[known], risk[known], years),
            "index",
        )
    )
    columns = [
        Column("call", "Call"),
        Column("patients", "Patients", "count"),
        Column("predicted", "The model says", "percent"),
        Column("observed", "This cohort", "percent"),
    ]
    found.tables.append(
        Table.of_rows(
            "calibration",
            f"Calibration at {show(years)} years",
            columns,
            [(call, groups[call].sum(), each.survival, seen[call]) for call, each in stated.items()],
            thin_start_warning(cohort, {call: groups[call] for call in stated}).strip(),
        )
    )
    drawn = {call: each for call, each in seen.items() if isinstance(each, Estimate)}
    if drawn:
        observed, lower, upper = np.array([(each.value, each.lower, each.upper) for each in drawn.values()]).T
        points = Series(
            "Each call",
            observed,
            np.array([stated[call].survival for call in drawn]),
            "intervals",
            {"Lower 95%": lower, "Upper 95%": upper, "Call": np.array(list(drawn))},
        )
        axes = [
            Axis(label, (0, 1), percent=True) for label in ("Survival in this cohort", "Survival that the model states")
        ]
        found.figures.append(
            Chart(
                "calibration",
                f"Calibration at {show(years)} years",
                axes[0],
                axes[1],
                [guide([0, 1], [0, 1]), points],
                "A well-calibrated call lies on the diagonal.",
                square=True,
            )
        )


def decision_chart(benefits: dict[str, np.ndarray], title: str) -> Chart:
    highest = max(max(values.max() for values in benefits.values()), 0.01)
    series = [Series(name, THRESHOLDS, values) for name, values in benefits.items()]
    caption = "A model is useful at the risks where its line is above both acting on everyone and acting on no one (0)."
    return Chart(
        "decision",
        title,
        Axis("Risk at which acting is worth it", percent=True),
        Axis("Net benefit", (-0.15 * highest, 1.05 * highest)),
        [guide([0, 0.7], [0, 0]), *series],
        caption,
    )


def add_decision_curve(found: Findings, cohort: SurvivalCohort, worse: np.ndarray, horizon: float) -> None:
    try:
        strategies = {"Act on the worse calls": worse, "Act on everyone": np.ones(len(worse), dtype=bool)}
        benefits = {
            name: net_benefit(cohort.follow_up, treated, horizon, THRESHOLDS) for name, treated in strategies.items()
        }
        found.figures.append(decision_chart(benefits, f"Decision curve at {show(horizon)} years"))
    except NotEstimable as cause:
        found.notes.append(f"The decision curve is not estimable: {cause}.")


def add_adjusted(found: Findings, cohort: SurvivalCohort, worse: pd.Series, covariates: list[Variable]) -> None:
    complete = cohort.keep(worse.notna() & np.all([each.values.notna() for each in covariates], axis=0), "")
    if covariates and len(complete):
        label = f"Hazard ratio adjusted for {in_words([each.label for each in covariates])} (n = {len(complete):,})"
        terms = [terms_of(each, complete) for each in covariates]
        found.values.append(
            Value.of(
                "adjusted_hazard_ratio",
                label,
                lambda: fit_terms(complete, terms, complete.of(worse).to_numpy(float)).hazard_ratio(),
                "ratio",
            )
        )


def add_to_stage(found: Findings, records: Records, cohort: SurvivalCohort, risk: pd.Series) -> None:
    stage = variable(records, "ajcc8 score").values
    staged = cohort.keep(stage.notna(), "")
    if len(staged) < 10:
        found.notes.append("Too few of these patients have an AJCC stage to say what the model adds to it.")
        return
    follow_up = staged.follow_up
    ranks = staged.of(stage).to_numpy()
    own = staged.of(risk).to_numpy()
    adds = Value.of(
        "adds_to_stage_p",
        f"P that it adds to AJCC stage (n = {len(staged):,})",
        lambda: gain(cox(follow_up, ranks), cox(follow_up, np.column_stack([ranks, own]))).p,
        "p",
    )
    found.values += [
        adds,
        Value.of(
            "c_index_over_stage",
            "Its C-index less that of AJCC stage",
            lambda: compare_c(follow_up, own, ranks),
            "index",
        ),
    ]
    if not adds.cause:
        found.notes.append(
            f"The model {'added' if float(adds.point or 0) < 0.05 else 'was not shown to add'} to AJCC stage, by the "
            "likelihood-ratio test."
        )
