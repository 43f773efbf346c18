"""Simulated readers, their player and devices, and simulated studies."""
