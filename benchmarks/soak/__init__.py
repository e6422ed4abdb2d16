"""Fault trials of the real daemon, on loopback and simulated data. Each returns its figures and its misses."""
