# Simulates the three cohorts of the contract test into data/. No real patient is in them.
#
#   cd tests/contract && Rscript simulate.R && Rscript answers.R

save_table <- function(frame, name) {
  write.csv(frame, file.path("data", name), row.names = FALSE, quote = FALSE, na = "")
}

save_matrix <- function(values, first_header, name) {
  frame <- data.frame(rownames(values), values, check.names = FALSE)
  names(frame)[1] <- first_header
  save_table(frame, name)
}

with_gaps <- function(values, count) replace(values, sample(length(values), count), NA)

yes_no <- function(flags) ifelse(flags, "yes", "no")

# Months from diagnosis to the specimen: 0 for half of the patients, and past the end of follow-up for a few.
entry_times <- function(months) {
  late <- runif(length(months)) < 0.5
  entry <- late * floor(runif(length(months)) * pmin(months, 48))
  unfollowed <- sample(length(months), 3)
  entry[unfollowed] <- months[unfollowed]
  entry
}

# Primary melanomas with TMA scores. Times are whole months, so that many are tied.
simulate_melanomas <- function(n = 360) {
  breslow <- round(pmax(rlnorm(n, 0.85, 0.65), 0.3), 1)
  ulcerated <- runif(n) < plogis(-1.4 + 0.35 * breslow)
  age <- round(pmin(pmax(rnorm(n, 61, 13), 22), 92))
  male <- runif(n) < 0.55
  nodes <- ifelse(runif(n) < plogis(-1.3 + 0.25 * breslow), sample(c("N1a", "N2b"), n, TRUE), "N0")
  metastatic <- runif(n) < 0.07
  biology <- rnorm(n)
  risk <- 0.45 * log(breslow) + 0.5 * ulcerated + 0.7 * (nodes != "N0") + 0.9 * metastatic + 0.6 * biology

  to_recurrence <- ceiling(rexp(n, 0.0035 * exp(risk)))
  to_melanoma_death <- to_recurrence + ceiling(rexp(n, 1 / 14))
  to_other_death <- ceiling(rexp(n, 0.0022 * exp(0.03 * (age - 60))))
  to_last_contact <- ceiling(runif(n, 12, 200))
  months <- pmin(to_melanoma_death, to_other_death, to_last_contact)
  status <- rep("alive", n)
  status[to_other_death == months] <- "dead of other cause"
  status[to_melanoma_death == months] <- "dead of melanoma"

  thickness_category <- cut(breslow, c(0, 1, 2, 4, Inf), paste0("pT", 1:4))
  subcategory <- ifelse(ulcerated | (breslow >= 0.8 & breslow <= 1), "b", "a")
  case <- sprintf("M%03d", seq_len(n))
  save_table(data.frame(
    case,
    cohort = sample(c("Discovery", "Validation"), n, TRUE, c(0.6, 0.4)),
    age,
    sex = ifelse(male, "male", "female"),
    site = sample(c("arm", "head and neck", "leg", "trunk"), n, TRUE),
    subtype = sample(c("lentigo maligna", "nodular", "superficial spreading"), n, TRUE, c(0.02, 0.3, 0.68)),
    breslow_mm = breslow,
    ulceration = with_gaps(yes_no(ulcerated), 14),
    mitotic_rate = with_gaps(rpois(n, 2 * exp(0.12 * biology) * ifelse(male, rgamma(n, 1.5, 1.3), 1)), 25),
    t = paste0(thickness_category, subcategory),
    n = paste0("p", nodes),
    m = ifelse(metastatic, "M1a", "M0"),
    months = with_gaps(months, 4),
    status,
    recurrence = yes_no(to_recurrence <= months),
    `time to recurrence (months)` = ifelse(to_recurrence <= months, to_recurrence, NA),
    `entry (months)` = with_gaps(entry_times(months), 5),
    check.names = FALSE
  ), "melanomas.csv")

  score <- function(median, loading, spread) round(median * exp(loading * biology + rnorm(n, 0, spread)), 1)
  percent <- function(loading) 10 * round(10 * plogis(loading * biology + rnorm(n)))
  save_table(data.frame(
    case,
    `ATF2 nuclear` = score(40, 0.1, 0.15),
    `ATF2 non-nuclear` = score(43, -0.05, 0.15),
    `p16 nuclear` = score(30, -0.05, 0.15),
    `p16 non-nuclear` = score(25, 0.05, 0.12),
    `p21 nuclear` = with_gaps(score(16, -0.15, 0.22), 20),
    `beta-catenin total` = with_gaps(score(45, -0.12, 0.2), 12),
    `fibronectin total` = score(46, 0.12, 0.2),
    `Ki67 total` = percent(0.9),
    `MCAM total` = with_gaps(percent(-0.7), 4),
    `CD44 total` = percent(0),
    check.names = FALSE
  ), "markers.csv")
}

