# The analysis "node-burden".

FOREST_SEEDS <- 8
SINGLE_PRECISION <- 1e-5

# The features that correlate with the label, best first, less those that correlate with a better one.
# There are under 200, so the screen by F1 keeps them all.
candidates <- function(values, truth) {
  strength <- abs(suppressWarnings(cor(values, truth))[, 1])
  kept <- character()
  for (name in names(sort(strength[which(strength >= 0.2)], decreasing = TRUE))) {
    if (all(abs(cor(values[, c(name, kept), drop = FALSE])[1, -1]) <= 0.65)) kept <- c(kept, name)
  }
  kept
}

# A ridge classifier's accuracy over the folds, with its squared error to break ties. It is fitted afresh each time.
merit <- function(values, truth, fold) {
  label <- ifelse(truth, 1, -1)
  design <- cbind(1, values)
  penalty <- diag(c(0, rep(1, ncol(values))))
  sum(sapply(unique(fold), function(held) {
    training <- fold != held
    slopes <- solve(crossprod(design[training, ]) + penalty, crossprod(design[training, ], label[training]))
    predicted <- design[!training, ] %*% slopes
    mean((predicted > 0) == truth[!training]) - 1e-6 * mean((predicted - label[!training])^2)
  }))
}

held_out_deviance <- function(penalty, values, truth, fold) {
  sum(sapply(unique(fold), function(held) {
    slopes <- ridge_logistic(values[fold != held, ], truth[fold != held], penalty)
    -2 * sum(dbinom(truth[fold == held], 1, plogis(cbind(1, values[fold == held, ]) %*% slopes), log = TRUE))
  }))
}

search <- function(cohort, training, count = 4) {
  clinical <- cbind(age = cohort$age, male = cohort$sex == "male", extension = cohort$`extranodal extension` == "yes")
  values <- standardise(cbind(clinical, log_counts_per_million[cohort$case, ]), training)
  truth <- cohort$burden[training] == "several"
  fold <- deal(length(truth), folds = 10)
  offered <- candidates(values[training, ], truth)
  chosen <- character()
  while (length(chosen) < count) {
    merits <- sapply(setdiff(offered, chosen), function(name) {
      merit(values[training, c(chosen, name), drop = FALSE], truth, fold)
    })
    chosen <- c(chosen, names(which.max(merits)))
  }
  values <- values[, chosen]
  penalties <- c(100, 30, 10, 3, 1)
  penalty <- penalties[which.min(sapply(penalties, held_out_deviance, values[training, ], truth, fold))]
  slopes <- ridge_logistic(values[training, ], truth, penalty)
  score <- c(plogis(cbind(1, values) %*% slopes))
  list(score = score, call = score > 0.5, values = values, coefficients = slopes[-1])
}

# MelGUI fits its lasso by stochastic gradient descent, which stops short of glmnet's optimum.
rivals <- function(validated, truth) {
  held_out <- function(learn) fold_mean(validated, truth, function(fit) learn(unname(fit$values), fit$training))
  lasso <- function(values, training) {
    c(predict(glmnet::glmnet(values[training, ], truth[training], "binomial", lambda = 0.02), values))
  }
  forest <- function(values, training) {
    predict(randomForest::randomForest(values[training, ], factor(truth[training]), ntree = 200), values, "prob")[, 2]
  }
  list(near(held_out(lasso), 0.03), EXEMPT, like(replicate(FOREST_SEEDS, held_out(forest)), slack = 0.01))
}

node_burden <- function(cohort, method) {
  truth <- cohort$burden == "several"
  learn <- function(training) c(method(cohort, training), list(training = training))
  validated <- cross_validate(nrow(cohort), learn, repeats = 4)
  fit <- learn(rep(TRUE, nrow(cohort)))
  c(accuracy(truth, validated[[1]]$call), list(
    cv_auc = cross_validated(validated, truth),
    p = within_fold_p(validated, truth),
    apparent_auc = auc_of(truth, fit$score),
    positives = sum(truth),
    learners = table_of(cv_auc = c(list(fold_mean(validated, truth)), rivals(validated, truth))),
    features = table_of(coefficient = lapply(fit$coefficients, near, SINGLE_PRECISION)),
    flow = flow_table(cohort)
  ))
}

answers <- list(
  "node-burden: search" = node_burden(nodes, search),
  "node-burden: published" = node_burden(keep(nodes, nodes$cohort == "Discovery"), recalibrate)
)
