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

# The best of as many runs as fit in a second, and of two at least unless the first is long.
seconds <- function(run) {
  times <- c()
  while (sum(times) < 1 || (length(times) < 2 && sum(times) < 10)) {
    start <- Sys.time()
    run()
    times <- c(times, as.double(Sys.time() - start, units = "secs"))
  }
  min(times)
}
