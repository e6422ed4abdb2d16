"""Finds the hyperparameters from the assays, and judges whether they may serve."""
