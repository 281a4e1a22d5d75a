# Logistic models of node burden.

# By the mean and the population SD of the training rows. A missing value becomes the mean.
standardise <- function(values, training) {
  values <- as.matrix(values)
  centred <- scale(values, colMeans(values[training, , drop = FALSE], na.rm = TRUE), FALSE)
  spread <- sqrt(colMeans(centred[training, , drop = FALSE]^2, na.rm = TRUE))
  scaled <- t(t(centred) / spread)
  replace(scaled, is.na(scaled), 0)
}

# The intercept and coefficients that minimise half the deviance plus penalty / 2 times their sum of squares.
ridge_logistic <- function(values, truth, penalty) {
  values <- cbind(values, 0) # glmnet needs two columns
  fit <- glmnet::glmnet(
    values, truth, "binomial", alpha = 0, lambda = penalty / length(truth), standardize = FALSE, thresh = 1e-20
  )
  head(as.numeric(coef(fit)), -1)
}

# The published weights on standardised values, with a new intercept and slope.
recalibrate <- function(cohort, training) {
  terms <- jsonlite::fromJSON("../../resources/models/node-burden-19.json")$terms
  genes <- log_counts_per_million[cohort$case, head(terms$name, -1)]
  extension <- cohort$`extranodal extension` == "yes"
  values <- standardise(cbind(genes, extension), training)
  index <- values %*% terms$coefficient
  line <- ridge_logistic(index[training], cohort$burden[training] == "several", 0.1)
  score <- c(plogis(line[1] + line[2] * index))
  # A saved model gives a clinical feature's SD to three figures, and its coefficient is for that SD.
  spread <- sqrt(mean(extension[training]) * mean(!extension[training]))
  coefficients <- line[2] * terms$coefficient * c(rep(1, ncol(genes)), signif(spread, 3) / spread)
  list(score = score, call = score > 0.5, values = values, coefficients = coefficients)
}
