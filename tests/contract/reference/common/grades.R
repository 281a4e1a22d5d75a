# Grades that add a point for each adverse factor, and take one off for each favourable one.

# `points` has a column a factor, of 1, -1 or NA. A call is made only if no value of the unknown ones could change it.
graded <- function(points, least_high) {
  score <- rowSums(points, na.rm = TRUE)
  unknown <- rowSums(is.na(points))
  settled <- (score - unknown >= least_high) == (score + unknown >= least_high)
  list(score = score, call = ifelse(settled, score >= least_high, NA))
}

halving_cut <- function(values) {
  cuts <- head(sort(unique(values)), -1)
  cuts[which.min(abs(sapply(cuts, function(cut) sum(values <= cut, na.rm = TRUE)) - sum(!is.na(values)) / 2))]
}

# The search of "points-search": of every sum of the factors, the one with the highest trend χ², and its best cut.
learn_grade <- function(cohort, factors, training, given_cuts = list()) {
  values <- data.matrix(cohort[factors])
  cuts <- unlist(modifyList(as.list(apply(values[training, ], 2, halving_cut)), given_cuts))
  points <- ifelse(t(t(values) > cuts), 1, -1)
  known <- replace(points, is.na(points), 0)[training, ]
  sets <- risk_sets(cohort[training, ])
  signs <- sign(trend_z(sets, known))
  subsets <- t(expand.grid(rep(list(0:1), length(factors)))[-1, ])
  used <- subsets[, which.max(trend_z(sets, known %*% (subsets * signs)))] == 1
  points <- t(t(points) * signs)[, used, drop = FALSE]
  score <- rowSums(points, na.rm = TRUE)[training]
  splits <- allowed_cuts(score)
  least_high <- if (length(splits)) splits[which.max(trend_z(sets, outer(score, splits, ">"))^2)] + 1 else Inf
  c(graded(points, least_high), list(cuts = cuts[used]))
}

DISCOVERY_FACTORS <- c("breslow_mm", "ulceration", "age", "sex")
