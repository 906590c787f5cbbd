"""What became of each failed call. Start at `fates`."""
