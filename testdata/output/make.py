#!/usr/bin/env python3
"""Makes the rasters that the tests of the writers start from. Needs NumPy and rasterio."""

from pathlib import Path
from typing import Any

import numpy as np
import rasterio
from numpy.typing import NDArray
from rasterio.enums import ColorInterp
from rasterio.transform import from_origin

HERE = Path(__file__).parent
LAMBERT = "+proj=lcc +lat_0=41 +lon_0=-93 +lat_1=38 +lat_2=44 +x_0=1000 +datum=WGS84"


def create(name: str, pixels: NDArray[Any], crs: str = "EPSG:32633", nodata: float | None = None) -> Any:
    count, height, width = pixels.shape
    grid = from_origin(0, height, 1, 1)
    file = rasterio.open(HERE / name, "w", "GTiff", width, height, count, crs, grid, pixels.dtype, nodata)
    file.write(pixels)
    return file


def main() -> None:
    rows, columns = np.mgrid[:21, :35]
    ramp = (4 * columns + 100 * rows)[None].astype("int16")
    with rasterio.Env(GDAL_TIFF_INTERNAL_MASK=True), create("masked.tif", ramp) as file:
        file.write_mask(columns >= 3)
        file.set_band_description(1, "R&D <höhe>")
    create("nodata.tif", np.where(columns >= 3, ramp, -9999).astype("int16"), LAMBERT, -9999).close()
    with create("palette.tif", (columns % 2 * 2 + 1)[None].astype("uint8"), "EPSG:7415", 0) as file:
        file.write_colormap(1, {1: (10, 20, 30), 2: (0, 0, 0), 3: (200, 150, 100)})
    with create("alpha.tif", np.stack([columns, rows, rows + 50, (columns >= 3) * 255]).astype("uint8")) as file:
        file.colorinterp = [ColorInterp.red, ColorInterp.green, ColorInterp.blue, ColorInterp.alpha]
    with create("packed.tif", np.concatenate([ramp, ramp]), nodata=-9999) as file:
        file.scales, file.offsets = (0.5, 2e-5), (-10, 0)
    # The mask hides each even column, and the odd ones hold the nodata, but for one pixel.
    both = np.where((columns % 2 == 0) | ((columns == 33) & (rows == 19)), 7, 9)[None].astype("uint8")
    with rasterio.Env(GDAL_TIFF_INTERNAL_MASK=True), create("hidden.tif", both, nodata=9) as file:
        file.write_mask(columns % 2 == 1)
    speck = np.stack([columns + 1] * 3 + [(columns == 33) & (rows == 19)]).astype("uint8")
    with create("speck.tif", speck) as file:
        file.colorinterp = [ColorInterp.red, ColorInterp.green, ColorInterp.blue, ColorInterp.alpha]


if __name__ == "__main__":
    main()
