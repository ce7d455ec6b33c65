#!/usr/bin/env python3
"""Makes the vector fixtures, and prints what Shapely finds for the joins. Needs GeoPandas, PyArrow and SedonaDB."""

import json
import os
from pathlib import Path
from typing import Any

import geopandas
import numpy as np
import pyarrow as pa
import pyarrow.feather
import pyarrow.parquet
import shapely

HERE = Path(__file__).parent
SQUARE = {"type": "Polygon", "coordinates": [[[0, 0], [2, 0], [2, 2], [0, 2], [0, 0]]]}


def feature(properties: Any, geometry: Any, **members: Any) -> dict[str, Any]:
    return {"type": "Feature", "properties": properties, "geometry": geometry, **members}


def point(*position: float) -> dict[str, Any]:
    return {"type": "Point", "coordinates": position}


def collection(*features: Any, **members: Any) -> str:
    return json.dumps({"type": "FeatureCollection", "features": features, **members}, ensure_ascii=False) + "\n"


def geojson() -> None:
    towns = [feature({"name": "Évora"}, point(-7.9, 38.6)), feature({"name": "北区"}, point(139.7, 35.8))]
    mercator = {"type": "name", "properties": {"name": "urn:ogc:def:crs:EPSG::3857"}}
    kinds = [
        point(1, 2, 3),
        {"type": "MultiPoint", "coordinates": [[1, 2], [3, 4]]},
        {"type": "LineString", "coordinates": [[0, 0], [1, 1]]},
        {"type": "MultiLineString", "coordinates": [[[0, 0], [1, 1]]]},
        {"type": "Polygon", "coordinates": [[[0, 0], [2, 0], [2, 2]]]},
        {"type": "MultiPolygon", "coordinates": [SQUARE["coordinates"]]},
        {"type": "GeometryCollection", "geometries": [point(1, 2), SQUARE]},
        {"type": "Polygon", "coordinates": []},
        None,
    ]
    first = {"n": 1, "area": 2, "code": 7, "zip": "01001", "big": 2**53 + 1, "tags": [1, 2], "Pop. 2020": 5}
    second = {"n": 2, "area": 2.5, "code": "7b", "late": True, "tags": [0.5], "more": {"a": 1}, "geometry": "round"}
    files = {
        "towns.geojson": collection(*towns).encode("utf-8-sig"),
        "utf16.geojson": collection(*towns).encode("utf-16"),
        "lines.geojsonl": "".join(f"\x1e{json.dumps(town)}\r\n" for town in towns).encode(),
        "bare.json": json.dumps(SQUARE).encode(),
        "none.geojson": collection().encode(),
        "mercator.geojson": collection(feature({"name": "a"}, point(111319.49079327357, 0)), crs=mercator).encode(),
        "kinds.geojson": collection(*(feature(None, kind, id=n) for n, kind in enumerate(kinds))).encode(),
        "mixed.geojson": collection(feature(first, None), feature(second, None)).encode(),
        "bad/cut.geojson": collection(*towns).encode()[:-40],
        "bad/reply.geojson": b'{"error": {"code": 499, "message": "Token required"}}',
        "bad/empty.geojson": b"",
        "bad/latin1.geojson": collection(towns[0]).encode("latin-1"),
        "bad/flat.geojson": collection(towns[0], feature({}, {"type": "Polygon", "coordinates": [[0, 0]]})).encode(),
    }
    for name, content in files.items():
        (HERE / name).write_bytes(content)


def geoparquet() -> None:
    boxes = [shapely.box(500_000 + 1000 * n, 5_200_000, 500_100 + 1000 * n, 5_200_100) for n in range(6)]
    plots = geopandas.GeoDataFrame({"n": range(6), "shape": boxes, "name": list("abcdef")}, geometry="shape", crs=32633)
    plots.to_parquet(HERE / "plots.parquet", row_group_size=2, write_covering_bbox=True)
    plots.to_parquet(HERE / "native.parquet", geometry_encoding="geoarrow")
    table = pa.table(plots.to_arrow())
    pyarrow.feather.write_feather(table, HERE / "plots.arrow", compression="uncompressed")
    plots[:1].to_parquet(HERE / "parts/utm.parquet")
    plots[1:2].to_crs(4326).drop(columns="name").astype({"n": "int32"}).to_parquet(HERE / "parts/degrees.parquet")
    (HERE / "parts/_SUCCESS").touch()
    pyarrow.parquet.write_table(pa.table({"n": [1]}), HERE / "bad/plain.parquet")
    (HERE / "bad/cut.parquet").write_bytes((HERE / "plots.parquet").read_bytes()[:500])


def from_sedonadb() -> None:
    os.environ.update(DO_NOT_TRACK="true", SCARF_NO_ANALYTICS="true")
    import sedonadb

    rows = sedonadb.connect().sql("SELECT RS_Example() AS r, ST_SetSRID(ST_Point(1, 2), 3857) AS g")
    # SedonaDB's own writer refuses rasters.
    pyarrow.parquet.write_table(pa.table(rows), HERE / "sedonadb.parquet")


def joins() -> None:
    random = np.random.default_rng(5)
    centres = shapely.points(random.uniform((14, 46), (16, 47), (60, 2)))
    zones = geopandas.GeoDataFrame(
        geometry=shapely.buffer(centres, random.uniform(0.02, 0.2, 60), quad_segs=2), crs=4326
    )
    sites = geopandas.GeoDataFrame(geometry=shapely.points(random.uniform((14, 46), (16, 47), (500, 2))), crs=4326)
    zones.reset_index(names="zone").to_parquet(HERE / "zones.parquet")
    sites.to_crs(32633).reset_index(names="site").to_parquet(HERE / "sites.parquet")
    pairs = geopandas.sjoin(zones, sites)
    print("zones and sites:", len(pairs), pairs.index.nunique(), pairs.index_right.nunique())
    print("sum of zone * site:", (pairs.index * pairs.index_right).sum())
    print("overlapping zones:", len(geopandas.sjoin(zones, zones, predicate="overlaps")))
    metres = sites.to_crs(32633)
    print("sites within 3 km:", len(geopandas.sjoin(metres, metres, predicate="dwithin", distance=3000)))


if __name__ == "__main__":
    for folder in ("bad", "parts"):
        (HERE / folder).mkdir(exist_ok=True)
    geojson()
    geoparquet()
    from_sedonadb()
    joins()
