#!/usr/bin/env python3
"""Makes dem.tif and fields.geojson, the made-up data of the manual. Needs NumPy and rasterio."""

import json
from pathlib import Path

import numpy as np
import rasterio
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


def main() -> None:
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
