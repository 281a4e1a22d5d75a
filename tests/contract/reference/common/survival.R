# Statistics of follow-up, with or without delayed entry.

survival_curve <- function(cohort) survfit(outcome(cohort) ~ 1, conf.type = "log-log")

survival_at <- function(cohort, years) {
  level <- summary(survival_curve(cohort), times = years, extend = TRUE)
  if (years > max(cohort$stop) && level$surv > 0) return(NA)
  if (level$surv == 1) return(estimate(1))
  estimate(level$surv, level$lower, level$upper)
}

median_survival <- function(cohort) {
  median <- quantile(survival_curve(cohort), 0.5)
  if (is.na(median$quantile)) NA else estimate(median$quantile, median$lower, median$upper)
}

cohort_values <- function(cohort) {
  reversed <- survfit(Surv(cohort$stop, !cohort$event) ~ 1)
  list(cases = nrow(cohort), events = sum(cohort$event), median_follow_up_years = quantile(reversed, 0.5)$quantile)
}

survival_table <- function(cohort, group, years, labels = NULL) {
  table <- table_by_row(lapply(split(cohort, group, drop = TRUE), function(members) {
    levels <- setNames(lapply(years, survival_at, cohort = members), paste0("survival_", years))
    c(list(patients = nrow(members), events = sum(members$event), median_years = median_survival(members)), levels)
  }))
  table$group <- labels
  table
}

hazard_ratios <- function(fit) {
  terms <- summary(fit)
  Map(estimate, terms$conf.int[, 1], terms$conf.int[, 3], terms$conf.int[, 4], terms$coefficients[, "Pr(>|z|)"])
}

cox <- function(cohort, covariates) {
  cohort$y <- outcome(cohort)
  coxph(reformulate(covariates, "y"), droplevels(cohort), model = TRUE, eps = 1e-11, toler.chol = 1e-13)
}

hazard_ratio <- function(cohort, exposed) {
  cohort$exposed <- as.numeric(exposed)
  hazard_ratios(cox(cohort, "exposed"))[[1]]
}

likelihood_ratio_p <- function(smaller, larger) {
  degrees <- length(coef(larger)) - length(coef(smaller))
  pchisq(2 * (tail(larger$loglik, 1) - tail(smaller$loglik, 1)), degrees, lower.tail = FALSE)
}

# The log-rank test from its definition, since survdiff has no delayed entry and is too slow for a search.
# At each event time the events are a hypergeometric draw from those at risk. For any scores x, observed less
# expected is x'excess, and its variance x'(covariance)x.
risk_sets <- function(cohort) {
  times <- sort(unique(cohort$stop[cohort$event]))
  at_risk <- outer(cohort$start, times, "<") & outer(cohort$stop, times, ">=")
  size <- colSums(at_risk)
  events <- colSums(outer(cohort$stop, times, "==") & cohort$event)
  spread <- events * (size - events) / pmax(size - 1, 1)
  list(
    excess = c(cohort$event - at_risk %*% (events / size)),
    covariance = diag(c(at_risk %*% (spread / size))) - at_risk %*% (t(at_risk) * spread / size^2)
  )
}

# For each column of scores. It is positive where a high score goes with more events.
trend_z <- function(sets, scores) {
  scores <- as.matrix(scores) + 0
  c(sets$excess %*% scores) / sqrt(pmax(colSums(scores * (sets$covariance %*% scores)), 1e-12))
}

# The cuts that leave a tenth of the values on each side. A cut is the highest value of the low group.
allowed_cuts <- function(values) {
  values <- na.omit(values)
  Filter(function(cut) 10 * min(sum(values <= cut), sum(values > cut)) >= length(values), sort(unique(values)))
}

log_rank <- function(cohort, group) {
  sets <- risk_sets(cohort)
  indicators <- model.matrix(~ factor(group))[, -1, drop = FALSE]
  excess <- c(sets$excess %*% indicators)
  chi2 <- sum(excess * solve(t(indicators) %*% sets$covariance %*% indicators, excess))
  if (!is_delayed(cohort)) stopifnot(all.equal(chi2, survdiff(outcome(cohort) ~ group)$chisq))
  list(chi2 = chi2, p = pchisq(chi2, ncol(indicators), lower.tail = FALSE))
}

harrell <- function(cohort, risk) concordancefit(outcome(cohort), risk, reverse = TRUE, influence = 1)

c_of <- function(cohort, risk) {
  scored <- !is.na(risk)
  concordancefit(outcome(cohort[scored, ]), risk[scored], reverse = TRUE, std.err = FALSE)$concordance
}

c_index <- function(cohort, risk) {
  fit <- harrell(cohort, risk)
  wald(fit$concordance, sqrt(fit$var), 0.5, limits = 0:1)
}

# Whether the column's patient outlived the event of the row's, where there is no delayed entry.
outlived <- function(cohort) {
  tied_but_censored <- outer(cohort$stop, cohort$stop, "==") & rep(!cohort$event, each = nrow(cohort))
  cohort$event & (outer(cohort$stop, cohort$stop, "<") | tied_but_censored)
}

# The variance of Kang et al. (2015), over every pair: the delta method on unbiased covariances of U-statistics.
kang_error <- function(cohort, first, second) {
  n <- nrow(cohort)
  order <- outlived(cohort) - t(outlived(cohort))
  kernels <- list(order * sign(outer(first, first, "-")), order * sign(outer(second, second, "-")), abs(order))
  covariance <- outer(1:3, 1:3, Vectorize(function(i, j) {
    a <- kernels[[i]]
    b <- kernels[[j]]
    total <- 4 * sum(rowSums(a) * rowSums(b)) - 2 * sum(a * b) - 2 * (2 * n - 3) / n / (n - 1) * sum(a) * sum(b)
    total / prod(n - 0:3)
  }))
  means <- sapply(kernels, sum) / n / (n - 1)
  gradient <- c(1, -1, -(means[1] - means[2]) / means[3]) / means[3] / 2
  sqrt(c(gradient %*% covariance %*% gradient))
}

c_difference <- function(cohort, first, second) {
  fits <- list(harrell(cohort, first), harrell(cohort, second))
  error <- sqrt(sum((fits[[1]]$dfbeta - fits[[2]]$dfbeta)^2))
  if (!is_delayed(cohort)) {
    stopifnot(abs(kang_error(cohort, first, second) / error - 1) < 0.1)
    error <- kang_error(cohort, first, second)
  }
  wald(fits[[1]]$concordance - fits[[2]]$concordance, error)
}

normal_scores <- function(values) qnorm((rank(values) - 0.5) / length(values))

# A natural cubic spline of the normal scores, with knots evenly spaced from the 5th centile to the 95th.
rank_spline <- function(values, terms) {
  scores <- normal_scores(values)
  knots <- unique(quantile(scores, seq(0.05, 0.95, length.out = terms + 1), type = 1))
  if (length(knots) < 3) return(cbind(scores))
  splines::ns(scores, knots = knots[-c(1, length(knots))], Boundary.knots = range(knots))
}

# Everyone's linear predictor, from the training rows with a penalty of penalty / 2 times the sum of squares.
ridge_cox <- function(cohort, values, training, penalty) {
  fit <- coxph(outcome(cohort[training, ]) ~ ridge(values[training, ], theta = penalty, scale = FALSE))
  c(values %*% coef(fit))
}