# Involved lymph nodes with RNA counts. Some genes go with survival, and others with the number of positive nodes.
simulate_nodes <- function(n = 130, gene_count = 170) {
  several <- runif(n) < 0.5
  risk <- rnorm(n)
  age <- round(runif(n, 30, 85))
  to_death <- ceiling(rexp(n, 0.014 * exp(0.8 * risk + 0.02 * (age - 58))))
  to_last_contact <- ceiling(runif(n, 10, 160))
  months <- pmin(to_death, to_last_contact)
  case <- sprintf("N%03d", seq_len(n))
  save_table(data.frame(
    case,
    cohort = sample(rep(c("Discovery", "Validation", "Pilot"), c(n - 52, 40, 12))),
    age,
    sex = sample(c("female", "male"), n, TRUE),
    burden = ifelse(several, "several", "one"),
    `extranodal extension` = yes_no(runif(n) < 0.25 + 0.25 * several),
    months,
    status = ifelse(to_death <= to_last_contact, "dead", "alive"),
    `entry (months)` = entry_times(months),
    check.names = FALSE
  ), "nodes.csv")

  published <- jsonlite::fromJSON("../../resources/models/node-burden-19.json")$terms
  published <- published[is.na(published$key), ]
  genes <- c(published$name, sprintf("SIM%03d", 20:gene_count))
  burden_effect <- survival_effect <- numeric(gene_count)
  burden_effect[1:19] <- 0.15 * sign(published$coefficient)
  burden_effect[20:27] <- runif(8, 0.3, 0.7)
  burden_effect[28:35] <- -runif(8, 0.3, 0.7)
  survival_effect[41:52] <- rep(c(0.4, -0.4), 6)
  log_level <- c(runif(gene_count - 30, 4, 9), runif(30, -2, 2))
  depth <- exp(rnorm(n, 0, 0.25))
  means <- 2^(log_level + outer(burden_effect, several) + outer(survival_effect, risk)) %*% diag(depth)
  dispersion <- (0.12 + 2 / 2^log_level) * exp(rnorm(gene_count, 0, 0.4))
  counts <- matrix(rnbinom(length(means), mu = means, size = 1 / dispersion), gene_count, dimnames = list(genes, case))
  counts[60, 7] <- 60 * max(counts[60, ]) # an outlier, for Cook's distance
  counts[gene_count, ] <- 0
  save_matrix(counts, "gene", "counts.csv")

  sets <- list(
    SIMULATED_HIGHER = c(20:23, 41:44, 61:68),
    SIMULATED_LOWER = c(28:33, 45:49, 71:74),
    SIMULATED_NEITHER = c(50:52, 81:100)
  )
  members <- sapply(sets, function(set) paste(genes[set], collapse = "\t"))
  writeLines(paste(names(sets), "simulated", members, sep = "\t"), "data/sets.gmt")
}

# Melanomas and nevi with six miRNAs by qPCR and forty by sequencing.
simulate_lesions <- function(n = 90) {
  melanoma <- runif(n) < 0.45
  case <- sprintf("L%03d", seq_len(n))
  save_table(data.frame(
    case,
    cohort = sample(c("North", "South"), n, TRUE),
    diagnosis = ifelse(melanoma, "melanoma", "nevus")
  ), "lesions.csv")

  targets <- c("miR-31-5p", "miR-21-5p", "miR-211-5p", "miR-125a-5p", "miR-125b-5p", "miR-100-5p")
  rna_input <- rep(rnorm(n, 0, 1.2), each = 6)
  change <- outer(c(-0.5, -0.4, 0.7, 0.4, 0.5, 0.4), melanoma)
  cycles <- c(27, 21, 25, 25, 24, 25) + change + rna_input + rnorm(6 * n, 0, 0.7)
  save_table(data.frame(Sample = rep(case, each = 6), Target = targets, Ct = round(c(cycles), 2)), "qpcr.csv")

  logs <- matrix(rnorm(40 * n, 8, 0.6), 40, dimnames = list(sprintf("hsa-miR-%d-5p", 901:940), case))
  logs[1:2, ] <- logs[1:2, ] + outer(c(0.9, -0.9), melanoma)
  save_matrix(round(2^logs), "mirna", "mirnas.csv")
}

set.seed(1)
simulate_melanomas()
set.seed(2)
simulate_nodes()
set.seed(3)
simulate_lesions()
