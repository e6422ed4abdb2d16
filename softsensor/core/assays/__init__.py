"""From what the lab states to the assays that a model learns from."""
