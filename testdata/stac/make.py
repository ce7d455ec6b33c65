#!/usr/bin/env python3
"""Makes a static catalogue of made-up scenes, and prints NumPy's median NDVI for each field. Needs rasterio."""

import json
import warnings
from pathlib import Path
from typing import Any

import numpy as np
import rasterio
from numpy.typing import NDArray
from rasterio.features import geometry_mask
from rasterio.transform import array_bounds, from_origin
from rasterio.warp import transform_geom

HERE = Path(__file__).parent
CRS = "EPSG:32633"
SIZE = 256
GRID = from_origin(500_000, 5_200_000, 60, 60)
DAYS = ["2024-04-20", "2024-06-05", "2024-07-10", "2024-08-14"]
CLOUD = 9


def save(name: str, kind: str, links: dict[str, list[str]], **members: Any) -> None:
    listed = [{"rel": rel, "href": href} for rel, hrefs in links.items() for href in hrefs]
    document = {"type": kind, "stac_version": "1.1.0", **members, "links": listed}
    (HERE / name).parent.mkdir(parents=True, exist_ok=True)
    (HERE / name).write_text(json.dumps(document) + "\n")


def polygon(west: float, south: float, east: float, north: float) -> dict[str, Any]:
    ring = [[west, south], [east, south], [east, north], [west, north], [west, south]]
    return {"type": "Polygon", "coordinates": [ring]}


def scene(number: int, day: str) -> NDArray[np.float64]:
    """Writes one item with its bands, and gives its NDVI, which is NaN under clouds."""
    row, column = np.indices((SIZE, SIZE)) // 8
    bands = {
        "red": (600 + 10 * column + 50 * number).astype("uint16"),
        "nir": (2000 + 40 * row + 700 * (number * 3 % 4)).astype("uint16"),
        "scl": np.where((row + column + 2 * number) % 5 == 0, CLOUD, 4).astype("uint8"),
    }
    properties = {"datetime": f"{day}T10:00:00Z", "eo:cloud_cover": 10 * number + 0.5}
    footprint = transform_geom(CRS, "OGC:CRS84", polygon(*array_bounds(SIZE, SIZE, GRID)), precision=6)
    assets = {name: {"href": f"./{name}.tif"} for name in bands}
    members = {"id": day, "collection": "optical", "geometry": footprint, "properties": properties, "assets": assets}
    save(f"optical/{day}/item.json", "Feature", {"collection": ["../collection.json"]}, **members)
    for name, values in bands.items():
        layout = {"tiled": True, "blockxsize": 64, "blockysize": 64, "compress": "deflate", "predictor": 2}
        path = HERE / f"optical/{day}/{name}.tif"
        with rasterio.open(path, "w", "GTiff", SIZE, SIZE, 1, CRS, GRID, values.dtype, **layout) as file:
            file.write(values, 1)
    red, nir = bands["red"].astype(float), bands["nir"].astype(float)
    return np.where(bands["scl"] == CLOUD, np.nan, (nir - red) / (nir + red))


def catalogue() -> None:
    # The last link leads in a circle.
    save("catalog.json", "Catalog", {"child": ["./optical/collection.json", "maps/collection.json"]}, id="root")
    save("optical/collection.json", "Collection", {"item": [f"{day}/item.json" for day in DAYS]}, id="optical")
    save("maps/collection.json", "Collection", {"item": ["fiji.json"], "child": ["../catalog.json"]}, id="maps")
    year = {"datetime": None, "start_datetime": "2024-01-01T00:00:00Z", "end_datetime": "2024-12-31T23:59:59Z"}
    assets = {"map": {"href": "s3://maps/fiji.tif"}, "legend": {"href": "../legend.png"}}
    save(
        "maps/fiji.json", "Feature", {}, id="fiji", geometry=polygon(177, -19, 180, -16), properties=year, assets=assets
    )
    save("broken.json", "Catalog", {"item": ["maps/fiji.json", "missing.json"]}, id="broken")


if __name__ == "__main__":
    catalogue()
    summer = [scene(number, day) for number, day in enumerate(DAYS)][1:]
    with warnings.catch_warnings(action="ignore"):
        median = np.nanmedian(summer, axis=0)
    for field in json.loads((HERE / "../../examples/fields.geojson").read_text())["features"]:
        inside = geometry_mask([transform_geom("OGC:CRS84", CRS, field["geometry"])], median.shape, GRID, invert=True)
        print(field["properties"]["name"], "|", np.nanmean(median[inside]))
