"""The usual ways to search text: bm25s, and that joined with sentence-transformers by reciprocal rank fusion."""

import bm25s
import numpy as np
import Stemmer

from raadi.readers.corpus import records


class Bm25:
    def __init__(self, corpus, english=True, backend="numpy"):
        self.ids, self.texts = zip(*((name, f"{title} {text}") for name, title, text in records(corpus)), strict=True)
        self.tokenizer = bm25s.tokenization.Tokenizer(
            stopwords="en" if english else None, stemmer=Stemmer.Stemmer("english") if english else None
        )
        self.index = bm25s.BM25(backend=backend)
        self.index.index(
            self.tokenizer.tokenize(list(self.texts), return_as="tuple", show_progress=False), show_progress=False
        )

    def best(self, queries, k, threads=0):
        tokens = self.tokenizer.tokenize(queries, update_vocab=False, show_progress=False)
        return self.index.retrieve(tokens, k=min(k, len(self.ids)), show_progress=False, n_threads=threads)[0]

    def rank(self, queries, k):
        return [[self.ids[number] for number in row] for row in self.best(queries, k)]


class Hybrid(Bm25):
    def __init__(self, corpus, model, cache=None):
        super().__init__(corpus)
        self.model, file = model, cache and cache / f"peer-{corpus.parent.name}.npy"
        is_cached = file and file.exists()
        self.vectors = np.load(file) if is_cached else model.encode(list(self.texts), normalize_embeddings=True)
        if file:
            np.save(file, self.vectors)

    def best(self, queries, k, threads=0):
        depth, rows = max(k, 100), []
        near = self.model.encode(queries, normalize_embeddings=True) @ self.vectors.T
        for by_word, cosines in zip(super().best(queries, depth), near, strict=True):
            fused = np.zeros(len(self.ids))
            for ranked in (by_word, np.argsort(-cosines)[:depth]):
                fused[ranked] += 1 / (61 + np.arange(len(ranked)))
            rows.append(np.argsort(-fused, kind="stable")[:k])
        return rows


class Reranked:
    def __init__(self, first_stage, depth):
        from sentence_transformers import CrossEncoder

        self.first_stage, self.depth = first_stage, depth
        self.model = CrossEncoder("cross-encoder/ms-marco-MiniLM-L6-v2", device="cpu", max_length=384)

    def rank(self, queries, k):
        ranked = []
        for query, row in zip(queries, self.first_stage.best(queries, self.depth), strict=True):
            logits = self.model.predict([(query, self.first_stage.texts[number]) for number in row])
            ranked.append([self.first_stage.ids[number] for number in row[np.argsort(-logits)][:k]])
        return ranked


def minilm():
    from sentence_transformers import SentenceTransformer

    return SentenceTransformer("sentence-transformers/all-MiniLM-L6-v2", device="cpu")
