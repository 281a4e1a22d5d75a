# The analyses "validate" and "compare". The published models are written out here from their sources.
#
# A model is a function that adds to a cohort: `risk`, higher for a worse outlook; `call`, a factor from best to worst,
# which is NA where the inputs leave it open; and `worse`.

ajcc8 <- function(cohort) {
  cohort$call <- cohort$stage
  cohort$risk <- as.integer(cohort$stage)
  cohort$worse <- cohort$stage %in% c("IIIA", "IIIB", "IIIC", "IIID", "IV")
  cohort
}

with_grade <- function(cohort, grade) {
  cohort$risk <- grade$score
  cohort$worse <- grade$call
  cohort$call <- factor(grade$call)
  cohort
}

risk_grade <- function(cohort) {
  adverse <- with(cohort, cbind(breslow_mm > 3, n != "pN0", m != "M0", ulceration == "yes"))
  with_grade(cohort, graded(ifelse(adverse, 1, -1), 2))
}

five_marker <- function(cohort) {
  met <- with(cohort, cbind(ATF2 > -0.052, p21 > 12.98, p16 <= -0.083, `beta-catenin` > 38.68, fibronectin <= 57.93))
  count <- rowSums(met, na.rm = TRUE)
  high <- ifelse(count >= 4, FALSE, ifelse(count + rowSums(is.na(met)) < 4, TRUE, NA))
  with_grade(cohort, list(score = -count, call = high))
}

compare <- function(cohort, models, entry = identity) {
  cohort <- entry(Reduce(function(kept, model) keep(kept, !is.na(model(kept)$call)), models, cohort))
  scored <- lapply(models, function(model) model(cohort))
  differences <- combn(scored, 2, function(pair) c_difference(cohort, pair[[1]]$risk, pair[[2]]$risk), simplify = FALSE)
  p <- sapply(differences, `[[`, "p")
  c(cohort_values(cohort), list(
    models = table_by_row(lapply(scored, function(model) {
      list(
        c_index = c_index(cohort, model$risk),
        auc = horizon_roc(cohort, model$risk)$auc,
        hazard_ratio = hazard_ratio(cohort, model$worse)
      )
    })),
    pairs = table_of(difference = differences, p = p, corrected_p = p.adjust(p, "holm")),
    flow = flow_table(cohort)
  ))
}

# Under delayed entry, each call's Kaplan-Meier estimate stands for its patients' outcomes.
brier_score <- function(cohort, predicted, years) {
  if (!is_delayed(cohort)) {
    return(mean(censoring_weights(cohort, years) * ((cohort$stop > years) - predicted)^2))
  }
  observed <- unsplit(lapply(split(cohort, predicted), function(group) survival_at(group, years)$value), predicted)
  mean(observed * (1 - predicted)^2 + (1 - observed) * predicted^2)
}

# `stated` is the survival that the model states for each call.
calibration <- function(cohort, stated, years) {
  cohort <- cohort[cohort$call %in% names(stated), ]
  groups <- split(cohort, cohort$call, drop = TRUE)
  list(
    brier_score = brier_score(cohort, stated[as.character(cohort$call)], years),
    calibration = table_of(
      patients = sapply(groups, nrow), predicted = stated[names(groups)], observed = lapply(groups, survival_at, years)
    )
  )
}

against_stage <- function(cohort) {
  cohort$rank <- as.integer(cohort$stage)
  list(
    adds_to_stage_p = likelihood_ratio_p(cox(cohort, "rank"), cox(cohort, c("rank", "risk"))),
    c_index_over_stage = c_difference(cohort, cohort$risk, cohort$rank)
  )
}

validate <- function(cohort, covariates, curve = function(call) call) {
  called <- having(cohort, "call")
  list(
    hazard_ratio = hazard_ratio(called, called$worse),
    c_index = c_index(cohort, cohort$risk),
    auc_at_horizon = horizon_roc(cohort, cohort$risk)$auc,
    called = nrow(called),
    scored = nrow(cohort),
    logrank_p = log_rank(called, curve(called$call))$p,
    adjusted_hazard_ratio = hazard_ratios(cox(called, c("worse", covariates)))[[1]],
    groups = survival_table(called, called$call, c(5, 10)),
    flow = flow_table(called)
  )
}

