# The analysis "eaccd".

# The chance that a patient of the second curve outlives one of the first. Past tau both are exponential.
outlives <- function(first, second, tau) {
  level <- function(curve, times) stepfun(curve$time, c(1, curve$surv))(times)
  times <- first$time[first$time <= tau]
  within_tau <- sum(-diff(c(1, level(first, times))) * level(second, times))
  ends <- c(level(first, tau), level(second, tau))
  within_tau + if (all(ends > 0)) prod(ends) * log(ends[1]) / sum(log(ends)) else 0
}

# Each combination's cluster, for every number of clusters from 1. Two clusters join if they fit in the smallest
# radius about one member.
minimax_cuts <- function(distances) {
  cluster <- seq_len(nrow(distances))
  cuts <- list(cluster)
  while (length(unique(cluster)) > 1) {
    pairs <- combn(unique(cluster), 2)
    radii <- apply(pairs, 2, function(pair) min(apply(distances[cluster %in% pair, cluster %in% pair], 1, max)))
    joined <- pairs[, which.min(radii)]
    cluster[cluster == joined[2]] <- joined[1]
    cuts <- c(list(cluster), cuts)
  }
  cuts
}

# Each group against the one before: whether it fares worse, by the log-rank test.
all_differ <- function(cohort, group) {
  all(sapply(2:max(group), function(worse) {
    pair <- group %in% (worse - 0:1)
    trend_z(risk_sets(cohort[pair, ]), group[pair] == worse) > Z95
  }))
}

# The most groups that all differ, up to the fewest that reach 99% of the C-index's rise.
default_count <- function(cohort, groupings) {
  rise <- sapply(groupings, c_of, cohort = cohort) - 0.5
  knee <- max(2, which(rise >= 0.99 * max(rise))[1])
  max(2, Filter(function(count) all_differ(cohort, groupings[[count]]), 2:knee))
}

learn_groups <- function(cohort, training, fewest, count) {
  sizes <- table(cohort$combination[training])
  known <- names(sizes)[sizes >= fewest]
  trained <- cohort[training & cohort$combination %in% known, ]
  combination <- match(trained$combination, known)
  tau <- min(tapply(trained$stop, combination, max))
  curves <- lapply(split(trained, combination), survival_curve)
  chances <- sapply(curves, function(first) sapply(curves, outlives, first = first, tau = tau))
  initial <- abs(chances - t(chances)) / 2
  partitions <- lapply(seq_len(length(known) - 1), function(k) cluster::pam(as.dist(initial), k)$clustering)
  partitions <- c(partitions, list(seq_along(known)))
  learned <- Reduce(`+`, lapply(partitions, function(cluster) outer(cluster, cluster, "!="))) / length(known)
  groupings <- lapply(minimax_cuts(learned + 1e-6 * initial), function(cluster) { # the initial one breaks ties
    members <- split(trained, cluster[combination])
    means <- sapply(members, function(group) summary(survival_curve(group), rmean = tau)$table[["rmean"]])
    unname(rank(-means)[as.character(cluster)])
  })
  if (is.null(count)) count <- default_count(trained, lapply(groupings, `[`, combination))
  groups <- groupings[[count]]
  list(
    score = groups[match(cohort$combination, known)], groups = groups, sizes = sizes[known],
    tau = tau, initial = initial, learned = learned
  )
}

neighbours_table <- function(cohort, group) {
  table_by_row(lapply(2:max(group), function(worse) {
    pair <- group %in% (worse - 0:1)
    list(
      groups = printed(worse - 0:1),
      hr = hazard_ratio(cohort[pair, ], group[pair] == worse),
      p = log_rank(cohort[pair, ], group[pair])$p
    )
  }))
}

# The listing has each pair once, and is sorted by the first one's name.
pairs_table <- function(fit) {
  pairs <- t(combn(length(fit$sizes), 2))
  pairs <- pairs[order(names(fit$sizes)[pairs[, 1]], method = "radix"), ]
  table_of(initial = fit$initial[pairs], learned = fit$learned[pairs])
}

kept_back <- function(cohort, group) {
  grouped <- cohort[!is.na(group), ]
  known <- group[!is.na(group)]
  list(
    later_c_index = c_index(grouped, known),
    later_cases = length(known),
    later_unseen = sum(is.na(group)),
    later_ajcc_c_index = c_index(grouped, as.integer(grouped$stage)),
    later_c_index_gain = c_difference(grouped, known, as.integer(grouped$stage))
  )
}

eaccd <- function(everyone, factors, fewest, count = NULL, later = rep(FALSE, nrow(everyone)), adjusted = FALSE) {
  everyone$combination <- interaction(everyone[factors], lex.order = TRUE)
  final <- learn_groups(everyone, !later, fewest, count)
  cohort <- keep(everyone, !later)
  cohort <- keep(cohort, cohort$combination %in% names(final$sizes))
  group <- final$score[match(cohort$case, everyone$case)]
  learn <- function(training) learn_groups(cohort, training, floor(0.8 * fewest), count)
  validated <- cross_validate(nrow(cohort), learn, repeats = 1)
  stage <- as.integer(cohort$stage)
  by_stage <- as.data.frame.matrix(table(group, droplevels(cohort$stage)))
  c(cohort_values(cohort), if (any(later)) kept_back(everyone[later, ], final$score[later]), list(
    cv_c_index = cross_validated(validated, cohort),
    p = within_fold_p(validated, cohort),
    entry_adjusted_hazard_ratio = if (adjusted) entry_adjusted(validated, cohort),
    groups = max(group),
    combinations = length(final$sizes),
    c_index = c_of(cohort, group),
    tau_years = final$tau,
    ajcc_c_index = c_index(cohort, stage),
    c_index_gain = c_difference(cohort, group, stage),
    spearman = cor(group, stage, method = "spearman"),
    groups = survival_table(cohort, group, 5, as.list(seq_len(max(group)))),
    neighbours = neighbours_table(cohort, group),
    against_stage = do.call(table_of, c(list(group = seq_len(max(group))), by_stage)),
    look_up = table_of(group = sort(final$groups), cases = final$sizes[order(final$groups)]),
    pairs = pairs_table(final),
    flow = flow_table(cohort)
  ))
}

specific <- having(followed(melanomas, "melanoma-specific"), "ulceration")
specific$age <- specific$age >= 60
late <- having(from_specimen(followed(melanomas)), "ulceration")
answers <- list(
  "eaccd: kept back" = eaccd(specific, c("ulceration", "n", "age"), 12, later = specific$site == "arm"),
  "eaccd: delayed entry" = eaccd(late, c("ulceration", "n", "sex"), 12, count = 4, adjusted = TRUE)
)
