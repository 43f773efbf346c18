"""The adapter for EyeLink trackers."""
