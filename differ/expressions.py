"""Random band maths, as SQL and as NumPy computes it. Every operation rounds as IEEE 754 says, so both are exact."""

from collections.abc import Callable

import numpy as np

from differ.checks import Array
from differ.dice import Dice

Term = tuple[str, Array]


def _case(a: Array, b: Array, c: Array) -> Array:
    return np.where(np.isnan(a + b), np.nan, np.where(a > b, c, 1))


FORMS: list[tuple[str, Callable[..., Array]]] = [
    ("({} + {})", np.add),
    ("({} - {})", np.subtract),
    ("({} * {})", np.multiply),
    ("({} / (abs({}) + 1))", lambda a, b: a / (np.abs(b) + 1)),
    ("({} * (5 / 8))", lambda a: a * 0.625),
    ("sqrt(abs({}))", lambda a: np.sqrt(np.abs(a))),
    ("floor({} / 4)", lambda a: np.floor(a / 4)),
    ("ceil({} / 3)", lambda a: np.ceil(a / 3)),
    ("least({}, {})", np.minimum),
    ("greatest({}, {})", np.maximum),
    ("CASE WHEN {} > {} THEN {} ELSE 1 END", _case),
    ("CASE WHEN {} BETWEEN 1 AND 70 THEN {} END", lambda a, b: np.where((a >= 1) & (a <= 70), b, np.nan)),
]


def any_expression(dice: Dice, bands: Array) -> Term:
    # Either every mention of a band asks about its gaps, or none does.
    filled = [dice.chance(f"fill {index}", 0.15) for index in range(len(bands))]

    def term(dice: Dice, depth: int, first: bool) -> Term:
        if depth and dice.chance("compound", 0.8):
            sql, compute = dice.pick("form", FORMS)
            parts = [term(dice.part(str(index)), depth - 1, index == 0) for index in range(sql.count("{}"))]
            return sql.format(*(text for text, _ in parts)), compute(*(values for _, values in parts))
        if not first and dice.chance("constant", 0.4):
            number = dice.pick("number", [2, 0, 50, 0.5, -3])
            return f"({number})", np.full(bands.shape[1:], float(number))
        index = dice.integer("band", 0, len(bands) - 1)
        if filled[index]:
            return f"coalesce(b{index + 1}, 9)", np.where(np.isnan(bands[index]), 9, bands[index])
        return f"b{index + 1}", bands[index]

    sql, values = term(dice.part("term"), dice.integer("depth", 1, 2), True)
    if dice.chance("ratio", 0.2):
        divisor, by = term(dice.part("divisor"), 1, True)
        sql, values = f"{sql} / {divisor}", values / by
    return sql, np.where(np.isfinite(values), values, np.nan)
