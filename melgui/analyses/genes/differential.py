"""Which genes, and which sets of genes, differ between two classes."""

from typing import Annotated

import numpy as np
import pandas as pd
from pydantic import Field
from scipy.cluster.hierarchy import leaves_list, linkage

from melgui.analyses.base import Analysis, Shown
from melgui.analyses.common.charts import bars, guide
from melgui.analyses.common.classifiers import Labelled, LabelSettings
from melgui.analyses.common.leakage import assay_without_outcomes
from melgui.analyses.genes.assays import GeneSetFile, gene_assay, gene_sets_of, lacks_genes
from melgui.errors import InputError
from melgui.progress import Progress
from melgui.records.snapshot import Records
from melgui.results.figures import Axis, Chart, Figure, HeatMap, Series
from melgui.results.result import Column, Result, Table, Value
from melgui.stats.association import corrected
from melgui.stats.deseq import FEWEST_TO_REPLACE, differences
from melgui.stats.enrichment import SHUFFLES, enrichment, running_sum

FEWEST_A_CLASS = 3
MOST_VARIABLE = 500
SET_SIZES = (10, 500)
MOST_DRAWN = 3000
GENE_COLUMNS = [
    Column("gene", "Gene"),
    Column("base_mean", "Mean count", "number"),
    Column("log2_change", "log2 change", "number"),
    Column("p", "P", "p"),
    Column("adjusted_p", "Adjusted P", "p"),
]


class DifferentialSettings(LabelSettings):
    level: Annotated[float, Field(gt=0, lt=0.5), Shown("False discovery rate", advanced=True)] = 0.05
    gene_sets: GeneSetFile = ""


def compare(records: Records, settings: DifferentialSettings, progress: Progress) -> Result:
    assay, measured = gene_assay(records)
    if assay.unit != "counts":
        raise InputError(f"DESeq2's method needs raw counts, and {assay.title} holds normalised values.")
    labelled = Labelled.of(records, settings, {"No expression values": measured}, FEWEST_A_CLASS, once_a_patient=True)
    assay, dropped = assay_without_outcomes(records, assay, labelled.coded)
    sets = gene_sets_of(records, settings.gene_sets, assay)
    counts = assay.values.loc[labelled.cohort.frame.index].to_numpy().T.round()
    tested = np.flatnonzero(counts.sum(axis=1) > 0)
    found = differences(counts[tested], labelled.truth, settings.level, progress.part(0, 0.85))
    parts = {column.name: getattr(found, column.name) for column in GENE_COLUMNS[1:]}
    genes = pd.DataFrame({"gene": assay.values.columns[tested], **parts}, tested)
    hits = genes[genes["adjusted_p"] < settings.level].sort_values("p")
    negative, positive = labelled.names
    higher = int((hits["log2_change"] > 0).sum())
    verdict = (
        f"Of {len(genes):,} genes, {len(hits):,} differed between {positive} and {negative} at a false discovery rate "
        f"of {settings.level:.0%}"
        + (f": {higher:,} higher in {positive}, and {len(hits) - higher:,} lower" if len(hits) > 0 else "")
        + "."
    )
    set_tables, set_figures = _enrichment(genes, sets, labelled, settings.seed, progress.part(0.85, 1))
    variable = np.argsort(-found.stabilised.var(axis=1), kind="stable")[:MOST_VARIABLE]
    centred = found.stabilised[variable] - found.stabilised[variable].mean(axis=1, keepdims=True)
    values = [
        Value("hits", "Genes that differ", len(hits), "count", headline=True),
        Value("genes", "Genes tested", len(genes), "count", headline=True),
        Value("cases", "Patients", len(labelled.truth), "count", headline=True),
        Value("positives", f"Of which {positive}", int(labelled.truth.sum()), "count"),
    ]
    tables = [
        Table(
            "top_genes",
            "The strongest differences",
            GENE_COLUMNS,
            hits[:25],
            f"A positive change is higher in {positive}.",
        ),
        *set_tables,
        labelled.cohort.flow_table(),
        Table("genes", "Every gene", GENE_COLUMNS, genes.sort_values("p"), listing=True),
    ]
    figures = [_volcano(genes, settings.level, positive), *set_figures]
    figures += (
        [_components(centred, labelled), _heat_map(centred, genes["gene"].to_numpy()[variable], labelled)]
        if len(centred) > 1
        else []
    )
    notes = (
        [f"For enrichment, import a GMT file whose sets have {SET_SIZES[0]} to {SET_SIZES[1]} of these genes."]
        if not set_tables
        else []
    )
    replaced = min(labelled.truth.sum(), (~labelled.truth).sum()) >= FEWEST_TO_REPLACE
    methods = (
        "Counts were compared by the method of DESeq2: median-of-ratios size factors, "
        f"dispersions shrunk to a trend, Wald tests, outliers {'replaced' if replaced else 'screened'} by Cook's "
        "distance, independent filtering, and Benjamini and Hochberg's correction."
    )
    if set_tables:
        methods += (
            f" Gene sets were tested by preranked enrichment of the log2 changes against {SHUFFLES:,} random sets."
        )
    if len(centred) > 1:
        methods += (
            f" Principal components and complete-linkage clustering used the {len(centred):,} most variable genes "
            "after the variance-stabilising transformation."
        )
    return Result(
        "Differential expression", verdict, values, tables, figures, [*dropped, *notes, *labelled.cohort.notes], methods
    )


