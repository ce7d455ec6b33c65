"""Writes PNGs of 4 by 3 pixels with GDAL. In every band, pixel n holds n, or 256 n where it has 16 bits."""

from pathlib import Path

import numpy as np
import rasterio

KINDS = {
    "grey": (1, "uint8"),
    "palette": (1, "uint8"),
    "rgba": (4, "uint8"),
    "grey_alpha16": (2, "uint16"),
    "rgb16": (3, "uint16"),
}

with rasterio.Env(GDAL_PAM_ENABLED=False):
    for name, (bands, kind) in KINDS.items():
        with rasterio.open(Path(__file__).with_name(f"{name}.png"), "w", "PNG", 4, 3, bands, dtype=kind) as out:
            out.write(np.tile(np.arange(12, dtype=kind).reshape(3, 4), (bands, 1, 1)) << 8 * (kind == "uint16"))
            if name == "palette":
                out.write_colormap(1, {index: (20 * index, 7, 255 - index, 255) for index in range(12)})
