"""One module for each question type: its messages, journal fields and steps."""
