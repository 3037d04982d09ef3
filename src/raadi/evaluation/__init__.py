"""Retrieval measures and experiments. They run the same pipeline as a user's search."""
