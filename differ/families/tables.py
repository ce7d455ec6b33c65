"""Rows of awkward text and numbers, and geometry, come back from the files that `COPY` writes."""

import csv

import numpy as np
import shapely

from differ.checks import assume, expect_between, expect_close, expect_equal
from differ.dice import Dice
from differ.grids import any_grid
from differ.job import Job, quoted
from differ.systems import DEGREES, move
from differ.zones import any_zone

PIECES = ["a", "é", " ", ",", ";", "\t", '"', "'", "#", "=", "+", "-", "@", "|", "\\", "\n", "1", ".", "漢", "NULL"]
FORMULA_STARTS = ("=", "+", "@")


def run(job: Job) -> None:
    job.dice.pick("content", [_rows, _rows, _geometry])(job)


def _text(dice: Dice) -> str | None:
    if dice.chance("null", 0.15):
        return None
    # The letter keeps a column from being taken for numbers.
    return "".join(dice.pick(f"piece {index}", PIECES) for index in range(dice.integer("pieces", 0, 4))) + "x"


def _literal(value: str | float | None, sql_type: str) -> str:
    if isinstance(value, str):
        return " || chr(10) || ".join(quoted(line) for line in value.split("\n"))
    return f"CAST({'NULL' if value is None else quoted(value)} AS {sql_type})"


def _rows(job: Job) -> None:
    dice = job.dice
    types = [dice.pick(f"type {index}", ["TEXT", "TEXT", "DOUBLE"]) for index in range(dice.integer("columns", 1, 3))]
    numbers = [0.5, None, -1e-300, 1 / 3, -12345678.125, 1e22]
    rows = [
        [
            _text(dice.part(f"{row} {column}")) if sql_type == "TEXT" else dice.pick(f"{row} {column}", numbers)
            for column, sql_type in enumerate(types)
        ]
        for row in range(dice.integer("rows", 1, 5))
    ]
    assume(all(any(value is not None for value in column) for column in zip(*rows, strict=True)))
    table = ", ".join(f"({', '.join(map(_literal, row, types))})" for row in rows)
    names = ", ".join("abc"[: len(types)])
    path = job.folder.new(dice.pick("format", [".csv", ".csv", ".csv", ".json", ".parquet"]))
    job.rows(f"COPY (SELECT * FROM (VALUES {table}) t({names})) TO {quoted(path)}")
    expect_equal("rows", sorted(job.rows(f"SELECT {names} FROM {quoted(path)}"), key=repr), sorted(rows, key=repr))
    if path.suffix == ".csv":
        with path.open(encoding="utf-8", newline="") as file:
            _, *written = csv.reader(file)
        expect_equal("rows in Python", len(written), len(rows))
        expect_equal("formulas", [cell for row in written for cell in row if cell.startswith(FORMULA_STARTS)], [])


def _geometry(job: Job) -> None:
    grid = any_grid(job.dice.shared("grid"))
    zone = any_zone(job.dice.part("zone"), grid)
    path = quoted(job.folder.new(suffix := job.dice.pick("format", [".parquet", ".geojson", ".gpkg"])))
    if suffix == ".geojson":
        vertices = move(zone.system, DEGREES, *shapely.get_coordinates(zone.shape).T)
        assume(zone.is_valid and np.isfinite(vertices).all() and not grid.wide)
    job.rows(f"COPY (SELECT {zone.sql} AS geometry) TO {path}")
    ours = shapely.from_wkt(job.value(f"ST_AsText(geometry) FROM read_vector({path})"))
    if suffix != ".geojson":
        expect_close("vertices", shapely.get_coordinates(ours), shapely.get_coordinates(shapely.from_wkt(zone.text)))
        return
    expect_between("longitudes", ours.bounds[::2], -180, 180)
    inner = shapely.maximum_inscribed_circle(zone.shape)
    if inner.length > 0.03 * zone.shape.length:
        longitude, latitude = move(zone.system, DEGREES, *inner.coords[0])
        inside = shapely.intersects_xy(ours, (longitude + 180) % 360 - 180, latitude)
        expect_equal("holding the zone's middle", bool(inside), True)