def _volcano(genes: pd.DataFrame, level: float, positive: str) -> Chart:
    genes = genes.dropna(subset="p").sort_values("p")
    thinned = len(genes) > 2 * MOST_DRAWN
    genes = pd.concat([genes[:MOST_DRAWN], genes[MOST_DRAWN :: max(len(genes) // MOST_DRAWN, 1)]])
    differs = genes["adjusted_p"] < level
    up = genes["log2_change"] > 0
    kinds = {
        "No difference shown": ~differs,
        f"Higher in {positive}": differs & up,
        f"Lower in {positive}": differs & ~up,
    }
    series = [
        Series(
            name,
            own["log2_change"].to_numpy(),
            -np.log10(own["p"].clip(1e-300)).to_numpy(),
            "points",
            {"Gene": own["gene"].to_numpy(dtype=str)},
        )
        for name, rows in kinds.items()
        if len(own := genes[rows])
    ]
    caption = f"Past the {MOST_DRAWN:,} smallest P values, only an even sample is drawn." if thinned else ""
    return Chart("volcano", "Volcano plot", Axis("log2 change"), Axis("−log10 P"), series, caption)


def _enrichment(
    genes: pd.DataFrame, sets: dict[str, np.ndarray], labelled: Labelled, seed: int, progress: Progress
) -> tuple[list[Table], list[Figure]]:
    ranked = genes["log2_change"].sort_values(ascending=False, kind="stable")
    places = {name: (own := ranked.index.get_indexer(members))[own >= 0] for name, members in sets.items()}
    places = {
        name: own for name, own in places.items() if SET_SIZES[0] <= len(own) <= min(SET_SIZES[1], len(ranked) - 1)
    }
    if not places:
        return [], []
    weights = ranked.abs().to_numpy() + 1e-12
    random = np.random.default_rng(seed)
    most = max(map(len, places.values()))
    draws = np.array([random.choice(len(ranked), most, replace=False) for _ in range(SHUFFLES)])
    rows = [
        (name, len(places[name]), *enrichment(weights, places[name], draws))
        for name in progress.each(list(places), "Testing gene sets")
    ]
    columns = [Column("set", "Gene set"), Column("size", "Genes", "count"), Column("score", "Score", "number")]
    columns += [
        Column("normalised", "Normalised", "number"),
        Column("p", "P", "p"),
        Column("adjusted_p", "Adjusted P", "p"),
    ]
    frame = pd.DataFrame(rows, columns=[column.name for column in columns[:-1]])
    frame = frame.assign(adjusted_p=corrected(frame["p"].to_numpy(), "benjamini-hochberg")).sort_values(
        "normalised", key=abs, ascending=False
    )
    caption = (
        f"Positive is higher in {labelled.names[1]}. "
        "Random sets ignore that genes move together, so these P values are optimistic."
    )
    shown = np.unique(np.linspace(0, len(ranked) - 1, 1000).astype(int))
    best = frame["set"][:3].tolist()
    walks = [Series(name, shown + 1.0, running_sum(weights, places[name])[shown]) for name in best]
    figures: list[Figure] = [
        bars(
            "gene_sets",
            "Gene-set enrichment",
            frame[:22].set_index("set")["normalised"].sort_values(ascending=False).to_dict(),
            Axis("Normalised enrichment score"),
            caption,
        ),
        Chart(
            "enrichment",
            "Enrichment plot",
            Axis("Genes, by falling log2 change"),
            Axis("Running score"),
            [guide([1, len(ranked)], [0, 0]), *walks],
            f"For {', '.join(best)}.",
        ),
    ]
    return [Table("gene_sets", "Gene sets", columns, frame, caption)], figures


def _components(centred: np.ndarray, labelled: Labelled) -> Chart:
    _, sizes, directions = np.linalg.svd(centred, full_matrices=False)
    x, y = directions[:2] * sizes[:2, None]
    shares = sizes**2 / np.sum(sizes**2)
    series = [
        Series(name, x[own], y[own], "points", {"Case": labelled.cohort.cases[own].astype(str)})
        for name, own in zip(labelled.names, (~labelled.truth, labelled.truth), strict=True)
    ]
    first, second = (Axis(f"Component {place + 1} ({shares[place]:.0%} of the variance)") for place in range(2))
    return Chart("components", "Principal components", first, second, series, square=True)


def _heat_map(centred: np.ndarray, genes: np.ndarray, labelled: Labelled) -> HeatMap:
    rows, columns = (leaves_list(linkage(each, "complete")) for each in (centred, centred.T))
    values = (centred / np.maximum(centred.std(axis=1, keepdims=True), 1e-9)).clip(-3, 3)[np.ix_(rows, columns)]
    band, truth = max(len(rows) // 30, 1), labelled.truth[columns]
    values = np.vstack(
        [np.tile(np.where(truth, 3.0, -3.0), (band, 1)), np.full((band // 3, len(columns)), np.nan), values]
    )
    caption = (
        "A column a patient and a row a gene, both clustered. "
        f"The band on top is red for {labelled.names[1]} and blue for {labelled.names[0]}."
    )
    names = [*["Class"] * band, *[""] * (band // 3), *genes[rows].tolist()]
    return HeatMap(
        "heat_map",
        "The most variable genes",
        values,
        names,
        labelled.cohort.cases[columns].tolist(),
        "SDs from the gene's mean",
        caption,
        diverging=True,
    )


ANALYSIS = Analysis(
    "differential-expression",
    "Differential expression",
    "The genes and gene sets that differ between two classes.",
    DifferentialSettings,
    compare,
    lacks_genes,
)
