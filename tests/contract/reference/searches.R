# The analyses "points-search" and "panel-search".

NULL_DRAWS <- 400

shuffled <- function(cohort) {
  cohort[c("stop", "event")] <- cohort[sample(nrow(cohort)), c("stop", "event")]
  cohort
}

# One whole cross-validation, against the same on shuffled outcomes.
points_p <- function(cohort, factors, given_cuts) {
  statistic <- function(cohort) {
    learn <- function(training) learn_grade(cohort, factors, training, given_cuts)
    fold_mean(cross_validate(nrow(cohort), learn, blocks = 10), cohort)
  }
  null <- replicate(NULL_DRAWS, statistic(shuffled(cohort)))
  simulated_p(mean(null >= statistic(cohort)), 199, NULL_DRAWS)
}

points_search <- function(cohort, factors, given_cuts = list(), adjusted = FALSE) {
  learn <- function(training) learn_grade(cohort, factors, training, given_cuts)
  validated <- cross_validate(nrow(cohort), learn, repeats = 5)
  fit <- learn(rep(TRUE, nrow(cohort)))
  thresholds <- Map(function(name, cut) if (is.numeric(cohort[[name]])) printed(cut) else NA, names(fit$cuts), fit$cuts)
  c(cohort_values(cohort), list(
    cv_c_index = cross_validated(validated, cohort),
    p = points_p(cohort, factors, given_cuts),
    entry_adjusted_hazard_ratio = if (adjusted) entry_adjusted(validated, cohort),
    apparent_c_index = c_of(cohort, fit$score),
    conditions = table_of(threshold = thresholds),
    flow = flow_table(cohort)
  ))
}

MARKERS <- c("CD44", "Ki67", "MCAM")

# Counts of conditions met are merged upwards until each category has 15% of the patients and two events.
categories <- function(met, event) {
  enough <- function(rows) sum(rows) >= 0.15 * length(met) - 1e-9 && sum(event[rows]) >= 2
  lowest <- 0
  for (count in 1:2) {
    if (enough(met >= max(lowest) & met < count) && enough(met >= count)) lowest <- c(lowest, count)
  }
  findInterval(met, lowest)
}

# Every panel of two markers: each pair, each allowed cut and each direction.
best_panel <- function(cohort, training) {
  best <- list(fitness = 0)
  for (pair in combn(MARKERS, 2, simplify = FALSE)) {
    complete <- training & complete.cases(cohort[pair])
    cuts <- lapply(cohort[training, pair], allowed_cuts)
    grid <- as.matrix(expand.grid(cuts[[1]], cuts[[2]], 0:1, 0:1))
    first <- cohort[[pair[1]]]
    second <- cohort[[pair[2]]]
    met <- apply(grid, 1, function(panel) ((first > panel[1]) == panel[3]) + ((second > panel[2]) == panel[4]))
    category <- apply(met[complete, ], 2, categories, cohort$event[complete])
    fitness <- pmin(trend_z(risk_sets(cohort[complete, ]), category), 0)^2
    top <- which.max(fitness)
    if (fitness[top] > best$fitness) {
      best <- list(
        fitness = fitness[top], markers = pair, cuts = grid[top, 1:2], favours_above = grid[top, 3:4] == 1,
        score = -met[, top], category = category[, top]
      )
    }
  }
  best
}

ridge_panel <- function(cohort, training) {
  values <- standardise(cohort[MARKERS], training)
  list(score = ridge_cox(cohort, values, training, sum(cohort$event[training])))
}

panel_search <- function(cohort, adjusted = FALSE) {
  everyone <- rep(TRUE, nrow(cohort))
  panel <- best_panel(cohort, everyone)
  validated <- cross_validate(nrow(cohort), function(training) best_panel(cohort, training), repeats = 2)
  ridge <- cross_validate(nrow(cohort), function(training) ridge_panel(cohort, training), repeats = 2)
  null <- replicate(NULL_DRAWS, best_panel(shuffled(cohort), everyone)$fitness)
  complete <- cohort[!is.na(panel$score), ]
  met <- split(-na.omit(panel$score), panel$category)
  c(cohort_values(cohort), list(
    cv_c_index = cross_validated(validated, cohort),
    p = simulated_p(mean(null >= panel$fitness), 99, NULL_DRAWS),
    entry_adjusted_hazard_ratio = if (adjusted) entry_adjusted(validated, cohort),
    apparent_c_index = c_of(cohort, panel$score),
    ridge_cv_c_index = cross_validated(ridge, cohort),
    share_scored = mean(!is.na(sapply(validated, `[[`, "score"))),
    chi2 = log_rank(complete, panel$category)$chi2,
    markers_searched = length(MARKERS),
    size = 2,
    runs_agreeing = 5, # each run is long enough to try every panel
    conditions = table_of(
      marker = panel$markers, favourable = ifelse(panel$favours_above, "above", "at or below"), cut = panel$cuts
    ),
    categories = table_of(
      lowest = sapply(met, min), highest = sapply(met, max), patients = lengths(met),
      events = tapply(complete$event, panel$category, sum)
    ),
    runs = table_of(number = 1:5, fitness = rep(list(near(panel$fitness, 0.001)), 5)), # in single precision
    flow = flow_table(cohort)
  ))
}

part <- function(name) followed(keep(melanomas, melanomas$cohort == name))
answers <- list(
  "points-search: discovery" = points_search(part("Discovery"), DISCOVERY_FACTORS),
  "points-search: delayed entry" =
    points_search(from_specimen(part("Validation")), c("age", "mitotic_rate", "sex"), list(age = 70), adjusted = TRUE),
  "panel-search: two markers" = panel_search(followed(melanomas)),
  "panel-search: delayed entry" = panel_search(from_specimen(part("Validation")), adjusted = TRUE)
)
