"""Where each value came from. Start at `specifics` for replies, and `guesses` for arguments."""
