"""Fits trained hyperparameters to the assays as they stand, and predicts."""
