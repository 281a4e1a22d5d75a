# The analysis "gene-index".

FOREST_SEEDS <- 8
KINDS <- c(both = 0, good = -1, bad = 1)

log_counts <- log2(t(counts) + 1)

# Each column split at its median, in a Cox model.
screen <- function(cohort, values) {
  fits <- apply(values, 2, function(gene) {
    high <- cbind(as.numeric(gene > median(gene) + 1e-9))
    fit <- coxph.fit(high, outcome(cohort), NULL, NULL, NULL, coxph.control(), NULL, "efron", NULL, resid = FALSE)
    c(beta = fit$coefficients[[1]], z = fit$coefficients[[1]] / sqrt(fit$var[[1]]))
  })
  as.data.frame(t(fits))
}

markers <- function(screened, kind, among = rownames(screened)) {
  passed <- with(screened, abs(z) > Z95 & abs(beta) > log(1.2) & beta * KINDS[[kind]] >= 0)
  intersect(rownames(screened)[which(passed)], among)
}

index_of <- function(values, screened, genes) c(values[, genes, drop = FALSE] %*% screened[genes, "beta"])

# The index of each training patient from three inner folds, and of the others from all the training patients.
prevalidated <- function(cohort, values, score, training, kind) {
  index <- c(standardise(score, training))
  fold <- replace(rep(NA, nrow(cohort)), training, deal(sum(training), folds = 3))
  for (held in 0:2) {
    inner <- training & fold != held
    screened <- screen(cohort[inner, ], values[inner, ])
    scores <- standardise(index_of(values, screened, markers(screened, kind)), inner)
    index[fold %in% held] <- scores[fold %in% held]
  }
  index
}

# The regressors on survival time, with scikit-learn's settings in each package's terms.
regressors <- function(genes, time, training) {
  x <- genes[training, ]
  y <- standardise(time, training)[training]
  penalised <- function(alpha, lambda) {
    c(predict(glmnet::glmnet(x, y, alpha = alpha, lambda = lambda, standardize = FALSE, thresh = 1e-14), genes))
  }
  tree <- rpart::rpart(y ~ ., data.frame(x), minsplit = 20, minbucket = 10, cp = 0, xval = 0)
  neighbours <- apply(as.matrix(dist(genes))[, training], 1, function(distance) mean(y[order(distance)[1:5]]))
  list(
    svr = predict(e1071::svm(x, y, scale = FALSE, gamma = 1 / ncol(x)), genes),
    tree = predict(tree, data.frame(genes - 1e-5)), # scikit-learn sends a value on a split to the lower side
    neighbours = neighbours,
    ridge = penalised(0, 100 / length(y)),
    lasso = penalised(1, 0.05),
    elastic_net = penalised(0.5, 0.1)
  )
}

learn_index <- function(cohort, training, kind, sets) {
  logs <- log_counts[cohort$case, ]
  logs <- logs[, colMeans(logs[training, ] == 0) <= 0.5]
  target <- preprocessCore::normalize.quantiles.determine.target(t(logs[training, ]))
  values <- t(preprocessCore::normalize.quantiles.use.target(t(logs), target))
  dimnames(values) <- dimnames(logs)
  screened <- screen(cohort[training, ], values[training, ])
  chosen <- markers(screened, kind)
  score <- index_of(values, screened, chosen)
  if (length(sets)) {
    apparent <- sapply(sets, function(set) {
      discrimination(cohort, index_of(values, screened, markers(screened, "both", set)), training)
    })
    sets$best_two <- unlist(sets[order(-apparent)[1:2]])
  }
  genes <- standardise(values[, chosen], training)
  clinical <- standardise(cbind(cohort$age, cohort$sex == "male"), training)
  both <- cbind(clinical, prevalidated(cohort, values, score, training, kind))
  list(
    score = score, values = values, screened = screened, chosen = chosen, genes = genes, training = training,
    sets = c(list(colnames(values)), sets, list(chosen)),
    rivals = c(
      list(index = score, penalised = ridge_cox(cohort, genes, training, 5 * length(chosen))),
      lapply(regressors(genes, cohort$stop, training), `-`)
    ),
    sources = list(ridge_cox(cohort, clinical, training, 1), score, ridge_cox(cohort, both, training, 1))
  )
}

sets_table <- function(cohort, fit, validated) {
  rows <- lapply(seq_along(fit$sets), function(set) {
    genes <- function(fit, kind) markers(fit$screened, kind, fit$sets[[set]])
    index <- function(fit, kind) index_of(fit$values, fit$screened, genes(fit, kind))
    held_out <- lapply(names(KINDS), function(kind) fold_mean(validated, cohort, function(fit) index(fit, kind)))
    c(
      list(good = length(genes(fit, "good")), bad = length(genes(fit, "bad"))),
      setNames(held_out, paste0("cv_", names(KINDS))),
      list(apparent = c_of(cohort, index(fit, "both")))
    )
  })
  # The last row is of the genes that hunting keeps. That is all of them, unless there are over ten.
  fits <- c(list(fit), unlist(lapply(validated, `[[`, "fits"), recursive = FALSE))
  if (any(sapply(fits, function(fit) length(fit$chosen) > 10))) rows[[length(rows)]][] <- EXEMPT
  table_by_row(rows)
}

forest_c <- function(cohort, validated) {
  like(slack = 0.01, replicate(FOREST_SEEDS, fold_mean(validated, cohort, function(fit) {
    tried <- floor(sqrt(ncol(fit$genes)))
    forest <- randomForest::randomForest(
      fit$genes[fit$training, ], cohort$stop[fit$training], ntree = 200, mtry = tried, nodesize = 15
    )
    -predict(forest, fit$genes)
  })))
}

gene_index <- function(cohort, kind, sets = list(), adjusted = FALSE) {
  learn <- function(training) learn_index(cohort, training, kind, sets)
  validated <- cross_validate(nrow(cohort), learn, repeats = 2)
  fit <- learn(rep(TRUE, nrow(cohort)))
  held_out <- function(part) {
    lapply(seq_along(fit[[part]]), function(item) fold_mean(validated, cohort, function(fit) fit[[part]][[item]]))
  }
  rivals <- setNames(held_out("rivals"), names(fit$rivals))
  # A solver's stopping rule, or rounding among tied predictions, can reorder a few pairs of patients.
  rounded <- c("svr", "neighbours")
  rivals[rounded] <- lapply(rivals[rounded], near, 0.001)
  c(cohort_values(cohort), list(
    cv_c_index = cross_validated(validated, cohort),
    p = within_fold_p(validated, cohort),
    entry_adjusted_hazard_ratio = if (adjusted) entry_adjusted(validated, cohort),
    apparent_c_index = c_of(cohort, fit$score),
    genes = length(fit$chosen),
    genes_screened = nrow(fit$screened),
    sources = table_of(cv_c_index = held_out("sources")),
    gene_sets = sets_table(cohort, fit, validated),
    learners = table_of(cv_c_index = c(rivals, list(forest_c(cohort, validated)))),
    features = table_of(feature = fit$chosen, coefficient = fit$screened[fit$chosen, "beta"]),
    flow = flow_table(cohort)
  ))
}

answers <- list(
  "gene-index: gene sets" = gene_index(followed(nodes), "both", gene_sets),
  "gene-index: delayed entry" = gene_index(from_specimen(followed(nodes)), "bad", adjusted = TRUE)
)
