"""How a job ends, and comparisons of numbers."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]

# Of the largest number involved: what another order of floating-point operations may change.
ROUNDING = 1e-9


class Difference(Exception):
    """sedonaj's answer is not the right one. A job is shrunk for as long as its `subject` stays the same."""

    def __init__(self, subject: str, detail: str) -> None:
        super().__init__(f"{subject}: {detail}")
        self.subject = subject


class Unfit(Exception):
    """The dice gave a job that has no defined answer. It is not counted."""


def assume(condition: object) -> None:
    if not condition:
        raise Unfit


def expect_equal(subject: str, ours: object, right: object) -> None:
    if ours != right:
        raise Difference(subject, f"{ours!r:.300}, not {right!r:.300}")


def expect_none(subject: str, wrong: Array | np.bool, **shown: Any) -> None:
    """Names the first index at which `wrong` holds, with the values of `shown` there."""
    if np.any(wrong):
        index = tuple(int(i) for i in np.argwhere(wrong)[0])
        values = "".join(f", {name} {np.broadcast_to(array, np.shape(wrong))[index]}" for name, array in shown.items())
        raise Difference(subject, f"{np.sum(wrong)} of {np.size(wrong)} wrong; at {list(index)}{values}")


def expect_close(subject: str, ours: Any, right: Any, tolerance: Any = 0.0) -> None:
    """NULL and NaN are alike, and equal only each other."""
    ours, right = np.array(ours, float), np.array(right, float)
    expect_equal(f"shape of {subject}", ours.shape, right.shape)
    expect_none(subject, ~is_close(ours, right, tolerance), ours=ours, right=right)


def expect_between(subject: str, ours: Any, least: Any, most: Any) -> None:
    ours = np.array(ours, float)
    expect_none(subject, ~((ours >= least) & (ours <= most)), ours=ours, least=least, most=most)


def is_close(ours: Array, right: Array, tolerance: Any) -> Array:
    return (ours == right) | (np.abs(ours - right) <= tolerance) | (np.isnan(ours) & np.isnan(right))


def rounding(values: Array) -> float:
    return ROUNDING * float(np.nanmax(np.abs(values), initial=0))
