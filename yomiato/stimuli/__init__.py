"""Texts and their layers, item sheets, segmentation, layout, builds and covariates."""
