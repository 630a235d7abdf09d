"""Studies: methods compared on the same folds, budget and seeds."""
