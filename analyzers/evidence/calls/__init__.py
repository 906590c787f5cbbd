"""What each call was given, what it may have done, and whether it failed."""
