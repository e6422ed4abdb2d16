"""Solves the LSSVMs of the blend on the assays. Training and serving both build on it."""
