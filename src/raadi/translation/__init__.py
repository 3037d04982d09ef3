"""Translation tables and distilled sentence vectors, by which a question reaches passages in another language."""
