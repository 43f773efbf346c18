"""The questionnaire and the three tests: their item files, marking and scores."""
