"""Symbolic regression on the GEP core."""
