#!/usr/bin/env python3
"""Makes scene.tif, and zones.csv with what GDAL, NumPy and exactextract find in it."""

import csv
from pathlib import Path

import numpy as np
import rasterio
import shapely
from exactextract import exact_extract
from rasterio import features
from rasterio.transform import Affine

HERE = Path(__file__).parent
WIDTH, HEIGHT, NODATA = 50, 40, -9
GRID = Affine(10, 0, 500_000, 0, -10, 5_000_000)
random = np.random.default_rng(3)


def write_scene() -> np.ma.MaskedArray:
    pixels = random.integers(-20, 60, (HEIGHT, WIDTH), "i2")
    pixels[10:14, 12:30] = NODATA
    layout = {"tiled": True, "blockxsize": 16, "blockysize": 16, "compress": "deflate"}
    with rasterio.open(
        HERE / "scene.tif", "w", "GTiff", WIDTH, HEIGHT, 1, "EPSG:32633", GRID, "int16", NODATA, **layout
    ) as out:
        out.write(pixels, 1)
    return np.ma.masked_equal(pixels, NODATA)


def star() -> shapely.Polygon:
    angles = np.linspace(0, 2 * np.pi, 7, endpoint=False) + random.uniform(0, 1)
    radii = random.uniform(3, 16, 7)
    column, row = random.uniform(0, WIDTH), random.uniform(0, HEIGHT)
    return shapely.Polygon(np.round(GRID * (column + radii * np.cos(angles), row + radii * np.sin(angles)), 2).T)


def zones() -> list[shapely.Geometry]:
    polygons = [star() for _ in range(8)]
    holed = [polygon.difference(polygon.centroid.buffer(17, quad_segs=1)) for polygon in polygons[:3]]
    lines = [shapely.LineString(star().exterior.coords[:4]) for _ in range(4)]
    points = shapely.MultiPoint([GRID * (3.2, 4.7), GRID * (40.9, 33.1), GRID * (20.5, 11.5)])
    return [
        shapely.set_precision(zone, 0.01)
        for zone in [*polygons, *holed, shapely.union_all(polygons[5:]), *lines, points]
    ]


def describe(number: int, zone: shapely.Geometry, pixels: np.ma.MaskedArray) -> dict[str, object]:
    centre, touched = (
        pixels[features.geometry_mask([zone], pixels.shape, GRID, all_touched, invert=True)].compressed()
        for all_touched in (False, True)
    )
    values, counts = np.unique(centre, return_counts=True)
    row = {
        "id": number,
        "wkt": zone.wkt,
        "pixels": centre.size,
        "total": centre.sum(),
        "middle": np.median(centre),
        "commonest": values[counts == counts.max()].max(),
        "deviation": centre.std(ddof=1),
        "decile": np.quantile(centre, 0.1),
        "negative": np.histogram(centre, [-20, 0, 10])[0][0],
        "different": values.size,
        "touched_pixels": touched.size,
        "touched_total": touched.sum(),
    }
    if zone.area:
        feature = {"type": "Feature", "properties": {}, "geometry": zone.__geo_interface__}
        found = exact_extract(str(HERE / "scene.tif"), feature, ["count", "mean", "stdev"])[0]["properties"]
        row |= {f"covered_{name}": value for name, value in found.items()}
    return row


def main() -> None:
    pixels = write_scene()
    rows = [describe(number, zone, pixels) for number, zone in enumerate(zones())]
    with open(HERE / "zones.csv", "w", newline="") as file:
        writer = csv.DictWriter(file, rows[0], lineterminator="\n")
        writer.writeheader()
        writer.writerows(rows)
    polygons = sum(1 for _ in features.shapes(pixels.data, ~pixels.mask))
    print("count, sum, stddev, min, max:", pixels.count(), pixels.sum(), pixels.std(), pixels.min(), pixels.max())
    print("polygons:", polygons, "; rows 16 and 17 at columns 16 and 17:", pixels[15:17, 15:17].tolist())


if __name__ == "__main__":
    main()
