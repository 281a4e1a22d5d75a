# The analysis "roc".

# With Wilson's interval on Kish's effective sample size, or on the number observed if that is smaller.
weighted_share <- function(correct, weights, observed) {
  wilson(weighted.mean(correct, weights), min(sum(weights)^2 / sum(weights^2), observed))
}

# `sides` are each patient's weights as a case and as a control. `sign` is -1 where lower values are positive.
at_threshold <- function(cohort, marker, status, sides, threshold, sign = 1) {
  called <- sign * marker >= sign * threshold
  sensitivity <- weighted_share(called, sides[, 1], sum(status %in% 1))
  specificity <- weighted_share(!called, sides[, 2], sum(status %in% 0))
  gap <- between(sign * max(sign * marker[!called]), sign * min(sign * marker[called]))
  scores <- table_of(marker = marker, positive = status, weight = rowSums(sides))
  if (any(sides[, 1] * sides[, 2] > 0)) scores$risk <- as.list(sides[, 1] / rowSums(sides))
  list(
    threshold = threshold,
    threshold.text = printed(list(gap)),
    sensitivity = sensitivity,
    specificity = specificity,
    ppv = sum(sides[called, 1]) / sum(sides[called, ]),
    npv = sum(sides[!called, 2]) / sum(sides[!called, ]),
    cases = nrow(cohort),
    positives = sum(status %in% 1),
    confusion = confusion_table(status[!is.na(status)] == 1, called[!is.na(status)]),
    scores = scores,
    flow = flow_table(cohort)
  )
}

of_classes <- function(cohort, truth, marker, other = NULL, sign = 1) {
  threshold <- sign * youden(truth, sign * marker)
  answer <- at_threshold(cohort, marker, as.numeric(truth), cbind(truth, !truth), threshold, sign)
  answer$auc <- delong(truth, sign * marker)
  if (is.null(other)) return(answer)
  test <- pROC::roc.test(class_roc(truth, marker), class_roc(truth, other), method = "delong", paired = TRUE)
  difference <- estimate(-diff(test$estimate), test$conf.int[1], test$conf.int[2], test$p.value)
  c(answer, list(compare_auc = delong(truth, other), auc_difference = difference))
}

weighted_youden <- function(marker, sides) {
  values <- sort(unique(marker), decreasing = TRUE)
  midpoints <- (values[-1] + values[-length(values)]) / 2
  shares <- prop.table(sides, 2)
  midpoints[which.max(sapply(midpoints, function(cut) sum(shares[marker > cut, 1]) + sum(shares[marker < cut, 2])))]
}

at_horizon <- function(cohort, marker, other, threshold = NULL) {
  first <- horizon_roc(cohort, marker)
  second <- horizon_roc(cohort, other)
  sides <- horizon_sides(cohort, marker, 5)
  if (is.null(threshold)) threshold <- weighted_youden(marker, sides)
  c(
    list(auc = first$auc, compare_auc = second$auc, auc_difference = horizon_auc_difference(first, second)),
    at_threshold(cohort, marker, horizon_status(cohort, 5), sides, threshold)
  )
}

ulceration_known <- having(melanomas, "ulceration")
p21_known <- having(melanomas, "p21")
overall <- followed(melanomas)
followed_with_p21 <- having(overall, "p21")
late <- delayed(overall)

answers <- list(
  "roc: classes" = with(ulceration_known, of_classes(ulceration_known, ulceration == "yes", breslow_mm, Ki67)),
  "roc: lower is positive" = with(p21_known, of_classes(p21_known, recurrence == "yes", p21, sign = -1)),
  "roc: horizon" = with(overall, at_horizon(overall, fibronectin, breslow_mm)),
  "roc: opposed markers" = c(
    with(followed_with_p21, at_horizon(followed_with_p21, Ki67, -p21, threshold = 60)),
    list(compare_direction = "lower")
  ),
  "roc: delayed entry" = with(late, at_horizon(late, Ki67, breslow_mm))
)
