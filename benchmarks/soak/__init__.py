"""Fault trials of the real daemon, on loopback and simulated data.

Each trial returns its figures as a text, and its verdicts as a dict from a target to whether it was met.
"""
