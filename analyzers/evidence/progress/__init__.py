"""Which calls brought something new. Start at `tracker`."""
