"""The five full-length runs on everyone, whose best is the panel that is kept."""

from dataclasses import dataclass, replace

import numpy as np

from melgui.analyses.panel_search.trainer import PanelTrainer
from melgui.progress import Progress
from melgui.results.figures import Axis, Chart, Series
from melgui.results.result import Result, Value
from melgui.stats.followup import FollowUp
from melgui.stats.kernels import on_every_core
from melgui.stats.panel import Panel

RUNS = 5


@dataclass(frozen=True, eq=False)
class FinalSearch:
    """`runs` holds each run's best panel."""

    runs: list[Panel]
    scored: int
    cpu_seconds: float
    chart: Chart

    @property
    def best(self) -> Panel:
        return max(self.runs, key=lambda panel: panel.fitness)


def _chart(found: dict[tuple[int, int], Panel], steps: list[int]) -> Chart:
    series = []
    for run in range(RUNS):
        fitness = [found[run, call].fitness for call in range(len(steps)) if (run, call) in found]
        done = np.cumsum(steps[: len(fitness)]) / 1e6
        best = np.maximum.accumulate(np.array(fitness, dtype=float))
        series.append(Series(f"Run {run + 1}", done, best, "line" if len(steps) > 1 else "points"))
    caption = "A high fitness alone means little: noise also gives one. The verdict comes from the shuffles."
    return Chart(
        "fitness",
        "The best fitness so far",
        Axis("Million steps", (0, 1.02 * sum(steps) / 1e6)),
        Axis("χ²"),
        series,
        caption,
    )


def final_search(trainer: PanelTrainer, outcome: FollowUp, seed: int, progress: Progress) -> FinalSearch:
    rows = np.arange(len(outcome))
    random = np.random.default_rng([seed, 6])
    progress.report(0, "Choosing the panel's size")
    sizes = trainer.choose_size(rows, outcome, random, repeats=3)
    search = trainer.prepare(rows, outcome)
    steps = trainer.calls_for(trainer.preset.run_steps)
    timed = replace(trainer, cpu_seconds=[])
    seeds = random.integers(2**62, size=(RUNS, len(steps)))
    found: dict[tuple[int, int], Panel] = {}

    def call(task: tuple[int, int]) -> None:
        found[task] = timed.call(search, sizes, steps[task[1]], int(seeds[task]))
        so_far = dict(found)
        best = Value("fitness", "Best fitness", max(panel.fitness for panel in so_far.values()), headline=True)
        progress.show(
            Result(
                "Searching for a panel",
                "Validation follows, and repeats this search many times.",
                [best],
                figures=[_chart(so_far, steps)],
            )
        )

    on_every_core(call, [(run, index) for index in range(len(steps)) for run in range(RUNS)], progress, "Searching")
    runs = [
        max((found[run, index] for index in range(len(steps))), key=lambda panel: panel.fitness) for run in range(RUNS)
    ]
    return FinalSearch(
        runs, sum(panel.scored for panel in found.values()), sum(timed.cpu_seconds), _chart(found, steps)
    )
