"""Grades: which product the plant makes, and the transitions from one to the next."""
