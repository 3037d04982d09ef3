"""Semantic matching: a query's UNL graph, the fuzzy concept network, LSA and sentence embeddings."""
