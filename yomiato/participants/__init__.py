"""The roster, and the questionnaire and tests that profile a participant."""
