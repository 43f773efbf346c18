"""The display, keyboard and mouse of a PsychoPy window. Importing any module here imports PsychoPy."""
