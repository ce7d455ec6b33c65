"""Shapefiles and GeoPackages that GDAL wrote give the features that it reads from them."""

import shutil

import numpy as np
import pyogrio.raw
import shapely

from differ.checks import Array, expect_equal, expect_none
from differ.job import Job, quoted

NAMES = {"UTF-8": "北区 é", "CP1252": "Évora €", "CP1251": "Київ"}


def _shapes(job: Job, count: int) -> tuple[str, Array]:
    random, kind = job.dice.bulk("shapes"), job.dice.pick("kind", ["Point", "LineString", "Polygon", "MultiPolygon"])
    points = shapely.points(random.uniform(0, 100, (count, 2)))
    discs = shapely.buffer(points, 3, quad_segs=2)
    rings = shapely.difference(discs, shapely.buffer(points, 2, quad_segs=1))
    shapes = {
        "Point": points,
        "LineString": shapely.boundary(discs),
        "Polygon": rings,
        # An island in a hole.
        "MultiPolygon": shapely.union(rings, shapely.buffer(points, 0.5, quad_segs=1)),
    }[kind]
    if job.dice.chance("heights", 0.3):
        kind, shapes = f"{kind} Z", shapely.force_3d(shapes, 7)
    return kind, np.where(random.uniform(size=count) < 0.1, np.array(None), shapes)


def run(job: Job) -> None:
    dice, count = job.dice, job.dice.pick("rows", [3, 0, 1, 200, 3000])
    (kind, shapes), suffix = _shapes(job, count), dice.pick("format", [".shp", ".zip", ".gpkg"])
    encoding = "UTF-8" if suffix == ".gpkg" else dice.pick("encoding", list(NAMES))
    numbers = np.arange(count)
    names = np.array([None if index % 5 == 4 else f"{NAMES[encoding]} {index}" for index in numbers], object)
    folder = job.folder.new("")
    folder.mkdir()
    path = folder / f"layer{suffix.replace('.zip', '.shp')}"
    pyogrio.raw.write(
        str(path),
        shapely.to_wkb(shapes),
        [numbers, names, np.where(numbers % 7 == 3, np.nan, numbers / 8)],
        ["n", "name", "share"],
        geometry_type=kind,
        crs="EPSG:32633",
        encoding=encoding,
        layer_options={"SPATIAL_INDEX": dice.pick("index", ["NO", "YES"])},
    )
    location = shutil.make_archive(str(folder), "zip", folder) if suffix == ".zip" else path
    kept, condition = numbers, "true"
    if dice.chance("box", 0.5):
        x, y = dice.integer("x", 0, 90), dice.integer("y", 0, 90)
        kept = numbers[shapely.intersects(shapes, shapely.box(x, y, x + 20, y + 9))]
        condition = f"ST_Intersects(geometry, ST_MakeEnvelope({x}, {y}, {x + 20}, {y + 9}, 32633))"
    job.rows("SET sedona.gdal.enabled = false")
    columns = "n, name, share, ST_SRID(geometry), ST_AsText(geometry)"
    rows = job.rows(f"SELECT {columns} FROM read_vector({quoted(location)}) WHERE {condition} ORDER BY n")
    right = [[n, names[n], None if n % 7 == 3 else n / 8, shapes[n] and 32633] for n in kept.tolist()]
    expect_equal("attributes", [row[:4] for row in rows], right)
    ours = shapely.from_wkt(np.array([row[4] for row in rows], object))
    is_alike = shapely.equals(ours, shapes[kept]) & (shapely.has_z(ours) == shapely.has_z(shapes[kept]))
    expect_none("geometries", ~is_alike & ~(shapely.is_missing(ours) & shapely.is_missing(shapes[kept])), ours=ours)
