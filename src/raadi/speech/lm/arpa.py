"""The ARPA text format, which KenLM, SRILM and Kaldi share."""

import re
from collections.abc import Iterator

import numpy as np

from raadi.errors import UnreadableError
from raadi.speech.lm.ngrams import END, START, UNKNOWN, Level, NGrams
from raadi.store.postings import rows_of

_MISSING_SCORE = -7.0  # for <s>, </s> and <unk>, if the file lacks them


def write(model: NGrams) -> str:
    levels, words = list(model.levels()), list(model.vocabulary)
    lines = ["\\data\\", *(f"ngram {n}={len(level.tokens)}" for n, level in enumerate(levels, 1))]
    texts = [""]
    for n, (parents, tokens, scores, backoffs) in enumerate(levels, 1):
        pairs = zip(parents.tolist(), tokens.tolist(), strict=True)
        texts = [f"{texts[parent]} {words[token]}" for parent, token in pairs]
        lines += ["", f"\\{n}-grams:"]
        for text, score, backoff in zip(texts, scores.tolist(), backoffs.tolist(), strict=True):
            lines.append(f"{score:.5f}\t{text[1:]}\t{backoff:.5f}" if backoff else f"{score:.5f}\t{text[1:]}")
    return "\n".join([*lines, "", "\\end\\", ""])


def read(text: str) -> NGrams:
    vocabulary: dict[str, int] = {}
    levels: list[Level] = []
    keys: list[np.ndarray] = []
    for n, entries in enumerate(_sections(text), 1):
        if n == 1:
            unigrams = {fields[1] for _, fields in entries if len(fields) > 1}
            entries += [(0, [str(_MISSING_SCORE), token]) for token in (START, END, UNKNOWN) if token not in unigrams]
        ngrams, weights = [], []
        for line, fields in entries:
            try:
                weights.append((float(fields[0]), float(fields[n + 1]) if len(fields) > n + 1 else 0.0))
                if n == 1:
                    vocabulary.setdefault(fields[1], len(vocabulary))
                ngrams.append([vocabulary[fields[at]] for at in range(1, n + 1)])
            except IndexError, KeyError, ValueError:
                raise UnreadableError(f"line {line} is not a score and {n} known words") from None
        tokens = np.array(ngrams, np.int64).reshape(-1, n)
        parents = np.zeros(len(tokens), np.int64)
        for at, lower_keys in enumerate(keys):
            parents = rows_of(lower_keys, parents * len(vocabulary) + tokens[:, at])
        # Other tools' pruning can leave an n-gram without its context. It is unreachable, so it is dropped.
        level_keys, kept = np.unique(parents * len(vocabulary) + tokens[:, -1], return_index=True)
        keys.append(level_keys[level_keys >= 0])
        kept = kept[level_keys >= 0]
        levels.append(Level(parents[kept], tokens[kept, -1], *np.array(weights).reshape(-1, 2)[kept].T))
    return NGrams.of(list(vocabulary), levels)


def _sections(text: str) -> Iterator[list[tuple[int, list[str]]]]:
    """For each order, its entries as (line number, fields)."""
    entries: list[tuple[int, list[str]]] | None = None
    order = 0
    for number, line in enumerate(text.split("\n"), 1):
        if heading := line[:1] == "\\" and re.fullmatch(r"\\(?:(\d+)-grams:|end\\)\s*", line):
            if entries is not None:
                yield entries
                if not heading[1]:
                    return
            entries, order = [], order + 1
            if heading[1] != str(order):
                raise UnreadableError(f"line {number} should begin the {order}-grams")
        elif entries is not None and (fields := line.split()):
            entries.append((number, fields))
    raise UnreadableError("it is not an ARPA file, or it is cut short before \\end\\")
