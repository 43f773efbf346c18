"""Simulated implementations of the hardware protocols."""
