# Writes R's answers for the contract test into answers/, a file for each script in reference/.
#
#   cd tests/contract && Rscript answers.R            # everything, in about ten minutes
#   cd tests/contract && Rscript answers.R curves     # one part
#
# It needs these packages: survival, pROC, DESeq2, preprocessCore, cluster, maxstat, glmnet, randomForest, rpart,
# e1071 and jsonlite. Debian has them all. Nothing here reads a figure that MelGUI worked out.

suppressPackageStartupMessages(library(survival))
for (file in list.files("reference/common", full.names = TRUE)) source(file)

parts <- commandArgs(trailingOnly = TRUE)
if (!length(parts)) parts <- sub("[.]R$", "", list.files("reference", "[.]R$"))
for (part in parts) {
  message(part)
  set.seed(1)
  script <- new.env()
  source(file.path("reference", paste0(part, ".R")), local = script)
  write_answers(script$answers, file.path("answers", paste0(part, ".json")))
}
