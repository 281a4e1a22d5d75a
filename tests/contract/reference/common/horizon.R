# ROC curves at a time horizon.

# No package gives these standard errors, so they are the infinitesimal jackknife's, by numerical differentiation.
# Tied times make that differ a little from a formula for continuous time.
JACKKNIFE_TOLERANCE <- 0.02

# 1 for an event by the horizon, 0 for a patient followed through it, and NA for the rest.
horizon_status <- function(cohort, horizon) {
  status <- ifelse(cohort$stop > horizon, 0, ifelse(cohort$event, 1, NA))
  replace(status, cohort$start >= horizon, NA)
}

# One over the chance of being followed for as long as the status needs. An event comes before a tied censoring.
censoring_weights <- function(cohort, horizon, weights = rep(1, nrow(cohort))) {
  time <- cohort$stop - 0.001 * cohort$event
  censoring <- survfit(Surv(time, !cohort$event) ~ 1, weights = weights, se.fit = FALSE)
  still_followed <- stepfun(censoring$time, c(1, censoring$surv))
  ifelse(is.na(horizon_status(cohort, horizon)), 0, weights / still_followed(pmin(time, horizon)))
}

# Under delayed entry: each patient's chance of the event by the horizon, and of surviving it, from a Cox model of the
# score. Both are divided by the chance of having survived to entry.
modelled_weights <- function(cohort, risk, horizon, weights) {
  entered <- cohort$start < horizon
  weights <- weights[entered]
  start <- cohort$start[entered]
  stop <- pmin(cohort$stop[entered], horizon)
  event <- horizon_status(cohort, horizon)[entered] %in% 1
  spline <- rank_spline(risk[entered], min(3, sum(event) %/% 10))
  fit <- coxph(Surv(start, stop, event) ~ spline, weights = weights, robust = FALSE, eps = 1e-11, toler.chol = 1e-13)
  relative <- exp(fit$linear.predictors)
  times <- sort(unique(stop[event]))
  breslow <- sapply(times, function(time) {
    sum(weights[event & stop == time]) / sum((weights * relative)[start < time & stop >= time])
  })
  baseline <- stepfun(times, c(0, cumsum(breslow)))
  to_horizon <- exp(-baseline(horizon) * relative)
  to_entry <- exp(-baseline(start) * relative)
  sides <- matrix(0, nrow(cohort), 2, dimnames = list(NULL, c("case", "control")))
  sides[entered, ] <- weights * cbind(1 - to_horizon, to_horizon) / to_entry
  sides
}

# Each patient's weight as a case, and as a control.
horizon_sides <- function(cohort, risk, horizon, weights = rep(1, nrow(cohort))) {
  if (is_delayed(cohort)) return(modelled_weights(cohort, risk, horizon, weights))
  status <- horizon_status(cohort, horizon)
  censoring_weights(cohort, horizon, weights) * cbind(case = status %in% 1, control = status %in% 0)
}

# The AUC over every pair of a case and a control, and each patient's influence on it.
horizon_roc <- function(cohort, risk, horizon = 5) {
  ranked_right <- (sign(outer(risk, risk, "-")) + 1) / 2
  area <- function(weights) {
    shares <- prop.table(horizon_sides(cohort, risk, horizon, weights), 2)
    c(shares[, "case"] %*% ranked_right %*% shares[, "control"])
  }
  ones <- rep(1, nrow(cohort))
  auc <- area(ones)
  step <- 0.001
  influence <- sapply(seq_along(ones), function(patient) (area(replace(ones, patient, 1 + step)) - auc) / step)
  list(auc = wald(auc, sqrt(sum(influence^2)), 0.5, JACKKNIFE_TOLERANCE, 0:1), influence = influence)
}

horizon_auc_difference <- function(first, second) {
  error <- sqrt(sum((first$influence - second$influence)^2))
  wald(first$auc$value - second$auc$value, error, tolerance = JACKKNIFE_TOLERANCE)
}
