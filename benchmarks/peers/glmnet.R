# glmnet's side of the benchmarks.
suppressMessages(library(glmnet))
source(file.path(dirname(sub("--file=", "", grep("--file=", commandArgs(), value = TRUE))), "arrays.R"))

balanced <- function(y) as.vector(1 / (length(unique(y)) * table(y)[as.character(y)]))
peak_bytes <- function() {
  1024 * as.double(gsub("\\D", "", grep("VmHWM", readLines("/proc/self/status"), value = TRUE)))
}

X <- if (file.exists("X")) load_array("X") else new("dgCMatrix",
  x = load_array("X_x"), i = as.integer(load_array("X_i")), p = as.integer(load_array("X_p")),
  Dim = as.integer(load_array("X_dim"))
)
set.seed(1)

if (job == "path") {
  y <- load_array("y")
  run <- function() {
    fit <<- glmnet(X, y, "binomial", balanced(y), alpha = 0.5, lambda = load_array("lambdas"),
      standardize = FALSE)
  }
  save_array(seconds(run), "seconds")
  save_array(peak_bytes(), "peak")
  save_array(as.matrix(coef(fit)), "coefs")
}

if (job == "tuned") {
  # A column of inner fold numbers for each outer training set; 0 marks a sample outside it.
  y <- load_array("y")
  folds <- as.matrix(load_array("folds"))
  ratios <- load_array("ratios")
  run <- function() {
    for (k in seq_len(ncol(folds))) {
      train <- folds[, k] > 0
      X_train <- X[train, ]
      for (a in 1:3) {
        cv.glmnet(X_train, y[train], balanced(y[train]), family = "binomial",
          alpha = c(0.9, 0.5, 0.1)[a], nlambda = 15, lambda.min.ratio = ratios[a],
          foldid = folds[train, k], type.measure = "class")
      }
    }
  }
  save_array(seconds(run) / ncol(folds), "seconds")
  save_array(peak_bytes(), "peak")
}

if (job == "predict") {
  # A column of class numbers from 1 for each training set; 0 marks a sample outside it.
  labels <- as.matrix(load_array("labels"))
  predictions <- lapply(seq_len(ncol(labels)), function(k) {
    train <- labels[, k] > 0
    y <- labels[train, k]
    folds <- integer(length(y))
    folds[order(y, runif(length(y)))] <- seq_along(y) %% 5 + 1
    fit <- suppressWarnings(cv.glmnet(X[train, ], factor(y), balanced(y), alpha = 0.5,
      family = if (max(y) > 2) "multinomial" else "binomial", nlambda = 30, foldid = folds))
    sapply(c("lambda.min", "lambda.1se"), function(s) {
      as.double(predict(fit, X, s = s, type = "class"))
    })
  })
  save_array(sapply(predictions, function(both) both[, 1]), "min")
  save_array(sapply(predictions, function(both) both[, 2]), "1se")
}
