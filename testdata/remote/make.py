"""Writes the files that the tests of web servers and buckets serve, with rasterio."""

from pathlib import Path

import numpy as np
import rasterio
from rasterio.transform import from_origin

HERE = Path(__file__).parent
PLACE = {"count": 1, "crs": "EPSG:32633", "transform": from_origin(500000, 4000000, 10, 10)}


def main() -> None:
    # It states no nodata, which is left to a sidecar.
    with rasterio.open(HERE / "fill.tif", "w", width=2, height=2, dtype="int16", **PLACE) as file:
        file.write(np.array([[10, 10], [10, -9999]], "i2"), 1)
    # Noise, so that the tiles reach past the first 64 KiB.
    lossless = {"quality": 100, "reversible": True, "blockxsize": 128, "blockysize": 128}
    with rasterio.open(HERE / "tiles.jp2", "w", width=280, height=256, dtype="uint8", **PLACE, **lossless) as file:
        file.write(np.random.default_rng(1).integers(0, 256, (256, 280), "u1"), 1)


if __name__ == "__main__":
    main()
