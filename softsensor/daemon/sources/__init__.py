"""Brings in lab results from outside."""
