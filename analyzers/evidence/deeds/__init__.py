"""What a reply says was done, and whether a call stands behind it. Start at `backing`."""
