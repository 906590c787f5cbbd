"""Message builders: pure functions of data."""
