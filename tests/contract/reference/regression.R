# The analyses "cox" and "quartiles".

part_of <- function(estimates, part) lapply(estimates, `[[`, part)

levels_table <- function(cohort, covariates) {
  full <- cox(cohort, covariates)
  factors <- Filter(function(name) !is.numeric(cohort[[name]]), covariates)
  rows <- lapply(factors, function(name) {
    members <- split(cohort, cohort[[name]])
    p <- if (length(members) == 2) {
      hazard_ratios(full)[[full$assign[[name]]]]$p
    } else {
      likelihood_ratio_p(cox(cohort, setdiff(covariates, name)), full)
    }
    Map(function(level, p) list(patients = nrow(level), events = sum(level$event), p = p),
        members, c(p, rep(NA, length(members) - 1)))
  })
  table_by_row(unlist(rows, recursive = FALSE))
}

regression <- function(cohort, covariates, interaction = NULL) {
  fit <- cox(cohort, covariates)
  adjusted <- hazard_ratios(fit)
  crude <- unlist(lapply(covariates, function(name) hazard_ratios(cox(cohort, name))), recursive = FALSE)
  hazards <- cox.zph(fit, transform = "km")$table
  assumption <- table_of(chi2 = hazards[, "chisq"], degrees = hazards[, "df"], p = hazards[, "p"])
  c(cohort_values(cohort), list(
    c_index = c_index(cohort, fit$linear.predictors),
    p = summary(fit)$logtest[["pvalue"]],
    likelihood_ratio_chi2 = summary(fit)$logtest[["test"]],
    events_per_variable = fit$nevent / length(coef(fit)),
    interaction_p = if (!is.null(interaction)) likelihood_ratio_p(fit, cox(cohort, c(covariates, interaction))),
    hazard_ratios = table_of(
      crude = crude, crude_p = part_of(crude, "p"), adjusted = adjusted, adjusted_p = part_of(adjusted, "p")
    ),
    terms = table_of(
      hr = part_of(adjusted, "value"), lower = part_of(adjusted, "lower"),
      upper = part_of(adjusted, "upper"), p = part_of(adjusted, "p"),
      crude_hr = part_of(crude, "value"), crude_lower = part_of(crude, "lower"),
      crude_upper = part_of(crude, "upper"), crude_p = part_of(crude, "p")
    ),
    levels = levels_table(cohort, covariates),
    assumption = assumption,
    proportional_hazards = assumption,
    flow = flow_table(cohort)
  ))
}

quartile_rows <- function(cohort, marker, covariates) {
  cohort <- having(cohort, marker)
  ordered <- sort(cohort[[marker]])
  cuts <- unique(ordered[floor(1 + (length(ordered) - 1) * 1:3 / 4)]) # the observed value at or below each quartile
  cohort$quartile <- bands(cohort[[marker]], cuts)
  complete <- having(cohort, covariates)
  crude <- cox(cohort, "quartile")
  adjusted <- cox(complete, c("quartile", covariates))
  blanks <- rep(NA, length(cuts))
  list(
    quartile = band_labels(cuts),
    cases = table(cohort$quartile),
    hr = c(1, hazard_ratios(crude)),
    p = c(summary(crude)$logtest[["pvalue"]], blanks),
    adjusted_hr = c(1, hazard_ratios(adjusted)[seq_along(cuts)]),
    adjusted_p = c(likelihood_ratio_p(cox(complete, covariates), adjusted), blanks)
  )
}

quartiles <- function(cohort, markers, covariates) {
  blocks <- lapply(markers, quartile_rows, cohort = cohort, covariates = covariates)
  columns <- do.call(Map, c(list(c), blocks))
  columns$corrected_p <- p.adjust(columns$p, "holm")
  columns$adjusted_corrected_p <- p.adjust(columns$adjusted_p, "holm")
  c(cohort_values(cohort), list(quartiles = do.call(table_of, columns), flow = flow_table(cohort)))
}

overall <- followed(melanomas)
banded <- delayed(overall)
banded$age <- bands(banded$age, c(55, 70))
banded$sex <- factor(banded$sex, c("male", "female"))
covariates <- c("breslow_mm", "ulceration", "site", "p21")

answers <- list(
  "cox: interaction" = regression(having(overall, covariates), covariates, "ulceration:site"),
  "cox: delayed entry" = regression(banded, c("age", "sex", "Ki67")),
  "quartiles: adjusted" =
    quartiles(overall, c("p21", "fibronectin", "CD44"), c("breslow_mm", "ulceration", "age", "sex")),
  "quartiles: delayed entry" = quartiles(delayed(overall), c("p21", "Ki67"), "age")
)
