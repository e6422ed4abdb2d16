"""Finds the few inputs, among many, that predict a target."""
