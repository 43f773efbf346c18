"""Tests and estimates that follow from a fit: marginal means, comparisons, F tests and equivalence."""
