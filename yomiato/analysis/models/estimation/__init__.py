"""Numerical estimation of linear and logistic mixed models."""