overall <- followed(melanomas)
specific <- followed(melanomas, "melanoma-specific")

stage <- local({
  cohort <- ajcc8(specific)
  # Ten-year survival in the AJCC 8 cohort, as quoted by Garbe et al. (2022).
  stated <- c(IA = 98, IB = 94, IIA = 88, IIB = 82, IIC = 75, IIIA = 88, IIIB = 77, IIIC = 60) / 100
  main_stage <- function(call) sub("[A-D]$", "", call)
  c(cohort_values(cohort), validate(cohort, c("age", "sex"), main_stage), calibration(cohort, stated, 10))
})

panel <- local({
  cohort <- five_marker(specific)
  c(
    cohort_values(cohort),
    validate(cohort, c("breslow_mm", "ulceration", "age", "sex")),
    calibration(cohort, c("FALSE" = 0.9, "TRUE" = 0.6), 10),
    against_stage(cohort)
  )
})

grade <- local({
  everyone <- risk_grade(overall)
  cohort <- delayed(everyone)
  c(cohort_values(everyone), validate(cohort, c("age", "sex")), against_stage(cohort), list(
    hazard_ratio_as_published = hazard_ratio(everyone, everyone$risk > 1),
    hazard_ratio_delayed_entry = hazard_ratio(cohort, cohort$risk > 1)
  ))
})

panel_from_specimen <- local({
  cohort <- from_specimen(five_marker(specific))
  adjusted <- hazard_ratios(entry_adjusted_fit(cohort, cohort$risk))[[1]]
  c(cohort_values(cohort), validate(cohort, "age"), against_stage(cohort), list(entry_adjusted_hazard_ratio = adjusted))
})

# The grade that "points-search: discovery" trains. It states the survival of its first repeat's held-out calls.
own_grade <- local({
  trains <- overall$cohort == "Discovery"
  discovery <- overall[trains, ]
  learn <- function(training) learn_grade(discovery, DISCOVERY_FACTORS, training)
  held_out <- cross_validate(nrow(discovery), learn, repeats = 1)[[1]]$call
  stated <- sapply(split(discovery, held_out), function(group) survival_at(group, 5)$value)
  fit <- learn_grade(overall, DISCOVERY_FACTORS, trains)
  cohort <- keep(with_grade(overall, fit), !trains)
  unused <- setdiff(DISCOVERY_FACTORS, names(fit$cuts))
  c(cohort_values(cohort), validate(cohort, unused), calibration(cohort, stated, 5), against_stage(cohort))
})

validate_classes <- function(cohort, truth, score, called, prevalence = NULL) {
  c(accuracy(truth, called, prevalence), list(
    auc = delong(truth, score), scored = length(score), events = sum(truth), flow = flow_table(cohort)
  ))
}

own_classifier <- local({
  unseen <- nodes$cohort != "Discovery"
  fit <- recalibrate(nodes, !unseen)
  validate_classes(keep(nodes, unseen), nodes$burden[unseen] == "several", fit$score[unseen], fit$call[unseen])
})

# The forest that runs.py writes out.
votes <- local({
  score <- colMeans(t(qpcr_ratios) > c(-1.505, -1.605, -2.505, -1.605, 4.505, 4.405, 3.405, 4.405))
  validate_classes(lesions, lesions$diagnosis == "melanoma", score, ifelse(score == 0.5, NA, score > 0.5), 0.2)
})

answers <- list(
  "compare: three models" = compare(overall, list(ajcc8, risk_grade, five_marker)),
  "compare: delayed entry" = compare(overall, list(five_marker, ajcc8), delayed),
  "validate: stage" = stage,
  "validate: panel" = panel,
  "validate: delayed entry" = grade,
  "validate: from the specimen" = panel_from_specimen,
  "validate: own grade" = own_grade,
  "validate: own classifier" = own_classifier,
  "validate: indeterminate calls" = votes
)
