# How an answer is written. A run's answers are a named list of values and tables.
#
# A cell is a number, which must be matched to six figures; a range; an estimate; the numbers printed in a text; a
# name; NA, for no number; or EXEMPT, for a cell whose reason is in exemptions.py.

EXEMPT <- "exempt"

between <- function(low, high) structure(list(low = min(low, high), high = max(low, high)), class = "range")

near <- function(value, margin) if (is.na(value)) NA else between(value - margin, value + margin)

# `numbers` is a vector, or a list of numbers and ranges.
printed <- function(numbers) structure(list(numbers = unname(as.list(numbers))), class = "printed")

estimate <- function(value, lower = NA, upper = NA, p = NA) {
  structure(list(value = value, lower = lower, upper = upper, p = p), class = "estimate")
}

# Each argument is a column: a vector, or a list of cells.
table_of <- function(...) structure(lapply(list(...), function(column) unname(as.list(column))), class = "columns")

# Each row is a named list of cells.
table_by_row <- function(rows) {
  columns <- lapply(setNames(nm = names(rows[[1]])), function(name) lapply(rows, `[[`, name))
  do.call(table_of, columns)
}

# A P from `draws` random draws, where the true one is known from `our_draws` others: 3.5 standard errors either way.
simulated_p <- function(p, draws, our_draws) {
  share <- max(p, 1 / our_draws)
  margin <- 3.5 * sqrt(share * (1 - share) * (1 / draws + 1 / our_draws))
  between(max(p - margin, 1 / (draws + 1)), p + margin + 1 / (draws + 1))
}

# For a figure from a randomised learner, of which `replicates` are R's with different seeds.
# It may lie four of their SDs from their mean, and `slack` further for a different implementation.
like <- function(replicates, slack) near(mean(replicates), 4 * sd(replicates) + slack)

is_blank <- function(cell) !is.list(cell) && is.na(cell)

cell_json <- function(cell) {
  if (inherits(cell, "range")) return(sprintf('{"low":%.8g,"high":%.8g}', cell$low, cell$high))
  if (inherits(cell, "printed")) return(sprintf("[%s]", paste(sapply(cell$numbers, cell_json), collapse = ",")))
  if (is.na(cell)) return("null")
  if (is.character(cell)) return(sprintf('"%s"', cell))
  sprintf("%.8g", as.numeric(cell))
}

# A column's lines of JSON: one for its cells, and one each for the limits and P values of its estimates.
column_json <- function(name, cells) {
  suffixes <- c(value = "", lower = ".lower", upper = ".upper", p = ".p")
  unlist(lapply(names(suffixes), function(part) {
    parts <- lapply(cells, function(cell) {
      if (inherits(cell, "estimate")) cell[[part]] else if (part == "value") cell else NA
    })
    if (all(vapply(parts, is_blank, TRUE))) return(NULL)
    sprintf('  "%s%s": [%s]', name, suffixes[[part]], paste(vapply(parts, cell_json, ""), collapse = ","))
  }))
}

run_json <- function(run) {
  lines <- Map(function(name, item) {
    if (!inherits(item, "columns")) return(column_json(name, list(item)))
    Map(column_json, paste0(name, "/", names(item)), item)
  }, names(run), run)
  paste(unlist(lines), collapse = ",\n")
}

write_answers <- function(answers, path) {
  runs <- vapply(answers, function(run) run_json(Filter(Negate(is.null), run)), "")
  writeLines(c("{", paste(sprintf(' "%s": {\n%s\n }', names(answers), runs), collapse = ",\n"), "}"), path)
}
