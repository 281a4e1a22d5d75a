# The analysis "differential-expression".

# MelGUI finds each dispersion by a coarser search than DESeq2's, so these agree closely and not exactly.
LOG2_CHANGE_TOLERANCE <- 0.002
WALD_Z_TOLERANCE <- 0.01
RANDOM_SETS <- 20000
MELGUI_RANDOM_SETS <- 2000

# The score of Subramanian et al. (2005): the farthest that the walk down the ranked genes strays from zero.
enrichment_score <- function(ranked, is_member) {
  walk <- cumsum(abs(ranked) * is_member) / sum(abs(ranked[is_member])) - cumsum(!is_member) / sum(!is_member)
  unname(walk[which.max(abs(walk))])
}

enrichment_table <- function(changes) {
  ranked <- sort(changes, decreasing = TRUE)
  sets <- do.call(rbind, lapply(names(gene_sets), function(name) {
    is_member <- names(ranked) %in% gene_sets[[name]]
    score <- enrichment_score(ranked, is_member)
    random <- replicate(RANDOM_SETS, enrichment_score(ranked, sample(is_member)))
    alike <- abs(random[sign(random) == sign(score)])
    p <- simulated_p(mean(alike >= abs(score)), length(alike) * MELGUI_RANDOM_SETS / RANDOM_SETS, length(alike))
    data.frame(name, size = sum(is_member), score, normalised = score / mean(alike), low = p$low, high = p$high)
  }))
  sets <- sets[order(-abs(sets$normalised)), ]
  table_of(
    set = sets$name,
    size = sets$size,
    score = lapply(sets$score, near, LOG2_CHANGE_TOLERANCE),
    normalised = Map(near, sets$normalised, 0.035 * sets$normalised), # the mean of about 1,000 random scores
    p = Map(between, sets$low, sets$high),
    adjusted_p = Map(between, p.adjust(sets$low, "BH"), p.adjust(sets$high, "BH"))
  )
}

gene_table <- function(genes) {
  ranges <- function(low, high) Map(function(low, high) if (is.na(low)) NA else between(low, high), low, high)
  table_of(
    gene = rownames(genes),
    base_mean = genes$baseMean,
    log2_change = lapply(genes$log2FoldChange, near, LOG2_CHANGE_TOLERANCE),
    p = ranges(genes$low, genes$high),
    adjusted_p = ranges(genes$adjusted_low, genes$adjusted_high)
  )
}

# The steps of DESeq(), but with each gene's search for its dispersion started at 0.3. With few samples, DESeq2's own
# start can be its floor of 1e-8, where the likelihood is flat and the search stays. MelGUI finds the maximum.
deseq_from_fixed_start <- function(data, ...) {
  data <- DESeq2::estimateSizeFactors(data)
  data <- DESeq2::estimateDispersionsGeneEst(data, alphaInit = rep(0.3, nrow(data)))
  DESeq2::nbinomWaldTest(DESeq2::estimateDispersionsMAP(DESeq2::estimateDispersionsFit(data)))
}

differential <- function(cohort, level, with_sets, deseq = DESeq2::DESeq) {
  tested <- counts[rowSums(counts[, cohort$case]) > 0, cohort$case]
  design <- data.frame(burden = factor(cohort$burden, c("one", "several")))
  fit <- deseq(DESeq2::DESeqDataSetFromMatrix(tested, design, ~burden), quiet = TRUE)
  genes <- as.data.frame(DESeq2::results(fit, alpha = level))
  z <- ifelse(is.na(genes$pvalue), NA, abs(genes$stat))
  genes$low <- 2 * pnorm(-(z * (1 + WALD_Z_TOLERANCE) + 0.002))
  genes$high <- 2 * pnorm(-(z * (1 - WALD_Z_TOLERANCE) - 0.002))
  unless_filtered <- function(p) p.adjust(replace(p, is.na(genes$padj), NA), "BH")
  genes$adjusted_low <- unless_filtered(genes$low)
  genes$adjusted_high <- unless_filtered(genes$high)
  hits <- genes[which(genes$padj < level), ]
  list(
    hits = nrow(hits),
    genes = nrow(genes),
    cases = nrow(cohort),
    positives = sum(cohort$burden == "several"),
    top_genes = if (nrow(hits)) gene_table(head(hits[order(hits$pvalue), ], 25)),
    genes = gene_table(genes[order(rownames(genes), method = "radix"), ]),
    gene_sets = if (with_sets) enrichment_table(setNames(genes$log2FoldChange, rownames(genes))),
    flow = flow_table(cohort)
  )
}

answers <- list(
  "differential-expression: gene sets" = differential(nodes, 0.05, with_sets = TRUE),
  "differential-expression: few samples" =
    differential(keep(nodes, nodes$cohort == "Pilot"), 0.25, with_sets = FALSE, deseq_from_fixed_start)
)
