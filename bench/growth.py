"""A sweep for cliffs: each family of functions on inputs of which one thing at a time is scaled by ten."""

import os
import re
import statistics
import tempfile
from collections.abc import Iterator
from pathlib import Path

import growth_inputs as inputs
from contenders import MOST_MIB, engine, fastest, started
from data import CELL, NORTH, WEST
from workloads import MEAN, RED, Workload

# Ten times, and some for sorting, for the processor's caches and for noise.
MOST_GROWTH = 15
# Less than this is mostly planning and noise.
LEAST_MS = 20
MOST_READS = 1.5
UNITS = {"": 1, "K": 1e3, "M": 1e6, "B": 1e9}

DISC = "ST_Buffer(ST_Centroid(RS_ConvexHull(r)), RS_Height(r) * abs(RS_ScaleY(r)) / 3)"
MEAN_OF = "SELECT sum(RS_SummaryStats({}, 'mean')) FROM t"
OF_ANY_RASTER = {
    "summary": MEAN_OF.format("r"),
    "zonal": f"SELECT sum(RS_ZonalStats(r, {DISC}, 'median')) FROM t",
    "sampling": "SELECT sum(RS_Value(r, ST_Centroid(RS_ConvexHull(r)))) FROM t",
    "maths": MEAN_OF.format("r * 2"),
}
OF_ONE_RASTER = {
    "coverage": "SELECT RS_CoverageStats(r, RS_ConvexHull(r))['mean'] FROM t",
    "quantiles": "SELECT RS_Quantiles(RS_Calc('sqrt(b1)', r), [0.5]) FROM t",
    "terrain": MEAN_OF.format("RS_Slope(r)"),
    "warp": MEAN_OF.format("RS_Transform(r, 'EPSG:3857', 'Bilinear')"),
    "distance": MEAN_OF.format("RS_Distance(r > 900)"),
    "regions": MEAN_OF.format("RS_RegionSize(r > 700)"),
    "writing": "SELECT RS_Write(r, '{tmp}/out.tif', 'overwrite=true;compression=zstd') FROM t",
}
NUMBERED = "(SELECT r, row_number() OVER () AS n FROM t)"
MEAN_OF_ALL = "SELECT sum(RS_SummaryStats(m, 'mean')) FROM (SELECT {})"
OF_MANY_RASTERS = {
    "trend": f"SELECT RS_SummaryStats(RS_Calc_Aggr('regr_slope(b1, t)', r, n), 'max') FROM {NUMBERED}",
    "median": MEAN_OF_ALL.format("RS_Reduce_Aggr(r, 'median') AS m FROM t"),
    "groups": MEAN_OF_ALL.format(f"avg(r) AS m FROM {NUMBERED} GROUP BY floor(n / 2)"),
    "months": MEAN_OF_ALL.format(f"avg(r) AS m FROM {NUMBERED} GROUP BY n % 12"),
    "smoothed": MEAN_OF_ALL.format("RS_Focal(avg(r), 'mean', 3) AS m FROM t"),
    "stations": "SELECT sum(RS_Value(r - m, 1 + value % 30, 1 + value % 17, 1)) FROM range(50), t, (SELECT avg(r) AS m FROM t)",
    # The planner takes the numbers for many, and so holds the rasters.
    "held": "SELECT sum(RS_Value(r, 1 + value % 30, 1, 1)) FROM t, (SELECT value FROM range(100000) WHERE value < 50)",
    "rolling": MEAN_OF_ALL.format(f"avg(r) OVER (ORDER BY n ROWS 2 PRECEDING) AS m FROM {NUMBERED}"),
    "change": MEAN_OF_ALL.format(f"r - lag(r) OVER (ORDER BY n) AS m FROM {NUMBERED}"),
    "anomaly": MEAN_OF.format("r - m") + ", (SELECT avg(r) AS m FROM t)",
}
SCENE = "RS_FromPath('{tmp}/tiled1.tif')"
DOTS = f"(SELECT ST_Point({WEST} + value * 0.618 % 1 * {1200 * CELL}, {NORTH} - value * 0.755 % 1 * {1200 * CELL}, 32633) AS p FROM range(5000))"
OF_GEOMETRY = {
    "zonal": f"SELECT sum(RS_ZonalStats({SCENE}, g, 'mean')) FROM t",
    "coverage": f"SELECT sum(RS_CoverageStats({SCENE}, g)['mean']) FROM t",
    "clip": MEAN_OF.format(f"RS_Clip({SCENE}, 1, g)"),
    "join": f"SELECT count(*) FROM t JOIN {DOTS} ON ST_Contains(g, ST_Buffer(p, 30))",
    "within": f"SELECT count(*) FROM t JOIN {DOTS} ON ST_DWithin(g, p, 50)",
    "nearest": f"SELECT count(*) FROM {DOTS} JOIN t ON ST_KNN(p, g, 1)",
    "validity": "SELECT count(*) FROM t WHERE ST_IsValid(g)",
    "buffer": "SELECT sum(ST_Area(ST_Buffer(g, 100))) FROM t",
    "overlay": "SELECT sum(ST_Area(ST_Intersection(g, ST_Translate(g, 20, 20)))) FROM t",
    "transform": "SELECT sum(ST_AreaSpheroid(ST_Transform(g, 4326))) FROM t",
}
# These pass over their input more than once by design.
PASSES = {"distance": 2, "regions": 2}


