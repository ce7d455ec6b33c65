"""How our time grows with zones, files, pixels, vertices and cores."""

import os
import re
import tempfile
from pathlib import Path

from contenders import engine, started
from data import BIG as BIG_SIDE
from data import CELL, NORTH, SCENE, WEST
from workloads import BIG, MEAN, NUMBERED, RED, Workload

CLASSES = f"RS_Calc('b1 % 3', RS_Resample({RED.replace('{dir}', '{{dir}}')}, {{n}}, 1000, false, 'NearestNeighbor'))"
DOTS = "(SELECT ST_Point(value * 0.618 % 1, value * 0.755 % 1) AS g FROM range({n}))"
# What grows, the query, and the smaller size.
SCALED = [
    (
        "a trend's rows",
        "SELECT RS_SummaryStats(RS_Calc_Aggr('regr_slope(b1, t)', RS_MakeEmptyRaster(1, 'F', 256, 256, 0, 0, 1), value), 'max') FROM range({n})",
        100,
    ),
    ("pixels of distances", f"SELECT RS_SummaryStats(RS_Distance({CLASSES}), 'max')", 1000),
    ("pixels of regions", f"SELECT RS_SummaryStats(RS_RegionSize({CLASSES}), 'max')", 1000),
    ("the nearest neighbours", f"SELECT count(*) FROM {DOTS} a JOIN {DOTS} b ON ST_KNN(a.g, b.g, 3)", 20_000),
]
UNITS = {"": 1, "K": 1e3, "M": 1e6, "B": 1e9}


def best_ms(load: Workload, folder: Path, runs: int, prefix: tuple[str, ...] = ()) -> float:
    with started([*prefix, *engine("sedonaj")]) as ours:
        return min(ours.sql(load.statements(dir=folder)).ms for _ in range(runs))


def query(sql: str, zones: str | None = None) -> Workload:
    return Workload(zones, sql, [], 0)


def square_mean(share: float) -> Workload:
    """The mean of a square that holds this share of the large raster."""
    side = BIG_SIDE * CELL * share**0.5
    east, south = WEST + BIG_SIDE * CELL, NORTH - BIG_SIDE * CELL
    corners = [(east, south), (east - side, south), (east - side, south + side), (east, south + side), (east, south)]
    ring = ",".join(f"{x} {y}" for x, y in corners)
    return query(f"SELECT RS_ZonalStats({BIG}, ST_GeomFromText('POLYGON(({ring}))'), 'mean')")


def times_decoded(folder: Path) -> float:
    """How often each block is decoded for zones in random order, with a cache a tenth of the raster."""
    size = SCENE * SCENE * 2
    setup, sql = query(MEAN.format(RED), "parcels").statements(dir=folder)
    with started(engine("sedonaj")) as ours:
        plan = ours.sql([f"SET sedona.raster.cache_max_bytes = {size // 10}", setup, f"EXPLAIN ANALYZE {sql}"]).value
    counts = re.findall(r"bytes_decoded=([\d.]+) ?([KMB]?)", plan)
    assert counts, plan
    return sum(float(number) * UNITS[unit] for number, unit in counts) / size


def cube_ratios(runs: int) -> list[tuple[str, float, float]]:
    """On cubes that we write ourselves: a point's series through more files and more steps."""
    grid = "RS_MakeEmptyRaster(1, 'F', 90, 60, 0, 60, 1, -1, 0, 0, 4326)"
    series = "SELECT sum(RS_Value(raster, ST_Point(9, 9, 4326))) FROM read_cube('{{dir}}/{}', 'v')"
    with tempfile.TemporaryDirectory() as tmp:
        with started(engine("sedonaj")) as ours:
            copy = f"COPY (SELECT value AS step, {grid} AS v FROM range({{}}, {{}})) TO '{tmp}/{{}}.nc'"
            ours.sql([copy.format(number, number + 1, f"files/{number:03}") for number in range(1000)])
            ours.sql([copy.format(0, steps, steps) for steps in (500, 5000)])
        files, steps = (
            [best_ms(query(series.format(name)), Path(tmp), runs) for name in names]
            for names in (("files/*.nc", "files/0*.nc"), ("5000.nc", "500.nc"))
        )
    return [("10 times a cube's files", files[0] / files[1], 11), ("10 times a cube's steps", steps[0] / steps[1], 11)]


def measure(folder: Path, runs: int) -> bool:
    def ratio(large: Workload, small: Workload) -> float:
        return best_ms(large, folder, runs) / best_ms(small, folder, runs)

    zones = [query(f"{MEAN.format(RED)} WHERE id < {count}", "parcels") for count in (50_000, 5_000)]
    means = f"SELECT sum(RS_SummaryStats({NUMBERED.format('{dir}')}, 'mean'))"
    files = [query(f"{means} FROM range({count})") for count in (120, 12)]
    coast, circle = (query(MEAN.format(RED), name) for name in ("coast", "circle"))
    limits = [
        ("10 times the zones", ratio(zones[0], zones[1]), 11),
        ("10 times the files", ratio(files[0], files[1]), 11),
        ("10 times the pixels", ratio(square_mean(0.5), square_mean(0.05)), 11),
        ("500,000 vertices for 500", ratio(coast, circle), 2),
        ("decodings of each block", times_decoded(folder), 1.2),
        *cube_ratios(runs),
        *(
            (f"10 times {what}", ratio(query(sql.format(n=10 * n)), query(sql.format(n=n))), 13)
            for what, sql, n in SCALED
        ),
    ]
    for name, found, most in limits:
        print(f"  {name:26} {found:5.2f}x (wanted at most {most:g})", flush=True)
    cores = [str(core) for core in sorted(os.sched_getaffinity(0))]
    one, two = (best_ms(square_mean(0.2), folder, runs, ("taskset", "-c", ",".join(cores[:n]))) for n in (1, 2))
    print(f"  {'two cores for one row':26} {one / two:5.2f}x (wanted at least 1.8)", flush=True)
    return all(found <= most for _, found, most in limits) and one / two >= 1.8
