"""The passages that a search may return and, with a speaker filter, the turns whose words may match."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from raadi.store.shard import Shard
from raadi.store.snapshot import Snapshot


@dataclass(frozen=True, slots=True)
class Scope:
    passages: np.ndarray
    turns: Mapping[Shard, np.ndarray] = field(default_factory=dict)  # empty if all may

    def within(self, passages: np.ndarray) -> Scope:
        return Scope(self.passages & passages, self.turns)

    def said_in(self, turns: Mapping[Shard, np.ndarray]) -> Scope:
        """`turns` has each of a snapshot's shards, in order."""
        both = {shard: own & self.turns.get(shard, True) for shard, own in turns.items()}
        having = [np.logical_or.reduceat(own, shard.passage_turns[:-1]) for shard, own in both.items()]
        return Scope(self.passages & np.concatenate(having), both) if having else self

    def owns(self, shard: Shard, tokens: np.ndarray) -> np.ndarray:
        return self.turns[shard][shard.turns_of(tokens)] if self.turns else np.ones(len(tokens), bool)

    def own_turns(self, shard: Shard, passage: int) -> list[bool]:
        first, end = shard.passage_turns.data[passage : passage + 2]
        return self.turns[shard][first:end].tolist() if self.turns else [True] * (end - first)

    def shares(self, snapshot: Snapshot) -> np.ndarray:
        """Of each passage's tokens, those that may match."""
        shares = np.ones(snapshot.size, np.float32)
        for shard, part in zip(snapshot.shards, snapshot.parts, strict=True) if self.turns else ():
            own = np.add.reduceat(self.turns[shard] * np.diff(shard.turn_bounds), shard.passage_turns[:-1])
            shares[part] = own / np.diff(shard.token_bounds)
        return shares
