"""Makes grids round the globe, slopes in many CRSs and weights, and what SciPy, pyproj and shapely derive from them.

Needs rasterio, SciPy, pyproj and shapely.
"""

from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import pyproj
import rasterio
import shapely
from numpy.typing import NDArray
from rasterio.transform import Affine, from_origin
from scipy import ndimage

HERE = Path(__file__).parent / "earth"
Array: TypeAlias = NDArray[Any]
US_FOOT = 1200 / 3937
# The CRS, a longitude and latitude, the pixels' shape in units of the CRS, and the metres in a unit of height.
HILLS = {
    "mercator": ("EPSG:3857", (10, 60), Affine.scale(9000, -9000), 1),
    "polar": ("EPSG:3413", (100, 55), Affine.scale(200, -200), 1),
    "sinusoidal": ("+proj=sinu +R=6371007.181", (120, 45), Affine.rotation(30) * Affine.scale(500, -300), 1),
    "south_up": ("EPSG:6933", (-70, -50), Affine.scale(100, 100), 1),
    "limb": ("+proj=geos +h=35785831 +ellps=WGS84", (60, 35), Affine.scale(1000, -1000), 1),
    "mars": ("+proj=longlat +a=3396190 +b=3376200", (30, 40), Affine.scale(0.01, -0.01), 1),
    "grads": ("EPSG:4807", (2, 52), Affine.rotation(20) * Affine.scale(0.01, -0.01), 1),
    "state_plane": ("EPSG:2263", (-74, 40.7), Affine.scale(30, -30), US_FOOT),
    "feet_over_metres": ("EPSG:26916+6360", (-85, 38), Affine.scale(30, -30), US_FOOT),
    "metres_over_feet": ("EPSG:2263+5703", (-74, 40.7), Affine.scale(30, -30), 1),
}


def write(name: str, bands: list[Array], crs: Any, transform: Affine, **profile: Any) -> None:
    height, width = bands[0].shape
    shape = {"width": width, "height": height, "count": len(bands), "dtype": bands[0].dtype}
    layout = {"tiled": True, "blockxsize": 16, "blockysize": 16, "compress": "deflate"}
    with rasterio.open(HERE / name, "w", "GTiff", crs=crs, transform=transform, **shape, **layout, **profile) as file:
        file.write(np.stack(bands))


def centres(shape: tuple[int, int], transform: Affine) -> tuple[Array, Array]:
    rows, columns = np.indices(shape) + 0.5
    x, y = transform * (columns, rows)
    return x, y


def globe(rng: np.random.Generator) -> None:
    values = rng.integers(0, 200, (18, 36)).astype("uint8")
    place = from_origin(0, 90, 10, 10)
    write("globe.tif", [values], 4326, place)
    write("repeated.tif", [np.hstack([values, values[:, :2]])], 4326, place)
    around = np.pad(values.astype("float64"), ((0, 0), (2, 2)), "wrap")
    sums = ndimage.correlate(around, np.ones((5, 5)), mode="constant")[:, 2:-2]
    write("globe-focal.tif", [sums], 4326, place)
    finer = from_origin(-30, 40, 4, 4)
    x, y = centres((12, 15), finer)
    at = [(90 - y) / 10 - 0.5, x / 10 - 0.5]
    orders = [{"order": 1}, {"order": 3, "prefilter": False}]
    blends = [ndimage.map_coordinates(values.astype("float64"), at, mode="grid-wrap", **order) for order in orders]
    write("globe-blends.tif", blends, 4326, finer)
    print("the globe's sum", values.sum(), "its tropics'", values[6:12].sum(), "its north's", values[:6].sum())


def hills() -> None:
    """Each is the side of a cone whose top is far off, and which falls by 1 in 2 along every geodesic."""
    for name, (text, (longitude, latitude), pixel, metres) in HILLS.items():
        crs = pyproj.CRS(text)
        flat = crs.sub_crs_list[0] if crs.is_compound else crs
        assert flat.geodetic_crs
        to_angles = pyproj.Transformer.from_crs(flat, flat.geodetic_crs, always_xy=True)
        transform = Affine.translation(*to_angles.transform(longitude, latitude, direction="INVERSE")) * pixel
        degrees = np.degrees(flat.geodetic_crs.axis_info[0].unit_conversion_factor)
        x, y = (degrees * angle for angle in to_angles.transform(*centres((12, 14), transform)))
        geod = flat.get_geod()
        assert geod
        distances = geod.inv(x, y, np.full_like(x, longitude - 15), np.full_like(y, latitude - 20))[2]
        write(f"hill-{name}.tif", [(distances.max() - distances) / 2 / metres], crs.to_wkt(), transform)


def weights(rng: np.random.Generator) -> None:
    heat = rng.integers(0, 30, (4, 5)).astype("int16")
    write("heat.tif", [heat], 32633, from_origin(400_000, 5_500_000, 100, 100))
    zone = shapely.Polygon([(400_020, 5_499_990), (400_480, 5_499_900), (400_150, 5_499_620)])
    people = rng.integers(0, 9, (24, 30)).astype("float32")
    for name, place in {
        "nested": from_origin(400_000, 5_500_000, 20, 20),
        "offset": from_origin(399_990, 5_500_013, 19, 19),
    }.items():
        write(f"people-{name}.tif", [people], 32633, place)
        x, y = centres((24, 30), place)
        half = place.a / 2
        shares = shapely.area(shapely.box(x - half, y - half, x + half, y + half) & zone) / place.a**2
        rows, columns = (5_500_000 - y) // 100, (x - 400_000) // 100
        counted = people * shares * ((rows >= 0) & (rows < 4) & (columns >= 0) & (columns < 5))
        under = heat[rows.clip(0, 3).astype(int), columns.clip(0, 4).astype(int)]
        print(name, "people", counted.sum(), "their mean", (counted * under).sum() / counted.sum())


def main() -> None:
    HERE.mkdir(exist_ok=True)
    rng = np.random.default_rng(7)
    globe(rng)
    hills()
    weights(rng)
    identifiers = np.array([[2**53 + 1, 2**53 + 1, 2**53, 7]], "int64")
    write("identifiers.tif", [identifiers], 32633, from_origin(0, 1, 1, 1))
    extremes = np.array([[-128, 127, 0], [-128, 1, 2]], "int8")
    write("extremes.tif", [extremes], 32633, from_origin(0, 2, 1, 1))


if __name__ == "__main__":
    main()