def cases() -> Iterator[tuple[str, inputs.Scaled, str, str]]:
    for scaled, families in [
        (inputs.ONE_RASTER, OF_ANY_RASTER | OF_ONE_RASTER),
        (inputs.MANY_RASTERS, OF_ANY_RASTER | OF_MANY_RASTERS),
        (inputs.GEOMETRIES, OF_GEOMETRY),
    ]:
        yield from ((what, make, *family) for what, make in scaled.items() for family in families.items())


def counted(counter: str, plan: str) -> float:
    return sum(float(number) * UNITS[unit] for number, unit in re.findall(counter + r"=([\d.]+) ?([KMB]?)", plan))


def sweep(folder: Path, runs: int) -> bool:
    inputs.pixels(folder, 1)
    passed = True
    for what, make, family, sql in cases():
        if not re.search(os.environ.get("ONLY", ""), f"{what} {family}"):
            continue
        given = [make(folder, scale) for scale in (1, 10)]
        small_sql, large_sql = (f"WITH t AS ({own.table}) {sql.format(tmp=folder)}" for own in given)
        with started(engine("sedonaj")) as ours:
            # A mean, since processor time comes in steps of 10 ms.
            small = statistics.mean([ours.sql([small_sql]).processor_ms for _ in range(4 * runs)][-2 * runs :])
            large = fastest([ours.sql([large_sql]) for _ in range(max(1, runs - 1))])
            size = given[1].stored_bytes * PASSES.get(family, 1)
            reads = counted("bytes_fetched", ours.sql([f"EXPLAIN ANALYZE {large_sql}"]).value) / size if size else 0
        growth = large.processor_ms / max(small, LEAST_MS)
        limits = {"TIME": growth <= MOST_GROWTH, "MEMORY": large.peak_mib <= MOST_MIB, "READS": reads <= MOST_READS}
        faults = " ".join(name for name, holds in limits.items() if not holds)
        figures = f"{growth:5.1f}x {large.processor_ms:7.0f} ms {large.peak_mib:5.0f} MiB {reads:5.2f} reads"
        print(f"  {what:14} {family:10} {figures} {faults}", flush=True)
        passed &= not faults
    return passed


def measure(folder: Path, runs: int) -> bool:
    with tempfile.TemporaryDirectory() as tmp:
        passed = sweep(Path(tmp), runs)

    def best_ms(zones: str, cores: int) -> float:
        chosen = ",".join(map(str, sorted(os.sched_getaffinity(0))[:cores]))
        statements = Workload(zones, MEAN.format(RED), [], 0).statements(dir=folder)
        with started(["taskset", "-c", chosen, *engine("sedonaj")]) as ours:
            return min(ours.sql(statements).ms for _ in range(3 * runs))

    usual = best_ms("circle", 2)
    vertices, cores = best_ms("coast", 2) / usual, best_ms("circle", 1) / usual
    print(f"  500,000 vertices for 500  {vertices:5.2f}x (wanted at most 2)")
    print(f"  two cores for one row     {cores:5.2f}x (wanted at least 1.8)", flush=True)
    return passed and vertices <= 2 and cores >= 1.8
