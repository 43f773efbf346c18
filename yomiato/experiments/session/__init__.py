"""Reading sessions: list assignment, trial order, resuming and the journal, for any paradigm and player."""
