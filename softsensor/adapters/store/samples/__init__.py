"""`samples.db`: readings and predictions, packed into blocks."""
