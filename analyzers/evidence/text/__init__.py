"""Reading text, with no knowledge of a run: English, numbers, dates and other values."""
