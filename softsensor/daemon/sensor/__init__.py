"""Drives one sensor's engine, and carries out what people ask of it."""
