"""Random choices that have names, so that one can be made simpler while the others stay as they were."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TypeVar

import numpy as np

T = TypeVar("T")


@dataclass(frozen=True)
class Dice:
    """Each throw is a number from 0 to 1 that follows from the seed and its name. 0 gives the simplest outcome."""

    seed: str
    batch_seed: str
    loaded: Mapping[str, float]
    thrown: dict[str, float] = field(default_factory=dict)
    prefix: str = ""

    def part(self, name: str) -> "Dice":
        return replace(self, prefix=f"{self.prefix}{name}.")

    def shared(self, name: str) -> "Dice":
        """Dice that fall alike for all jobs of a batch, which so share their files and transformations."""
        return replace(self, seed=self.batch_seed, prefix=f"batch {name}.")

    def unit(self, name: str) -> float:
        key = self.prefix + name
        self.thrown[key] = self.loaded.get(key, self._hash(name) / 2**48)
        return self.thrown[key]

    def chance(self, name: str, probability: float) -> bool:
        return self.unit(name) > 1 - probability

    def integer(self, name: str, least: int, most: int) -> int:
        return least + int(self.unit(name) * (most - least + 1))

    def real(self, name: str, simplest: float, other: float) -> float:
        return simplest + self.unit(name) * (other - simplest)

    def magnitude(self, name: str, simplest: float, other: float) -> float:
        return simplest * (other / simplest) ** self.unit(name)

    def pick(self, name: str, options: Sequence[T]) -> T:
        return options[self.integer(name, 0, len(options) - 1)]

    def bulk_seed(self, name: str) -> int:
        """For many numbers at once, which are not made simpler."""
        return self._hash(name)

    def bulk(self, name: str) -> np.random.Generator:
        return np.random.default_rng(self.bulk_seed(name))

    def _hash(self, name: str) -> int:
        return int.from_bytes(hashlib.blake2b(f"{self.seed} {self.prefix}{name}".encode(), digest_size=6).digest())
