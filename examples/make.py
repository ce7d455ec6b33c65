#!/usr/bin/env python3
"""Makes the made-up data of the manual. Needs NumPy, rasterio, xarray and zarr."""

import json
from pathlib import Path

import numpy as np
import rasterio
import xarray
from numpy.typing import NDArray
from rasterio.transform import from_origin
from rasterio.warp import transform

HERE = Path(__file__).parent
CRS = "EPSG:32633"
WIDTH, HEIGHT = 512, 384
GRID = from_origin(500_000, 5_200_000, 30, 30)

# Each field's crop, and its corners as (column, row), counter-clockwise on the map.
FIELDS = {
    "North meadow": ("grass", [(70, 40), (62, 98), (150, 110), (161, 48)]),
    "Long acre": ("wheat", [(210, 70), (204, 101), (402, 135), (409, 106)]),
    "Mill field": ("barley", [(96, 190), (80, 262), (140, 300), (196, 255), (175, 186)]),
    "Orchard": ("apples", [(270, 200), (262, 249), (318, 257), (325, 207)]),
    "High pasture": ("grass", [(380, 240), (352, 330), (462, 345), (470, 262)]),
}


def noise(random: np.random.Generator, feature_pixels: float) -> NDArray[np.float64]:
    """Smooth noise of unit deviation, whose features are about so many pixels across."""
    frequency = np.hypot(np.fft.fftfreq(HEIGHT)[:, None], np.fft.rfftfreq(WIDTH))
    spectrum = np.fft.rfft2(random.standard_normal((HEIGHT, WIDTH)))
    smooth = np.fft.irfft2(spectrum * np.exp(-((frequency * feature_pixels) ** 2)))
    return np.asarray(smooth / smooth.std())


def terrain() -> NDArray[np.float32]:
    """Valleys and ridges, which are rougher the higher they stand."""
    random = np.random.default_rng(7)
    relief = np.abs(noise(random, 210))
    roughness = 0.25 + relief / relief.max()
    metres = 420 + 380 * relief + 60 * noise(random, 260)
    for size in (96, 48, 24, 12, 6):
        metres += 1.7 * size * roughness * (0.8 - np.abs(noise(random, size)))
    # Quarter metres compress to half the size.
    return np.asarray(np.round(metres * 4) / 4, dtype=np.float32)


def field(name: str, crop: str, corners: list[tuple[int, int]]) -> str:
    """A feature in longitude and latitude, as one line of GeoJSON."""
    east, north = zip(*(GRID * corner for corner in [*corners, corners[0]]), strict=True)
    degrees = zip(*transform(CRS, "EPSG:4326", east, north), strict=True)
    ring = [[round(x, 6), round(y, 6)] for x, y in degrees]
    return json.dumps(
        {
            "type": "Feature",
            "properties": {"name": name, "crop": crop},
            "geometry": {"type": "Polygon", "coordinates": [ring]},
        }
    )


def write_scenes() -> None:
    """Red, near infrared and Sentinel-2's scene classes, in pixels of 120 m. The valleys green up by July."""
    random = np.random.default_rng(11)
    metres = terrain()[::4, ::4]
    for day, season in {"2024-05-04": 0.5, "2024-06-13": 0.8, "2024-07-23": 1.0}.items():
        green = season * np.clip(1.3 - metres / 1100 + 0.1 * noise(random, 60)[::4, ::4], 0, 1)
        cloud = noise(random, 150)[::4, ::4] > 1.1
        red, infrared = np.where(cloud, 6000, 1800 - 1400 * green), np.where(cloud, 6200, 2200 + 2400 * green)
        classes = np.select([cloud, metres < 380, green > 0.3], [9, 6, 4], 5)
        (HERE / "scenes").mkdir(exist_ok=True)
        with rasterio.open(
            HERE / "scenes" / f"{day}.tif",
            "w",
            driver="COG",
            width=WIDTH // 4,
            height=HEIGHT // 4,
            count=3,
            dtype="uint16",
            crs=CRS,
            transform=GRID * GRID.scale(4),
            nodata=0,
            blocksize=128,
            compress="deflate",
            predictor="yes",
        ) as scene:
            scene.write(np.stack([np.round(red, -1), np.round(infrared, -1), classes]).astype("u2"))
            scene.descriptions = ("red", "nir", "scl")


def write_rain() -> None:
    """Millimetres in each month of a year, on a grid of a twentieth of a degree."""
    months = np.arange("2024-01", "2025-01", dtype="datetime64[M]").astype("datetime64[ns]")
    season = 80 - 45 * np.cos(np.arange(12) * np.pi / 6)
    rain = season[:, None, None] * np.random.default_rng(13).uniform(0.7, 1.3, (12, 4, 6))
    xarray.Dataset(
        {"rain": (("time", "lat", "lon"), rain.round().astype("f4"), {"units": "mm"})},
        {"time": months, "lat": 46.975 - 0.05 * np.arange(4), "lon": 14.975 + 0.05 * np.arange(6)},
    ).to_zarr(HERE / "rain.zarr", mode="w", zarr_format=3, consolidated=False)


def main() -> None:
    write_scenes()
    write_rain()
    with rasterio.open(
        HERE / "dem.tif",
        "w",
        driver="COG",
        width=WIDTH,
        height=HEIGHT,
        count=1,
        dtype="float32",
        crs=CRS,
        transform=GRID,
        nodata=-9999,
        blocksize=128,
        compress="deflate",
        predictor="yes",
        overview_resampling="average",
    ) as dem:
        dem.write(terrain(), 1)
        dem.set_band_description(1, "elevation")
    features = ",\n".join(field(name, *rest) for name, rest in FIELDS.items())
    collection = f'{{"type": "FeatureCollection", "features": [\n{features}\n]}}\n'
    (HERE / "fields.geojson").write_text(collection, encoding="utf-8")


if __name__ == "__main__":
    main()
