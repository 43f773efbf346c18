"""EDF, the binary format of EyeLink recordings."""
