"""Not a timing: other programs, which only this environment has, must read what sedonaj writes."""

import re
import subprocess
import tempfile
from pathlib import Path

import geopandas
import pyarrow.parquet
import sedonadb
from contenders import engine, started

# On the central meridian of UTM zone 33, at the equator.
SITE = "SELECT 'site' AS name, ST_Point(500000, 0, 32633) AS geometry"
LOADED = "SELECT RS_SetValue(RS_MakeEmptyRaster(1, 'B', 4, 3, 0, 0, 1), 2, 2, 7) AS r"


def is_at_site(file: Path) -> bool:
    frame = geopandas.read_parquet(file) if file.suffix == ".parquet" else geopandas.read_file(file)
    point = frame.to_crs("EPSG:4326").geometry[0]
    return bool(abs(point.x - 15) < 1e-7 and abs(point.y) < 1e-7 and frame["name"][0] == "site")


def ogr_finds_site(file: Path) -> bool:
    sql = "SELECT ST_AsText(ST_Transform(geometry, 4326)) FROM site"
    text = subprocess.check_output(["ogrinfo", "-q", "-dialect", "sqlite", "-sql", sql, file], text=True)
    return re.search(r"POINT ?\(15 -?0\)", text) is not None


def measure(_folder: Path, _runs: int) -> bool:
    with tempfile.TemporaryDirectory() as tmp, started(engine("sedonaj")) as ours:
        files = [Path(tmp, f"site.{extension}") for extension in ("parquet", "geojson", "gpkg")]
        ours.sql([f"COPY ({SITE}) TO '{file}'" for file in files] + [f"COPY ({LOADED}) TO '{tmp}/r.parquet'"])
        peer = sedonadb.connect()
        # SedonaDB's own reader forgets that a column is a raster, even in the files that it wrote.
        peer.create_data_frame(pyarrow.parquet.read_table(f"{tmp}/r.parquet")).to_view("t")
        total = peer.sql("SELECT RS_SummaryStats(r, 'sum') FROM t").to_arrow_table()[0][0].as_py()
        verdicts = {f"GeoPandas, {file.suffix}": is_at_site(file) for file in files}
        verdicts |= {f"ogrinfo, {file.suffix}": ogr_finds_site(file) for file in files[1:]}
        verdicts["SedonaDB, a loaded raster"] = total == 7
    for name, is_right in verdicts.items():
        print(f"  {name:26} {'right' if is_right else 'WRONG'}", flush=True)
    return all(verdicts.values())
