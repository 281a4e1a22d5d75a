# The analyses "ratio-classifier" and "ratio-discovery".
#
# No two forests are alike, so a figure of MelGUI's must be like those of randomForest over several seeds.

FOREST_SEEDS <- 10
AUC_SLACK <- 0.005
ONE_CASE <- 1 / 40 # of a class

truth <- lesions$diagnosis == "melanoma"
everyone <- rep(TRUE, length(truth))

# The threshold is Youden's on out-of-bag scores, kept from 0.15 to 0.85, and no call is made within 0.1 of it.
learn_forest <- function(values, training, trees = 500) {
  forest <- randomForest::randomForest(values[training, , drop = FALSE], factor(truth[training]), ntree = trees)
  threshold <- min(max(youden(truth[training], forest$votes[, 2]), 0.15), 0.85)
  score <- predict(forest, values, "prob")[, 2]
  list(score = score, call = ifelse(abs(score - threshold) < 0.1, NA, score >= threshold), threshold = threshold)
}

# The range of each number in some replicates of a value, an estimate or a table.
like_each <- function(replicates, slack) {
  first <- replicates[[1]]
  if (!is.list(first)) return(if (is.na(first)) NA else like(unlist(replicates), slack))
  first[] <- lapply(seq_along(first), function(item) like_each(lapply(replicates, `[[`, item), slack))
  first
}

forest_accuracy <- function(replicates, prevalence = NULL) {
  figures <- lapply(replicates, function(validated) accuracy(truth, validated[[1]]$call, prevalence))
  counted <- c("confusion", "indeterminate_positives", "indeterminate_negatives")
  ranges <- lapply(setNames(nm = names(figures[[1]])), function(name) {
    like_each(lapply(figures, `[[`, name), if (name %in% counted) 1 else ONE_CASE)
  })
  c(ranges[names(ranges) != "cases"], list(cases = length(truth), positives = sum(truth), flow = flow_table(lesions)))
}

forest_runs <- function(learn, repeats) {
  replicate(FOREST_SEEDS, cross_validate(length(truth), learn, repeats), simplify = FALSE)
}

forest_auc <- function(replicates) like_each(lapply(replicates, cross_validated, truth), AUC_SLACK)

logistic_auc <- function(values) {
  fold_mean(target = truth, cross_validate(length(truth), repeats = 10, function(training) {
    scaled <- standardise(values, training)
    list(score = c(scaled %*% ridge_logistic(scaled[training, ], truth[training], 1)[-1]))
  }))
}

naive_bayes_auc <- function(values) {
  # Less a constant that is the same for every case, and so leaves the AUC alone.
  log_likelihood <- function(rows) rowSums(dnorm(standardise(values, rows), log = TRUE))
  fold_mean(target = truth, cross_validate(length(truth), repeats = 10, function(training) {
    list(score = log_likelihood(training & truth) - log_likelihood(training & !truth))
  }))
}

by_cohort <- function(values) {
  lapply(sort(unique(lesions$cohort)), function(name) {
    held <- lesions$cohort == name
    like(replicate(FOREST_SEEDS, discrimination(truth, learn_forest(values, !held)$score, held)), AUC_SLACK)
  })
}

classifier <- local({
  inputs <- list(ratios = qpcr_ratios, raw = -qpcr_cycles)
  inputs <- lapply(inputs, unname)
  runs <- lapply(inputs, function(values) forest_runs(function(training) learn_forest(values, training), 10))
  areas <- lapply(runs, forest_auc)
  # scikit-learn stops its logistic regression early, which can reorder a pair of cases.
  learners <- Map(function(values, area) {
    list(area$value, near(logistic_auc(values), 0.001), naive_bayes_auc(values))
  }, inputs, areas)
  fits <- replicate(3 * FOREST_SEEDS, learn_forest(inputs$ratios, everyone), simplify = FALSE)
  tail_area <- pnorm(-within_fold_z(runs$ratios[[1]], truth)[["z"]]) # R's forests are too slow to repeat on shuffles
  c(forest_accuracy(runs$ratios), list(
    cv_auc = areas$ratios,
    raw_cv_auc = areas$raw,
    p = simulated_p(tail_area, 199, Inf),
    apparent_auc = like(sapply(fits, function(fit) auc_of(truth, fit$score)), AUC_SLACK),
    threshold = like(sapply(fits, `[[`, "threshold"), 0),
    learners = do.call(table_of, learners),
    cohorts = table_of(cases = table(lesions$cohort), ratios = by_cohort(inputs$ratios), raw = by_cohort(inputs$raw)),
    ratios = table_of(log2 = c(t(qpcr_ratios)))
  ))
})

# Two miRNAs were simulated to differ, so strongly that Boruta must choose them in every fold and every round.
discovery <- local({
  logs <- log2(t(read_matrix("mirnas.csv")))
  planted <- (logs - rowMeans(logs))[, 1:2]
  ratio <- cbind(round(logs[, 1] - logs[, 2], 6))
  runs <- forest_runs(function(training) learn_forest(ratio, training), 2)
  z <- sapply(runs, within_fold_z, truth)
  deviate <- like(z["z", ], 3.5 * mean(z["error", ]))
  c(forest_accuracy(runs, prevalence = 0.2), list(
    cv_auc = forest_auc(runs),
    p = between(pnorm(-deviate$low), pnorm(-deviate$high)),
    apparent_auc = like(replicate(FOREST_SEEDS, auc_of(truth, learn_forest(ratio, everyone)$score)), AUC_SLACK),
    mirnas = table_of(
      mirna = colnames(planted), log2_change = colMeans(planted[truth, ]) - colMeans(planted[!truth, ]), wins = c(1, 1)
    ),
    ratios = table_of(log2 = ratio)
  ))
})

answers <- list("ratio-classifier: qPCR" = classifier, "ratio-discovery: one ratio" = discovery)
