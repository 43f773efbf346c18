"""Covariates of units: document columns, word frequency and user-supplied tables."""
