# The analysis "survival".

pairwise_table <- function(cohort, group, labels) {
  pairs <- combn(nlevels(group), 2, simplify = FALSE)
  table <- table_by_row(lapply(pairs, function(pair) {
    both <- as.integer(group) %in% pair
    second <- as.integer(group)[both] == pair[2]
    list(hr = hazard_ratio(cohort[both, ], second), p = log_rank(cohort[both, ], second)$p)
  }))
  table$corrected_p <- as.list(p.adjust(unlist(table$p), "holm"))
  table$against <- labels[sapply(pairs, `[`, 1)]
  table$group <- labels[sapply(pairs, `[`, 2)]
  table
}

# Aalen and Johansen's estimate. survfit's infinitesimal jackknife equals the delta method without delayed entry, and
# is within 5% of it with.
incidence_at <- function(cohort, cause, years) {
  state <- ifelse(cohort$event, "event", ifelse(cohort$status == "alive", "censored", "other death"))
  state <- factor(state, c("censored", "event", "other death"))
  fit <- survfit(Surv(cohort$start, cohort$stop, state) ~ 1, id = cohort$case)
  level <- summary(fit, times = years)
  incidence <- level$pstate[, fit$states == cause]
  error <- level$std.err[, fit$states == cause] / (incidence * -log(incidence))
  errors <- error * (1 + c(-1, 1) * if (is_delayed(cohort)) 0.05 else 1e-5)
  limit <- function(side) do.call(between, as.list(incidence^exp(side * Z95 * errors)))
  estimate(incidence, limit(1), limit(-1))
}

incidence_table <- function(cohort, group, labels) {
  rows <- lapply(split(cohort, group), function(members) {
    lapply(c("event", "other death"), function(cause) {
      list(incidence_5 = incidence_at(members, cause, 5), incidence_10 = incidence_at(members, cause, 10))
    })
  })
  table <- table_by_row(unlist(rows, recursive = FALSE))
  table$group <- rep(labels, each = 2)
  table
}

curves <- function(cohort, by, cuts = NULL, horizon = 5, competing = FALSE) {
  group <- if (is.null(cuts)) factor(cohort[[by]]) else bands(cohort[[by]], cuts)
  labels <- if (!is.null(cuts)) band_labels(cuts)
  test <- log_rank(cohort, group)
  c(cohort_values(cohort), list(
    p = test$p,
    logrank_chi2 = test$chi2,
    hazard_ratio = if (nlevels(group) == 2) hazard_ratio(cohort, group),
    trend_p = if (length(cuts) > 1) 2 * pnorm(-abs(trend_z(risk_sets(cohort), as.integer(group)))),
    groups = survival_table(cohort, group, c(horizon, 10), labels),
    pairwise = if (nlevels(group) > 2) pairwise_table(cohort, group, labels),
    incidence = if (competing) incidence_table(cohort, group, labels),
    flow = flow_table(cohort)
  ))
}

overall <- followed(melanomas)
specific <- followed(melanomas, "melanoma-specific")
recurrence_free <- followed(melanomas, "recurrence-free")
with_p21 <- having(overall, "p21")

answers <- list(
  "survival: everyone" = c(cohort_values(recurrence_free), list(
    groups = survival_table(recurrence_free, 1, c(5, 10)),
    flow = flow_table(recurrence_free)
  )),
  "survival: recurrence" = curves(followed(melanomas, "recurrence"), "sex", competing = TRUE),
  "survival: two groups" = curves(having(specific, "ulceration"), "ulceration", competing = TRUE),
  "survival: ordered groups" = curves(overall, "breslow_mm", c(1.5, 3)),
  "survival: unordered groups" = curves(overall, "site", horizon = 3),
  "survival: delayed entry" = curves(delayed(specific), "breslow_mm", c(1.5, 3), competing = TRUE),
  "survival: from the specimen" = curves(from_specimen(having(overall, "ulceration")), "ulceration"),
  "survival: entry ignored" = curves(with_p21, "p21", median(with_p21$p21))
)
