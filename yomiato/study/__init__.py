"""A study: its directory, settings, session records and paradigms."""
