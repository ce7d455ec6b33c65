"""Writes vector files and catalogues with the habits of other tools, using json, pyarrow, shapely and GeoPandas."""

import json
from pathlib import Path
from typing import Any

import geopandas
import pyarrow as pa
import pyarrow.parquet as pq
import shapely

HERE = Path(__file__).parent
SQUARE = [[0, 0], [0, 2], [2, 2], [2, 0], [0, 0]]


def item(name: str, west: float, east: float, **members: Any) -> dict[str, Any]:
    ring = [[west, 0], [east, 0], [east, 1], [west, 1], [west, 0]]
    geometry = {"type": "Polygon", "coordinates": [ring]}
    return {"type": "Feature", "id": name, "geometry": geometry, "bbox": [west, 0, east, 1], "properties": {}} | members


def write_catalogues() -> None:
    bands = [{"nodata": float("nan"), "scale": 0.5}]
    assets = {"space": {"href": "a%20b.txt", "raster:bands": bands}, "literal": {"href": "c%20d.txt"}}
    properties = {"cloud": 12.5, "least": float("-inf"), "note": 'a "NaN" \\'}
    items = [
        item("plain", 10, 11, properties=properties, assets=assets),
        item("past", 179, 182),
        item("jumps", 178, -177),
        item("pacific", 60, -100),
        item("world", -180, 180),
    ]
    (HERE / "items.ndjson").write_text("".join(json.dumps(each) + "\n" for each in items))
    for name in ["a b.txt", "c%20d.txt"]:
        (HERE / name).write_text("an asset\n")


def write_json_kin() -> None:
    features = [{"attributes": {"plot": 7}, "geometry": {"rings": [SQUARE]}}]
    fields = [{"name": "plot", "type": "esriFieldTypeInteger"}]
    esri = {"geometryType": "esriGeometryPolygon", "spatialReference": {"wkid": 32632}, "fields": fields}
    (HERE / "esri.json").write_text(json.dumps(esri | {"features": features}))
    plots = {"type": "GeometryCollection", "geometries": [{"type": "Polygon", "arcs": [[0]]}]}
    (HERE / "topology.json").write_text(json.dumps({"arcs": [SQUARE], "objects": {"plots": plots}, "type": "Topology"}))
    feature = {"properties": {"type": "Topology"}, "attributes": 1, "geometry": None, "type": "Feature"}
    (HERE / "lookalike.json").write_text(
        json.dumps({"geometryType": "x", "features": [feature], "type": "FeatureCollection"})
    )


def write_others() -> None:
    lines = ["LINESTRING Z (0 45 0, 90 45 10)", "LINESTRING (170 60, -170 60)", "LINESTRING (10 0, 10 80)"]
    geo = {"encoding": "WKB", "geometry_types": [], "edges": "spherical", "bbox": [-170, 0, 170, 60]}
    metadata = {"geo": json.dumps({"version": "1.1.0", "primary_column": "geometry", "columns": {"geometry": geo}})}
    table = pa.table({"n": [1, 2, 3], "geometry": shapely.to_wkb(shapely.from_wkt(lines), flavor="iso")})
    pq.write_table(table.replace_schema_metadata(metadata), HERE / "spherical.parquet")

    times = ["2024-06-01T10:00:00+02:00", "2024-06-01T02:15:00.250-05:45", "1969-12-31T23:00:00Z", None]
    rows = "".join(f"{number},{time or ''}\n" for number, time in enumerate(times))
    (HERE / "times.csv").write_text("n,seen\n" + rows)
    (HERE / "times.csvt").write_text("Integer,DateTime\n")

    folder = HERE / "mixed"
    folder.mkdir(exist_ok=True)
    for number, name in enumerate(["a.geojson", "b.shp", "c.fgb", "d.parquet", "e.shp"]):
        columns = {"n": [number + 0.5 if name == "c.fgb" else number], f"only_{name[0]}": [name]}
        frame = geopandas.GeoDataFrame(columns, geometry=[shapely.Point(number, 0)], crs=32632 if number == 1 else 4326)
        (frame.to_parquet if name == "d.parquet" else frame.to_file)(folder / name)


if __name__ == "__main__":
    write_catalogues()
    write_json_kin()
    write_others()
