"""A back-off n-gram model, as a trie in flat arrays. Scores are logarithms to base 10, as in ARPA files."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from typing import NamedTuple, Self

import numpy as np

from raadi.store.arrays import Arrays, Strings

START, END, UNKNOWN = "<s>", "</s>", "<unk>"
JOIN = "+"  # marks a root that continues a word

State = tuple[int, ...]  # the rows of the context's last token, last two tokens and so on, as far as the model has them


class Level(NamedTuple):
    """The n-grams of one order, sorted. Each is a row of the level below (its parent) plus one token."""

    parents: np.ndarray
    tokens: np.ndarray
    scores: np.ndarray
    backoffs: np.ndarray


class NGrams:
    def __init__(self, arrays: Arrays) -> None:
        self.arrays, words = arrays, Strings(arrays, "vocabulary")
        self.vocabulary = {words[number]: number for number in range(len(words))}
        self.order = sum(name.startswith("scores") for name in arrays)
        self.is_open = any(token.startswith(JOIN) for token in self.vocabulary)  # open vocabulary: roots spell any word
        self._tokens, self._bounds = (
            [arrays[f"{name}{n}"].data for n in range(1, self.order)] for name in ("tokens", "bounds")
        )
        self._scores, self._backoffs = (
            [arrays[f"{name}{n}"].astype(np.float32, copy=False).data for n in range(count)]
            for name, count in (("scores", self.order), ("backoffs", self.order - 1))
        )
        self.start: State = (self.vocabulary[START],)[: self.order - 1]

    @classmethod
    def of(cls, vocabulary: Sequence[str], levels: Sequence[Level]) -> Self:
        arrays = Strings.pack("vocabulary", vocabulary)
        for n, level in enumerate(levels):
            arrays[f"scores{n}"] = level.scores.astype(np.float32)
            if n:
                arrays[f"tokens{n}"] = level.tokens.astype(np.min_scalar_type(len(vocabulary)))
                bounds = level.parents.searchsorted(np.arange(len(levels[n - 1].tokens) + 1))
                arrays[f"bounds{n}"] = bounds.astype(np.int32)
                arrays[f"backoffs{n - 1}"] = levels[n - 1].backoffs.astype(np.float32)
        return cls(arrays)

    def __contains__(self, token: str) -> bool:
        return token in self.vocabulary

    def score(self, state: State, token: str) -> tuple[float, State]:
        """log10 P(token | state), and the state after the token."""
        token_id = self.vocabulary.get(token)
        if token_id is None:
            token_id = self.vocabulary[UNKNOWN]
        score, rows = self._scores[0][token_id], [token_id]
        for n, context in enumerate(state):
            bounds, tokens = self._bounds[n], self._tokens[n]
            end = bounds[context + 1]
            row = bisect_left(tokens, token_id, bounds[context], end)
            if row < end and tokens[row] == token_id:
                score = self._scores[n + 1][row]
                if len(rows) == n + 1:
                    rows.append(row)
            else:
                score += self._backoffs[n][context]
        return score, tuple(rows[: self.order - 1])

    def levels(self) -> Iterator[Level]:
        for n in range(self.order):
            scores = self.arrays[f"scores{n}"]
            children = np.diff(self.arrays[f"bounds{n}"]) if n else [len(scores)]
            tokens = self.arrays.get(f"tokens{n}", np.arange(len(scores)))
            backoffs = self.arrays.get(f"backoffs{n}", np.zeros(len(scores)))
            yield Level(np.repeat(np.arange(len(children)), children), tokens, scores, backoffs)
