"""Stored spans become diagnoses: `reviewer` claims traces, `examine` reads them in a worker, and `commit` keeps it."""
