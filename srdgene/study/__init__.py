"""From `obs` and the options to classes, donors and covariates, and so to a `Study`."""
