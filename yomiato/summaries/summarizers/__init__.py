"""Extractive summarizers over one document model. The entry point is `registry.summarize`."""
