"""The window and the edit session of `yomiato review`."""
