"""`records.db`: assays, models, plant events, state, the audit log and tokens."""
