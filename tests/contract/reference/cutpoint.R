# The analysis "cutpoint".

NULL_DRAWS <- 10000
MELGUI_NULL_DRAWS <- 999

# Every cut, or every pair of cuts that also leaves a tenth of the patients between them.
candidates <- function(marker, count) {
  sets <- combn(allowed_cuts(marker), count, simplify = FALSE)
  Filter(function(cuts) 10 * min(table(bands(marker, cuts))) >= length(marker), sets)
}

chi2_of <- function(sets, marker, cut_sets) {
  cuts <- unique(unlist(cut_sets))
  above <- outer(marker, cuts, ">") + 0
  excess <- c(sets$excess %*% above)
  covariance <- crossprod(above, sets$covariance %*% above)
  if (length(cut_sets[[1]]) == 1) return(excess^2 / diag(covariance))
  sapply(cut_sets, function(set) {
    columns <- match(set, cuts)
    sum(excess[columns] * solve(covariance[columns, columns], excess[columns]))
  })
}

best_cuts <- function(cohort, marker, count) {
  cut_sets <- candidates(marker, count)
  cut_sets[[which.max(chi2_of(risk_sets(cohort), marker, cut_sets))]]
}

# A permutation of the outcomes that leaves every entry before its exit: each exit in turn goes to a random patient
# who has entered by then and has none yet.
shuffled_after_entry <- function(cohort) {
  waiting <- rep(TRUE, nrow(cohort))
  exits <- integer(nrow(cohort))
  for (exit in order(cohort$stop)) {
    entered <- which(waiting & cohort$start < cohort$stop[exit])
    patient <- entered[sample.int(length(entered), 1)]
    exits[patient] <- exit
    waiting[patient] <- FALSE
  }
  list(start = cohort$start, stop = cohort$stop[exits], event = cohort$event[exits])
}

searched_p <- function(cohort, marker, count, chi2) {
  sets <- risk_sets(cohort)
  cut_sets <- candidates(marker, count)
  maxima <- replicate(NULL_DRAWS, {
    if (is_delayed(cohort)) {
      max(chi2_of(risk_sets(shuffled_after_entry(cohort)), marker, cut_sets))
    } else {
      max(chi2_of(sets, sample(marker), cut_sets))
    }
  })
  simulated_p(mean(maxima >= chi2), MELGUI_NULL_DRAWS, NULL_DRAWS)
}

lausen_schumacher_p <- function(cohort, marker, count, chi2) {
  shares <- ecdf(marker)(range(allowed_cuts(marker)))
  min(maxstat::pLausen92(sqrt(chi2), shares[1], shares[2]), length(allowed_cuts(marker)) * (1 - pchisq(chi2, 1)))
}

# The highest group against the lowest.
ends_fit <- function(cohort, group, count) {
  cohort$high <- group > 1
  cox(cohort[group %in% c(1, count + 1), ], "high")
}

cutpoint <- function(cohort, marker, count = 1, shown = NULL, corrected_p = searched_p) {
  group_at <- function(cuts) as.integer(bands(marker, cuts))
  best <- best_cuts(cohort, marker, count)
  if (is.null(shown)) shown <- best
  chi2 <- log_rank(cohort, group_at(best))$chi2
  learn <- function(training) list(score = group_at(best_cuts(cohort[training, ], marker[training], count)))
  validated <- cross_validate(nrow(cohort), learn, repeats = 5, folds = 10)
  held_out <- pooled_ratio(lapply(validated, function(run) ends_fit(cohort, run$score, count)))
  as_printed <- lapply(best, same_split, marker)
  scores <- table_of(marker = marker, years = cohort$stop, event = cohort$event)
  if (is_delayed(cohort)) scores$entry <- as.list(cohort$start)
  c(cohort_values(cohort), list(
    cut = best[1],
    cut.text = printed(as_printed[1]),
    upper_cut = if (count == 2) best[2],
    upper_cut.text = if (count == 2) printed(as_printed[2]),
    p = corrected_p(cohort, marker, count, chi2),
    cv_hazard_ratio = estimate(held_out$value, held_out$lower, held_out$upper),
    chi2 = chi2,
    cuts_tried = length(allowed_cuts(marker)),
    apparent_hazard_ratio = hazard_ratios(ends_fit(cohort, group_at(shown), count))[[1]],
    shown_chi2 = log_rank(cohort, group_at(shown))$chi2,
    groups = survival_table(cohort, group_at(best), 5, band_labels(as_printed)),
    scores = scores,
    flow = flow_table(cohort)
  ))
}

validation <- followed(keep(melanomas, melanomas$cohort == "Validation"))
part <- having(validation, "MCAM")
recurrence <- having(followed(melanomas, "recurrence"), "beta-catenin")

answers <- list(
  "cutpoint: one cut" = cutpoint(validation, validation$ATF2),
  "cutpoint: two cuts" = cutpoint(part, part$MCAM, count = 2),
  "cutpoint: beyond the permutations" =
    cutpoint(recurrence, recurrence$`beta-catenin`, shown = 45, corrected_p = lausen_schumacher_p),
  "cutpoint: delayed entry" = cutpoint(delayed(part), delayed(part)$MCAM)
)
