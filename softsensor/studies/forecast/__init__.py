"""Forecasts one series from its own past."""
