# The analyses "cohort-table", "associations" and "correlations".

rank_test_p <- function(values, group) {
  if (length(unique(na.omit(group))) > 2) return(kruskal.test(values ~ group)$p.value)
  suppressWarnings(wilcox.test(values ~ group))$p.value
}

# Beyond two by two, MelGUI takes Fisher's P from 9,999 random tables.
count_test_p <- function(counts) {
  test <- suppressWarnings(chisq.test(counts, correct = FALSE))
  if (min(test$expected) >= 5) return(test$p.value)
  p <- fisher.test(counts)$p.value
  if (length(counts) == 4) p else simulated_p(p, 9999, Inf)
}

# Each correction rises with every P, so the ends of ranges can be corrected apart.
corrected <- function(p_values, method) {
  end <- function(side) p.adjust(sapply(p_values, function(p) if (is.list(p)) p[[side]] else p), method)
  Map(function(low, high) if (identical(low, high)) low else between(low, high), end("low"), end("high"))
}

characteristic_rows <- function(values, group, means) {
  by_group <- setNames(split(values, group), paste0("group_", seq_along(unique(group))))
  row <- function(summary, p = NA) c(lapply(by_group, summary), list(p = p))
  if (!is.numeric(values)) {
    rows <- lapply(sort(unique(values)), function(level) {
      row(function(x) printed(c(sum(x %in% level), 100 * mean(x == level, na.rm = TRUE))))
    })
    rows <- c(list(row(function(x) NA, count_test_p(table(values, group)))), rows)
  } else if (means) {
    p <- oneway.test(values ~ group, var.equal = FALSE)$p.value
    rows <- list(row(function(x) printed(c(mean(x, na.rm = TRUE), sd(x, na.rm = TRUE))), p))
  } else {
    rows <- list(row(function(x) printed(quantile(x, c(0.5, 0.25, 0.75), na.rm = TRUE)), rank_test_p(values, group)))
  }
  c(rows, if (anyNA(values)) list(row(function(x) sum(is.na(x)))))
}

cohort_table <- function(cohort, by, variables, means = FALSE, correction = "holm") {
  cohort <- having(cohort, by)
  rows <- lapply(cohort[variables], characteristic_rows, cohort[[by]], means)
  table <- table_by_row(unlist(rows, recursive = FALSE))
  table$corrected_p <- corrected(table$p, correction)
  list(cases = nrow(cohort), cohort = table, flow = flow_table(cohort))
}

spearman <- function(first, second) cor.test(first, second, method = "spearman", exact = FALSE)

associations <- function(cohort, markers, factors) {
  pairs <- expand.grid(marker = markers, factor = factors, stringsAsFactors = FALSE)
  table <- table_by_row(Map(function(marker, factor) {
    both <- na.omit(cohort[c(marker, factor)])
    if (is.numeric(both[[2]])) {
      test <- spearman(both[[1]], both[[2]])
      return(list(cases = nrow(both), summary = printed(test$estimate), p = test$p.value))
    }
    medians <- tapply(both[[1]], both[[2]], median)
    list(cases = nrow(both), summary = printed(medians), p = rank_test_p(both[[1]], both[[2]]))
  }, pairs$marker, pairs$factor))
  table$corrected_p <- corrected(table$p, "holm")
  list(cases = nrow(cohort), associations = table, flow = flow_table(cohort))
}

correlations <- function(cohort, markers) {
  tests <- combn(markers, 2, function(pair) spearman(cohort[[pair[1]]], cohort[[pair[2]]]), simplify = FALSE)
  tests <- tests[order(sapply(tests, `[[`, "p.value"))]
  p <- sapply(tests, `[[`, "p.value")
  pairs <- table_of(rho = sapply(tests, `[[`, "estimate"), p = p, corrected_p = p.adjust(p, "BH"))
  list(cases = nrow(cohort), pairs = pairs, flow = flow_table(cohort))
}

pilot <- keep(nodes, nodes$cohort == "Pilot")
pilot$SIM020 <- log2(counts["SIM020", pilot$case] + 1)

answers <- list(
  "cohort-table: medians" =
    cohort_table(melanomas, "ulceration", c("age", "breslow_mm", "mitotic_rate", "sex", "subtype")),
  "cohort-table: means of two groups" = cohort_table(melanomas, "sex", c("mitotic_rate", "age"), means = TRUE),
  "cohort-table: means of four groups" =
    cohort_table(melanomas, "site", c("breslow_mm", "p21", "ulceration"), means = TRUE, correction = "bonferroni"),
  "cohort-table: small groups" = cohort_table(pilot, "burden", c("SIM020", "sex")),
  "associations: three factors" = associations(melanomas, c("p21", "Ki67"), c("ulceration", "site", "mitotic_rate")),
  "correlations: four markers" = correlations(melanomas, c("p21", "Ki67", "CD44", "ATF2"))
)
