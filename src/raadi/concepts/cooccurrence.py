"""A concept network learned from co-occurrence in an archive's passages, in any language."""

import numpy as np

from raadi.concepts.matrix import Matrix
from raadi.concepts.network import Network, Relation, key_of_stems
from raadi.store.arrays import Arrays

_MIN_COOCCURRENCES = 3  # passages
_MIN_LIFT = 3.0  # observed co-occurrences over those expected by chance
_MAX_LINKS = 8  # kept for each concept
_SUBSUMED = 0.8  # Sanderson and Croft (1999): x subsumes y if it is in this share of y's passages, and not the reverse
_BLOCK = 2000  # concepts at a time, which bounds memory


def learn(matrix: Matrix) -> Arrays:
    """A link's degree is the cosine of the two concepts' sets of passages."""
    incidence = matrix.counts.sign()
    passage_counts, by_concept = incidence.sum(axis=0), incidence.T.tocsr()
    links = []
    for first in range(0, len(passage_counts), _BLOCK):
        pairs = (by_concept[first : first + _BLOCK] @ incidence).tocoo()
        frequent = (pairs.data >= _MIN_COOCCURRENCES) & (pairs.row + first != pairs.col)
        sources, targets, together = pairs.row[frequent] + first, pairs.col[frequent], pairs.data[frequent]
        source_counts, target_counts = passage_counts[sources], passage_counts[targets]
        degrees = (together - 1) / np.sqrt(source_counts * target_counts)  # minus one: rare words co-occur by chance
        is_broader = (together >= _SUBSUMED * source_counts) & (target_counts >= 2 * source_counts)
        is_narrower = (together >= _SUBSUMED * target_counts) & (source_counts >= 2 * target_counts)
        relations = np.select([is_broader, is_narrower], [Relation.G, Relation.S], Relation.P)
        kept = np.flatnonzero(
            (together * incidence.shape[0] >= _MIN_LIFT * source_counts * target_counts) & (degrees > 0.1)
        )
        kept = kept[np.lexsort((targets[kept], -degrees[kept], sources[kept]))]
        kept = kept[np.arange(len(kept)) - sources[kept].searchsorted(sources[kept]) < _MAX_LINKS]
        links.append(np.column_stack([sources[kept], targets[kept], relations[kept], degrees[kept]]))
    keys = {key_of_stems([key]): [concept] for concept, key in enumerate(matrix.keys.tolist())}
    return Network.pack([[label] for label in matrix.labels], keys, np.concatenate(links))
