"""The embedded store: precious records in one SQLite file, and the many samples in another."""
