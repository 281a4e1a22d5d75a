# Cross-validation, on the folds that runs.py gives MelGUI.

# The methods double the variance of a cross-validated figure, because folds share patients.
VARIANCE_INFLATION <- 2

# Repeat r deals the patients in order, r at a time.
deal <- function(count, block = 1, folds = 5) (seq_len(count) - 1) %/% block %% folds

# `learn(training)` is given a logical vector, and returns a list with everyone's `score` and perhaps their `call`.
# The result has an item for each repeat: its folds, its held-out scores and calls, and each fold's fit.
cross_validate <- function(count, learn, repeats, folds = 5, blocks = seq_len(repeats)) {
  lapply(blocks, function(block) {
    fold <- deal(count, block, folds)
    fits <- lapply(seq_len(folds) - 1, function(held) learn(fold != held))
    held_out <- function(part) unlist(lapply(seq_len(count), function(row) fits[[fold[row] + 1]][[part]][row]))
    list(fold = fold, score = held_out("score"), call = held_out("call"), fits = fits)
  })
}

# The C-index where `target` is a cohort, and the AUC where it is a logical vector.
discrimination <- function(target, score, rows = TRUE) {
  if (is.data.frame(target)) c_of(target[rows, ], score[rows]) else auc_of(target[rows], score[rows])
}

# The mean over all folds. `score_of` picks the scores from a fold's fit.
fold_mean <- function(validated, target, score_of = function(fit) fit$score) {
  mean(sapply(validated, function(run) {
    sapply(seq_along(run$fits), function(fold) discrimination(target, score_of(run$fits[[fold]]), run$fold == fold - 1))
  }))
}

# Held-out scores as normal scores within each fold.
pooled_scores <- function(run) {
  scored <- !is.na(run$score)
  replace(run$score, scored, ave(run$score[scored], run$fold[scored], FUN = normal_scores))
}

# With Wilson's interval on the effective sample size.
cross_validated <- function(validated, target) {
  variances <- sapply(validated, function(run) {
    scores <- pooled_scores(run)
    if (!is.data.frame(target)) return(pROC::var(class_roc(target, scores)))
    harrell(target[!is.na(scores), ], scores[!is.na(scores)])$var
  })
  mean <- fold_mean(validated, target)
  wilson(mean, mean * (1 - mean) / (VARIANCE_INFLATION * mean(variances)))
}

# The geometric mean over repeats of the first hazard ratio in each Cox model.
pooled_ratio <- function(fits) {
  variance <- VARIANCE_INFLATION * mean(sapply(fits, function(fit) vcov(fit)[1, 1]))
  logged <- wald(mean(sapply(fits, function(fit) coef(fit)[[1]])), sqrt(variance))
  estimate(exp(logged$value), exp(logged$lower), exp(logged$upper), logged$p)
}

# The Cox model of a score, per SD of the patients who have one, and a spline of the time to the specimen.
entry_adjusted_fit <- function(cohort, score) {
  cohort <- cohort[!is.na(score), ]
  score <- score[!is.na(score)]
  cohort$per_sd <- score / sqrt(mean((score - mean(score))^2))
  cohort$spline <- rank_spline(cohort$`entry (months)`, 4)
  cox(cohort, c("per_sd", "spline"))
}

entry_adjusted <- function(validated, cohort) {
  pooled_ratio(lapply(validated, function(run) entry_adjusted_fit(cohort, pooled_scores(run))))
}

# The exact SD of the C-index or AUC when the scores are shuffled. Both are a sum over pairs of two antisymmetric
# matrices, whose permutation variance is Daniels's (1944).
shuffled_sd <- function(target, score) {
  n <- length(score)
  worse <- if (is.data.frame(target)) outlived(target) else outer(target, !target)
  a <- worse - t(worse)
  b <- sign(outer(score, score, "-"))
  triples <- function(m) sum(rowSums(m)^2) - sum(m^2)
  sqrt(4 * triples(a) * triples(b) / prod(n - 0:2) + 2 * sum(a^2) * sum(b^2) / prod(n - 0:1)) / (4 * sum(worse))
}

# The deviate of the held-out scores against shuffles within each fold, and its Monte Carlo error where each fold's SD
# is estimated from 200 shuffles, as MelGUI's is.
within_fold_z <- function(validated, target) {
  deviates <- sapply(validated, function(run) {
    sapply(unique(run$fold), function(fold) {
      rows <- run$fold == fold & !is.na(run$score)
      members <- if (is.data.frame(target)) target[rows, ] else target[rows]
      (discrimination(target, run$score, rows) - 0.5) / shuffled_sd(members, run$score[rows])
    })
  })
  shares <- deviates / sqrt(VARIANCE_INFLATION * nrow(deviates)) / ncol(deviates)
  c(z = sum(shares), error = sqrt(sum(shares^2) / (2 * 200)))
}

within_fold_p <- function(validated, target) {
  test <- within_fold_z(validated, target)
  do.call(between, as.list(pnorm(-test[["z"]] + c(-3.5, 3.5) * test[["error"]])))
}
