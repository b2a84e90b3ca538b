# Arrays to and from Python: Rscript SCRIPT JOB FOLDER. See save_arrays in exchange.py.
job <- commandArgs(TRUE)[1]
setwd(commandArgs(TRUE)[2])

load_array <- function(name) {
  file <- file(name, "rb")
  on.exit(close(file))
  rows <- readBin(file, "double")
  values <- readBin(file, "double", file.size(name) / 8 - 1)
  if (length(values) > rows) dim(values) <- c(rows, length(values) / rows)
  values
}
save_array <- function(values, name) {
  writeBin(c(NROW(values), as.double(values)), paste0("out_", name))
}
