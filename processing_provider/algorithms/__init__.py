"""One thin file for each algorithm."""
