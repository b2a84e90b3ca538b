# The peers for survival and numbers. X is samples x genes; y is a number, or a time and an event.
suppressMessages({library(glmnet); library(survival); library(limma)})
source(file.path(dirname(sub("--file=", "", grep("--file=", commandArgs(), value = TRUE))), "arrays.R"))

X <- load_array("X")
y <- as.matrix(load_array("y"))
optional <- function(name) if (file.exists(name)) as.matrix(load_array(name))
is_survival <- ncol(y) %% 2 == 0 && file.exists("survival")
family <- if (is_survival) "cox" else "gaussian"
# Outcome k of several, which stand side by side. glmnet refuses a time of 0.
outcome <- function(k = 1) if (is_survival) Surv(y[, 2 * k - 1] + 1e-6, y[, 2 * k]) else y[, k]
n_outcomes <- ncol(y) / (1 + is_survival)
set.seed(1)

if (job == "predict") {
  # Each column of `train` marks a training set. There is one outcome for all, or one for each.
  train <- optional("train") > 0
  for (name in c("lasso", "ridge")) {
    save_array(sapply(seq_len(ncol(train)), function(k) {
      own <- train[, k]
      fit <- suppressWarnings(cv.glmnet(X[own, ], outcome(min(k, n_outcomes))[own], family = family,
        alpha = as.double(name == "lasso"), nfolds = 5, nlambda = 50))
      predict(fit, X, s = "lambda.min")
    }), name)
  }
}

# Genes x (p-value, effect). Counts go through voom, or become log counts per million.
test_genes <- function(X, y, covariates, sets) {
  reads <- if (file.exists("counts")) edgeR::calcNormFactors(edgeR::DGEList(t(X)))
  if (is_survival) {
    control <- coxph.control()
    return(t(apply(scale(if (is.null(reads)) X else t(edgeR::cpm(reads, log = TRUE))), 2, function(x) {
      fit <- suppressWarnings(coxph.fit(cbind(x, covariates), y, sets, NULL, NULL, control, NULL,
        "efron", NULL, resid = FALSE))
      c(2 * pnorm(-abs(fit$coefficients[1]) / sqrt(fit$var[1, 1])), fit$coefficients[1])
    })))
  }
  design <- cbind(if (is.null(sets)) model.matrix(~y) else model.matrix(~ y + factor(sets)), covariates)
  fit <- eBayes(lmFit(if (is.null(reads)) t(X) else voom(reads, design), design), trend = is.null(reads))
  cbind(fit$p.value[, 2], fit$coefficients[, 2])
}

if (job == "test") {
  # Several studies may stand one below the other, numbered by `study`. A column for each test.
  covariates <- optional("covariates")
  sets <- if (file.exists("strata")) as.integer(load_array("strata"))
  studies <- split(seq_len(nrow(X)), if (file.exists("study")) load_array("study") else 1)
  found <- unlist(recursive = FALSE, lapply(studies, function(rows) {
    lapply(seq_len(n_outcomes), function(k) {
      test_genes(X[rows, ], outcome(k)[rows], covariates[rows, , drop = FALSE], sets[rows])
    })
  }))
  save_array(sapply(found, function(table) table[, 1]), "p")
  save_array(sapply(found, function(table) table[, 2]), "effect")
}

if (job == "speed") {
  y <- outcome()
  save_array(seconds(function() cv.glmnet(X, y, family = family, alpha = 0.5, nfolds = 5)), "tuned")
  if (is_survival) {
    lambdas <- load_array("lambdas")
    save_array(seconds(function() glmnet(X, y, "cox", lambda = lambdas, standardize = FALSE)), "path")
    some <- seq_len(min(ncol(X), 500))
    save_array(seconds(function() for (gene in some) coxph(y ~ X[, gene])) * ncol(X) / length(some), "test")
  }
}
