# Statistics of a yes-or-no outcome.

Z95 <- qnorm(0.975)

# An estimate with Wald's interval and its test against `null`. The standard error may be off by a share, `tolerance`.
wald <- function(value, error, null = 0, tolerance = 0, limits = c(-Inf, Inf)) {
  errors <- error * (1 + c(-1, 1) * tolerance)
  allowing <- function(ends) if (ends[1] == ends[2]) ends[1] else between(ends[1], ends[2])
  estimate(
    value,
    allowing(pmax(value - Z95 * errors, limits[1])),
    allowing(pmin(value + Z95 * errors, limits[2])),
    allowing(2 * pnorm(-abs(value - null) / errors))
  )
}

wilson <- function(share, size) {
  limits <- suppressWarnings(prop.test(share * size, size, correct = FALSE))$conf.int
  estimate(share, limits[1], limits[2])
}

class_roc <- function(truth, score) pROC::roc(truth, score, levels = c(FALSE, TRUE), direction = "<")

auc_of <- function(truth, score) mean(sign(outer(score[truth], score[!truth], "-")) + 1) / 2

delong <- function(truth, score) {
  curve <- class_roc(truth, score)
  wald(as.numeric(curve$auc), sqrt(pROC::var(curve, method = "delong")), 0.5, limits = 0:1)
}

youden <- function(truth, score) max(pROC::coords(class_roc(truth, score), "best", best.method = "youden")$threshold)

# `called` is NA for an indeterminate case.
confusion_table <- function(truth, called) {
  counts <- table(factor(called, c(TRUE, FALSE)), factor(truth, c(TRUE, FALSE)), useNA = "ifany")
  table_of(positives = counts[, 1], negatives = counts[, 2])
}

predictive_values <- function(sensitivity, specificity, prevalence) {
  positive <- prevalence * c(sensitivity, 1 - sensitivity)
  negative <- (1 - prevalence) * c(1 - specificity, specificity)
  list(ppv = positive[1] / (positive[1] + negative[1]), npv = negative[2] / (positive[2] + negative[2]))
}

# Of a model that calls each case TRUE, FALSE or NA.
accuracy <- function(truth, called, prevalence = NULL) {
  made <- !is.na(called)
  sensitivity <- wilson(mean(called[made & truth]), sum(made & truth))
  specificity <- wilson(mean(!called[made & !truth]), sum(made & !truth))
  if (is.null(prevalence)) prevalence <- mean(truth[made])
  c(
    list(
      sensitivity = sensitivity,
      specificity = specificity,
      indeterminate_positives = sum(truth & !made),
      indeterminate_negatives = sum(!truth & !made),
      sensitivity_all_cases = wilson(mean(called[truth] %in% TRUE), sum(truth)),
      specificity_all_cases = wilson(mean(called[!truth] %in% FALSE), sum(!truth)),
      share_called = mean(made),
      cases = length(truth),
      confusion = confusion_table(truth, called)
    ),
    predictive_values(sensitivity$value, specificity$value, prevalence)
  )
}
