"""Counterbalancing, trial order, and the validation of a design."""
