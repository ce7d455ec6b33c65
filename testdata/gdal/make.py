"""Writes this folder's files with rasterio, pyogrio and GDAL's programs.

Rasters have 4 rows and 6 columns of 10 m in UTM zone 33, and the value 10 y + x, which sums to 420.
"""

import shutil
import struct
import subprocess
import tempfile
import zipfile
from pathlib import Path
from typing import Any

import geopandas
import numpy as np
import pandas as pd
import pyogrio.raw
import rasterio
import rasterio.shutil
import shapely
from rasterio.enums import Resampling
from rasterio.io import MemoryFile
from rasterio.transform import from_origin

HERE = Path(__file__).parent
PLANE = np.add.outer(10 * np.arange(4), np.arange(6))
GRID = {"width": 6, "height": 4, "crs": "EPSG:32633", "transform": from_origin(500000, 4000000, 10, 10)}


def create(name: str, driver: str, bands: list[Any], dtype: str, **options: Any) -> Any:
    file = rasterio.open(HERE / name, "w", driver=driver, count=len(bands), dtype=dtype, **GRID, **options)
    file.write(np.array(bands).astype(dtype))
    return file


def write_rasters() -> None:
    create("grid.asc", "AAIGrid", [PLANE], "int32", nodata=0).close()
    create("alpha.png", "PNG", [PLANE, np.where(PLANE < 10, 0, 255)], "uint8").close()
    create("complex.bil", "ENVI", [PLANE], "complex64").close()
    header = HERE / "complex.hdr"
    header.write_text(header.read_text().replace(f"{HERE}/", ""))
    create("fax.tif", "GTiff", [PLANE % 2], "uint8", compress="CCITTFAX4", nbits=1).close()
    create("signed.tif", "GTiff", [PLANE - 20], "int8", nodata=-20).close()
    with create("palette.png", "PNG", [PLANE % 2], "uint8") as file:
        file.write_colormap(1, {0: (255, 0, 0, 255), 1: (0, 0, 255, 255)})
    with create("rich.tif", "GTiff", [PLANE, PLANE + 100], "int16", nodata=35, compress="deflate") as file:
        file.scales, file.offsets, file.descriptions = (0.5, 1), (1000, 0), ("height", "depth")
        file.update_tags(source="made up")
        file.update_tags(1, unit="m")
        file.write_mask(PLANE % 10 > 0)
        file.build_overviews([2], Resampling.nearest)
    whole = (HERE / "alpha.png").read_bytes()
    (HERE / "cut.png").write_bytes(whole[:-30])
    # GRIB's discipline 0 has pressure as 3 0, and relative humidity as 1 1.
    with MemoryFile() as memory:
        with memory.open(driver="GTiff", count=2, dtype="float32", **GRID) as file:
            file.write(np.array([PLANE, PLANE + 50], "f4"))
        template = "{} 2 0 96 0 0 1 0 103 0 2 255 0 0"
        options = {"BAND_1_PDS_TEMPLATE_NUMBERS": "3 0", "BAND_2_PDS_TEMPLATE_NUMBERS": "1 1"}
        options = {key.replace("NUMBERS", "ASSEMBLED_VALUES"): template.format(own) for key, own in options.items()}
        rasterio.shutil.copy(memory.name, HERE / "two.grib2", driver="GRIB", PDS_PDTN=0, **options)
    for name, source in [("mosaic.vrt", "grid.asc"), ("moved.vrt", "gone.asc")]:
        (HERE / name).write_text(
            '<VRTDataset rasterXSize="6" rasterYSize="4">\n  <VRTRasterBand dataType="Int32" band="1">\n'
            f'    <SimpleSource><SourceFilename relativeToVRT="1">{source}</SourceFilename></SimpleSource>\n'
            "  </VRTRasterBand>\n</VRTDataset>\n"
        )


def write_vectors() -> None:
    towns = geopandas.GeoDataFrame(
        {"name": ["Köln", "Besançon", None], "people": [1_000_000, 2**40, 3], "share": [0.5, None, 2.0]},
        geometry=[shapely.Point(500015, 3999985), shapely.Point(500055, 3999965), None],
        crs="EPSG:32633",
    )
    towns.to_file(HERE / "towns.shp", encoding="cp1252")
    towns[:2].to_file(HERE / "towns.fgb", SPATIAL_INDEX="NO")
    with zipfile.ZipFile(HERE / "towns.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        for extension in ["shp", "shx", "dbf", "prj", "cpg"]:
            archive.write(HERE / f"towns.{extension}", f"towns.{extension}")

    package = HERE / "layers.gpkg"
    package.unlink(missing_ok=True)
    plain = {"dataset_options": {"VERSION": "1.2"}, "layer_options": {"SPATIAL_INDEX": "NO"}}
    towns.to_file(package, layer="towns", **plain)
    numbers = np.arange(20)
    kinds = {
        "id": numbers + 100,
        "flag": numbers % 3 == 0,
        "seen": pd.date_range("1969-12-31 23:59:58.5", periods=20, freq="s"),
        "stamp": pd.date_range("2024-06-01 12:00", periods=20, freq="h", tz="UTC"),
    }
    frame = geopandas.GeoDataFrame(kinds, geometry=shapely.points(numbers, numbers), crs="EPSG:4326")
    frame.to_file(package, layer="all kinds", layer_options={"SPATIAL_INDEX": "NO", "FID": "id"})
    # A CURVEPOLYGON around one CIRCULARSTRING: the circle of radius 1.
    circle = struct.pack("<BIIBII6d", 1, 10, 1, 1, 8, 3, -1, 0, 1, 0, -1, 0)
    geometry = np.array([circle], object)
    pyogrio.raw.write(package, geometry, [], [], layer="arcs", geometry_type="Unknown", crs="EPSG:32633", **plain)


def write_naming_tiff() -> None:
    with rasterio.open(HERE / "names_overviews.tif", "w", count=1, dtype="uint8", **GRID) as file:
        file.write(PLANE.astype("uint8"), 1)
        file.update_tags(ns="OVERVIEWS", OVERVIEW_FILE="/elsewhere/other.tif")


def write_with_programs() -> None:
    """Erdas overviews for a copy of grid.asc named reduced.asc, and NetCDF and HDF4 with no fill value."""
    with tempfile.TemporaryDirectory() as folder:
        shutil.copy(HERE / "grid.asc", Path(folder, "reduced.asc"))
        for command in [
            "gdaladdo -ro --config USE_RRD YES reduced.asc 2",
            "gdal_translate -ot Byte -of netCDF -a_nodata none -co WRITE_GDAL_HISTORY=NO reduced.asc bytes.nc",
            "gdal_translate -ot Int16 -of HDF4Image -a_nodata none reduced.asc plane.hdf",
        ]:
            subprocess.run(command.split(), cwd=folder, check=True)
        for name in ["reduced.aux", "bytes.nc", "plane.hdf"]:
            shutil.copy(Path(folder, name), HERE)


if __name__ == "__main__":
    write_naming_tiff()
    write_rasters()
    write_vectors()
    write_with_programs()
