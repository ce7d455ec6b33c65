"""Metres on the ellipsoid, H3 and joins by nearness, anywhere on the Earth."""

import h3
import numpy as np
import pyproj
import shapely

from differ.checks import Array, assume, expect_between, expect_close, expect_equal
from differ.job import Job

GROUND = pyproj.Geod(ellps="WGS84")


def run(job: Job) -> None:
    job.dice.pick("kind", [_measures, _distance, _buffer, _cells, _within, _nearest])(job)


def _around(job: Job, azimuths: Array, shares: Array) -> Array:
    """Longitudes and latitudes, at shares of the job's radius from its place, which may be a pole or the seam."""
    dice = job.dice
    x = dice.pick("longitude", [dice.real("x", 0, 170), 179.99, -100]) + 0 * shares
    y = dice.pick("latitude", [dice.real("y", 0, 70), dice.real("y", 0, -70), 89.9]) + 0 * shares
    return np.array(GROUND.fwd(x, y, azimuths, shares * _radius(job))[:2])


def _radius(job: Job) -> float:
    return job.dice.magnitude("radius", 100, 500_000)


def _star(job: Job, corners: int) -> Array:
    return _around(job, np.arange(corners) * 360 / corners, job.dice.bulk("radii").uniform(0.8, 1, corners))


def _sql(shape: shapely.Geometry) -> str:
    return f"ST_GeomFromText('{shapely.to_wkt(shape, rounding_precision=-1)}', 4326)"


def _measures(job: Job) -> None:
    ring = _star(job, 1500)
    area, length = GROUND.polygon_area_perimeter(*ring)
    ours = job.row(
        f"SELECT ST_AreaSpheroid(g), ST_LengthSpheroid(g) FROM (SELECT {_sql(shapely.Polygon(ring.T))} AS g)"
    )
    expect_close("area and length", ours, [abs(area), length], 2e-3 * np.array([abs(area), length]))


def _distance(job: Job) -> None:
    line, point = _star(job, 200)[:, :100], _around(job, np.array([job.dice.real("azimuth", 0, 360)]), np.array([3.0]))
    nearest = GROUND.inv(*np.broadcast_arrays(*point, *line))[2].min()
    ours = job.value(f"ST_DistanceSpheroid({_sql(shapely.LineString(line.T))}, {_sql(shapely.Point(point[:, 0]))})")
    expect_between("distance", ours, nearest * 0.998, nearest * (1 + 1e-9))


def _buffer(job: Job) -> None:
    azimuths = job.dice.bulk("azimuths").uniform(0, 360, 20)
    centre = shapely.Point(_around(job, np.zeros(1), np.zeros(1))[:, 0])
    buffer = shapely.from_wkt(job.value(f"ST_AsText(ST_BufferSpheroid({_sql(centre)}, {_radius(job)}))"))
    for share in (0.3, 0.99, 1.01):
        x, y = _around(job, azimuths, np.full(20, share))
        inside = np.any([shapely.intersects_xy(buffer, x + turn, y) for turn in (-360, 0, 360)], 0)
        expect_equal(f"points at {share} of the radius", inside.tolist(), [share < 1] * 20)


def _cells(job: Job) -> None:
    ring = _star(job, 12)
    assume(np.ptp(ring[0]) < 90)
    level = next(level for level in range(16) if h3.average_hexagon_edge_length(level, "m") < _radius(job) / 5)
    cells = h3.polygon_to_cells(h3.LatLngPoly(ring[::-1].T.tolist()), level)
    ours = job.value(f"ST_H3Cells({_sql(shapely.Polygon(ring.T))}, {level})")
    expect_equal("cells", ours, sorted(map(h3.str_to_int, cells)))
    ours = job.value(f"ST_H3Cell({_sql(shapely.Point(ring[:, 0]))}, {level})")
    expect_equal("cell", ours, h3.str_to_int(h3.latlng_to_cell(ring[1, 0], ring[0, 0], level)))


def _tables(job: Job) -> tuple[str, Array, Array]:
    """A join without its condition, and the distances of all pairs in metres and in degrees."""
    sides = []
    for name in "ab":
        random, count = job.dice.bulk(name), job.dice.integer(f"{name} rows", 1, 60)
        sides.append(_around(job, random.uniform(0, 360, count), random.uniform(0, 1, count)))
    a, b = (
        "(SELECT i, ST_Point(x, y, 4326) AS g FROM (VALUES "
        + ", ".join(f"({index}, {x:.17e}, {y:.17e})" for index, (x, y) in enumerate(side.T))
        + ") AS p(i, x, y))"
        for side in sides
    )
    ends = np.broadcast_arrays(*sides[0][..., None], *sides[1])
    degrees = np.hypot(ends[0] - ends[2], ends[1] - ends[3])
    return f"SELECT a.i, b.i FROM {a} AS a JOIN {b} AS b", GROUND.inv(*ends)[2], degrees


def _within(job: Job) -> None:
    (join, metres, _), most = _tables(job), _radius(job) / 3
    ours = job.rows(f"{join} ON ST_DWithinSpheroid(a.g, b.g, {most})")
    expect_equal("pairs", sorted(ours), np.argwhere(metres <= most).tolist())


def _nearest(job: Job) -> None:
    (join, metres, degrees), count = _tables(job), job.dice.pick("k", [1, 3, 100])
    in_metres = job.dice.chance("spheroid", 0.5)
    ranks = (metres if in_metres else degrees).argsort().argsort()
    ours = job.rows(f"{join} ON ST_KNN(a.g, b.g, {count}, {in_metres})")
    expect_equal("pairs", sorted(ours), np.argwhere(ranks < count).tolist())
