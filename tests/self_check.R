# The answers from R in resources/self_check.toml. Its argument is a folder with the CSV files of self_check.cohort_files().
suppressMessages(library(survival))
folder <- commandArgs(TRUE)[1]
d <- merge(read.csv(file.path(folder, "clinical.csv")), read.csv(file.path(folder, "tma.csv")))
d$y <- Surv(d$months / 12, d$status != "alive")
d$grade <- (d$Breslow > 3) + (d$N != "N0") + (d$ulceration == "yes")
fit <- coxph(y ~ ulceration + age, d)
competing <- survfit(Surv(d$months / 12, factor(d$status)) ~ 1)
d$quartile <- cut(d$FN1.total, c(-Inf, quantile(d$FN1.total, 1:3 / 4, type = 1), Inf))
d$censored <- Surv(d$y[, 1] + 1e-6 * (d$y[, 2] == 0), d$y[, 2] == 0) # at a tie, deaths come first
dead <- d[d$y[, 1] <= 5 & d$y[, 2] == 1, ]
weights <- 1 / sapply(dead$y[, 1], function(time) summary(survfit(censored ~ 1, d), times = time)$surv)
ahead <- outer(dead$age, d$age[d$y[, 1] > 5], function(one, other) (one > other) + (one == other) / 2)
print(c(
  quartiles = summary(coxph(y ~ quartile, d))$logtest["pvalue"],
  chi2 = chisq.test(table(d$ulceration, d$N), correct = FALSE)$p.value,
  auc_at_5 = weighted.mean(rowMeans(ahead), weights),
  survival = summary(survfit(y ~ 1, d, conf.type = "log-log"), times = 5)[c("surv", "lower")],
  logrank = survdiff(y ~ ulceration, d)$chisq,
  hr = exp(coef(fit)), hr_lower = exp(confint(fit))[1, 1], zph = cox.zph(fit)$table[3, 1], c = concordance(fit)$concordance,
  beta = coef(coxph(y ~ ulceration, d)), c_ulceration = concordance(coxph(y ~ ulceration, d))$concordance,
  wilcox = wilcox.test(FN1.total ~ ulceration, d, exact = FALSE)[c("statistic", "p.value")],
  grade = exp(coef(coxph(y ~ I(grade == 3), d))), c_grade = concordance(y ~ grade, d, reverse = TRUE)$concordance,
  spearman = cor(d$FN1.total, d$p21.nuclear, method = "spearman"),
  incidence = summary(competing, times = 5)$pstate[2],
  recursive = TRUE
), digits = 8)
