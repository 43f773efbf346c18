"""ASC, the text format of EyeLink recordings."""
