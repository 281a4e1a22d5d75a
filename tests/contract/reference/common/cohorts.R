# The simulated cohorts, and who is in an analysis. A cohort is a data frame that remembers its flow of cases.

read_data <- function(name) read.csv(file.path("data", name), na.strings = "", check.names = FALSE)

read_matrix <- function(name) as.matrix(read.csv(file.path("data", name), row.names = 1, check.names = FALSE))

as_cohort <- function(frame) structure(frame, flow = nrow(frame))

keep <- function(cohort, wanted) {
  flow <- unique(c(attr(cohort, "flow"), sum(wanted)))
  structure(cohort[wanted, ], flow = flow)
}

having <- function(cohort, columns) Reduce(function(kept, column) keep(kept, !is.na(kept[[column]])), columns, cohort)

flow_table <- function(cohort) {
  remaining <- attr(cohort, "flow")
  table_of(left_out = c(NA, -diff(remaining)), remaining = remaining)
}

# Adds `start`, `stop` and `event`. Times are in years from diagnosis.
followed <- function(cohort, endpoint = "overall") {
  dead <- cohort$status != "alive"
  months <- cohort$months
  if (startsWith(endpoint, "recurrence")) {
    recurred <- cohort$recurrence == "yes"
    months <- ifelse(recurred, cohort$`time to recurrence (months)`, months)
  }
  cohort$event <- switch(endpoint,
    "overall" = dead,
    "melanoma-specific" = cohort$status == "dead of melanoma",
    "recurrence" = recurred,
    "recurrence-free" = recurred | dead
  )
  cohort$start <- 0
  cohort$stop <- months / 12
  having(cohort, "stop")
}

delayed <- function(cohort) {
  cohort$start <- cohort$`entry (months)` / 12
  cohort <- having(cohort, "start")
  keep(cohort, cohort$start < cohort$stop)
}

from_specimen <- function(cohort) {
  cohort <- delayed(cohort)
  cohort$stop <- round(12 * (cohort$stop - cohort$start)) / 12
  cohort$start <- 0
  cohort
}

is_delayed <- function(cohort) any(cohort$start > 0)

outcome <- function(cohort) {
  if (is_delayed(cohort)) Surv(cohort$start, cohort$stop, cohort$event) else Surv(cohort$stop, cohort$event)
}

melanomas <- local({
  markers <- read_data("markers.csv")
  names(markers) <- sub(" total$", "", sub("p21 nuclear", "p21", names(markers)))
  markers$ATF2 <- log(markers$`ATF2 non-nuclear` / markers$`ATF2 nuclear`)
  markers$p16 <- log(markers$`p16 non-nuclear` / markers$`p16 nuclear`)
  as_cohort(merge(read_data("melanomas.csv"), markers))
})
nodes <- as_cohort(read_data("nodes.csv"))
lesions <- as_cohort(read_data("lesions.csv"))
counts <- read_matrix("counts.csv")
log_counts_per_million <- log2(t(counts) / colSums(counts) * 1e6 + 1)
gene_sets <- local({
  lines <- strsplit(readLines("data/sets.gmt"), "\t")
  setNames(lapply(lines, `[`, -(1:2)), sapply(lines, `[`, 1))
})

# The pathological stage groups of the AJCC's 8th edition, for the categories that the cohort has.
STAGES <- c("0", "IA", "IB", "IIA", "IIB", "IIC", "IIIA", "IIIB", "IIIC", "IIID", "IV")
melanomas$stage <- local({
  groups <- rbind(
    pN0 = c("IA", "IA", "IB", "IIA", "IIA", "IIB", "IIB", "IIC"),
    pN1a = c("IIIA", "IIIA", "IIIA", "IIIB", "IIIB", "IIIC", "IIIC", "IIIC"),
    pN2b = c("IIIB", "IIIB", "IIIB", "IIIB", "IIIB", "IIIC", "IIIC", "IIIC")
  )
  colnames(groups) <- paste0("pT", rep(1:4, each = 2), c("a", "b"))
  factor(ifelse(melanomas$m == "M0", groups[cbind(melanomas$n, melanomas$t)], "IV"), STAGES)
})

# The bounds of each band of a number, as its label prints them.
band_labels <- function(cuts) {
  lapply(0:length(cuts), function(below) printed(cuts[intersect(below + 0:1, seq_along(cuts))]))
}

bands <- function(values, cuts) cut(values, c(-Inf, cuts, Inf))

# Any number that divides the values as the cut does may be printed for it.
same_split <- function(cut, values) between(cut, min(values[values > cut]))

# A row a lesion. Each log2 ratio is the Ct of a depleted miRNA less that of an enriched one.
qpcr_cycles <- with(read_data("qpcr.csv"), tapply(Ct, list(Sample, Target), mean))
qpcr_ratios <- local({
  depleted <- qpcr_cycles[, c("miR-211-5p", "miR-125a-5p", "miR-125b-5p", "miR-100-5p")]
  round(cbind(depleted - qpcr_cycles[, "miR-31-5p"], depleted - qpcr_cycles[, "miR-21-5p"]), 6)
})
