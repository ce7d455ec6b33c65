"""Makes the inputs of the tests of derived rasters, and what GDAL, NumPy, SciPy and pyproj derive from them.

Needs rasterio, SciPy and pyproj, and gdaldem and gdalwarp on the path.
"""

import subprocess
import tempfile
import warnings
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import pyproj
import rasterio
from numpy.typing import NDArray
from rasterio.enums import Resampling
from rasterio.transform import Affine, from_origin
from rasterio.warp import reproject
from scipy import ndimage

HERE = Path(__file__).parent
NODATA = -9999.0
UTM = {"crs": "EPSG:32633", "transform": from_origin(400_000, 5_500_000, 30, 30)}
ALGORITHMS = ["nearest", "bilinear", "cubic", "cubic_spline", "lanczos", "average"]
Array: TypeAlias = NDArray[Any]


def write(name: str, bands: list[Array], overviews: tuple[int, ...] = (), **profile: Any) -> None:
    height, width = bands[0].shape
    shape = {"width": width, "height": height, "count": len(bands), "dtype": bands[0].dtype}
    layout = {"tiled": True, "blockxsize": 16, "blockysize": 16, "compress": "deflate"}
    with rasterio.open(HERE / name, "w", driver="GTiff", **shape, **layout, **profile) as file:
        file.write(np.stack(bands))
        if overviews:
            file.build_overviews(overviews, Resampling.average)


def heights(rng: np.random.Generator) -> Array:
    rows, columns = np.mgrid[0:40, 0:48]
    dem = 500 + 60 * np.sin(columns / 5) * np.cos(rows / 7) + 2 * columns + rng.normal(0, 2, rows.shape)
    dem[10:14, 20:26] = NODATA
    return np.asarray(np.round(dem * 4) / 4, dtype="float32")


def warps(name: str, dem: Array, shape: tuple[int, int], crs: str, transform: Affine) -> None:
    bands = [np.full(shape, NODATA, "float32") for _ in ALGORITHMS]
    for band, algorithm in zip(bands, ALGORITHMS, strict=True):
        source = {"src_crs": UTM["crs"], "src_transform": UTM["transform"], "src_nodata": NODATA}
        target = {"dst_crs": crs, "dst_transform": transform, "dst_nodata": NODATA}
        reproject(dem, band, **source, **target, resampling=Resampling[algorithm], tolerance=0)
    write(name, bands, crs=crs, transform=transform, nodata=NODATA)


def terrain() -> None:
    bands = []
    with tempfile.TemporaryDirectory() as folder:
        for measure in ["slope", "aspect", "hillshade"]:
            subprocess.run(["gdaldem", measure, "-q", HERE / "dem.tif", f"{folder}/out.tif"], check=True)
            with rasterio.open(f"{folder}/out.tif") as file:
                bands.append(file.read(1, masked=True).astype("float32").filled(NODATA))
    write("terrain.tif", bands, nodata=NODATA, **UTM)


def focal(dem: Array) -> None:
    values = np.where(dem == NODATA, np.nan, dem).astype("float64")
    folds = [np.nansum, np.nanmean, np.nanmin, np.nanmax]
    bands = [ndimage.generic_filter(values, fold, size=5, mode="constant", cval=np.nan) for fold in folds]
    write("focal.tif", [np.where(dem == NODATA, NODATA, band) for band in bands], nodata=NODATA, **UTM)


def composites(rng: np.random.Generator) -> None:
    scenes = rng.integers(0, 6, (7, 20, 24)).astype("uint16") * 100
    scenes[:, 0, 0] = 0
    write("scenes.tif", list(scenes), nodata=0, **UTM)
    values = np.where(scenes == 0, np.nan, scenes)
    count = np.sum(scenes > 0, axis=0).astype("float64")
    folds: list[Any] = [np.nansum, np.nanmean, np.nanmedian, np.nanmin, np.nanmax, np.nanstd]
    bands = [np.where(count == 0, NODATA, fold(values, axis=0)) for fold in folds]
    write("composites.tif", [count, *bands], nodata=NODATA, **UTM)


def classes(rng: np.random.Generator) -> None:
    values = np.kron(rng.integers(0, 4, (10, 12)), np.ones((4, 4))).astype("uint8")
    write("classes.tif", [values], **UTM)
    with rasterio.open(HERE / "classes.tif", "r+") as file:
        file.write_colormap(1, {0: (0, 0, 255), 1: (0, 255, 0), 2: (255, 0, 0), 3: (9, 9, 9)})
    write("masked.tif", [values, values + 10], **UTM)
    with rasterio.Env(GDAL_TIFF_INTERNAL_MASK=True), rasterio.open(HERE / "masked.tif", "r+") as file:
        file.write_mask(np.indices(values.shape)[1] >= 8)


def report(dem: Array) -> None:
    """Prints the figures that the tests hold as numbers."""
    for crs in ["EPSG:4326", "EPSG:3857", "EPSG:3035"]:
        with tempfile.TemporaryDirectory() as folder:
            subprocess.run(["gdalwarp", "-q", "-t_srs", crs, HERE / "dem.tif", f"{folder}/out.tif"], check=True)
            with rasterio.open(f"{folder}/out.tif") as file:
                print("gdalwarp", crs, file.width, file.height, file.transform.to_gdal())
    valid = dem[dem != NODATA].astype("float64")
    print("count and sum of the heights", valid.size, valid.sum())
    to_degrees = pyproj.Transformer.from_crs(UTM["crs"], 4326, always_xy=True)
    corners = to_degrees.transform([400_000, 400_030, 400_030, 400_000], [5_500_000] * 2 + [5_499_970] * 2)
    print("area of the first pixel", abs(pyproj.Geod(ellps="WGS84").polygon_area_perimeter(*corners)[0]))
    print("its corner", corners[0][0], corners[1][0])


def main() -> None:
    warnings.filterwarnings("ignore", "Mean of empty slice|All-NaN|Degrees of freedom", RuntimeWarning)
    rng = np.random.default_rng(6)
    dem = heights(rng)
    write("dem.tif", [dem], overviews=(2, 4), nodata=NODATA, **UTM)
    warps("enlarged.tif", dem, (56, 66), "EPSG:3857", from_origin(1_515_560, 6_384_970, 36, 36))
    warps("reduced.tif", dem, (16, 20), "EPSG:32633", from_origin(400_000, 5_500_000, 72, 75))
    terrain()
    focal(dem)
    composites(rng)
    classes(rng)
    report(dem)


if __name__ == "__main__":
    main()
