"""The tasks that profile a participant: a questionnaire, three tests, and writing."""
