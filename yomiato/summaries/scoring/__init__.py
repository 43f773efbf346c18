"""Similarity scores between texts, and the analyses that use them."""
