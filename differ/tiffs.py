"""GeoTIFFs, as rasterio writes and reads them."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import rasterio

from differ.checks import Array
from differ.dice import Dice
from differ.job import quoted
from differ.scenes import Scene
from differ.systems import System


@dataclass(frozen=True)
class Tiff:
    block: tuple[int, int] | int | None = None
    compression: str = "none"
    predictor: bool = False
    interleave: str = "pixel"
    big_endian: bool = False
    bigtiff: bool = False
    point: bool = False
    sidecars: bool = False

    suffix = ".tif"

    def write(self, scene: Scene, path: Path) -> None:
        options: dict[str, Any] = {"compress": self.compression, "interleave": self.interleave}
        if isinstance(self.block, tuple):
            options |= {"tiled": True, "blockxsize": self.block[0], "blockysize": self.block[1]}
        elif self.block:
            options["blockysize"] = self.block
        if self.predictor and self.compression in ("deflate", "lzw", "zstd"):
            options["predictor"] = 3 if scene.pixel_type.startswith("float") and not self.big_endian else 2
        grid = scene.grid
        with (
            rasterio.Env(GDAL_TIFF_INTERNAL_MASK=not self.sidecars),
            rasterio.open(
                path,
                "w",
                "GTiff",
                grid.width,
                grid.height,
                scene.bands,
                gdal_crs(grid.system),
                grid.affine,
                scene.pixel_type,
                scene.nodata,
                photometric="minisblack",
                endianness="big" if self.big_endian else "little",
                bigtiff="yes" if self.bigtiff else "no",
                profile="baseline" if self.sidecars else "gdalgeotiff",
                **options,
            ) as file,
        ):
            if self.point and not self.sidecars:
                file.update_tags(AREA_OR_POINT="Point")
            if scene.packing:
                file.scales, file.offsets = ([number] * scene.bands for number in scene.packing)
            file.write(scene.stored)
            if scene.marker == "mask" and scene.gaps != "none":
                file.write_mask(~scene.invalid[0])

    def sql(self, path: Path) -> str:
        return f"RS_FromPath({quoted(path)})"


@cache
def gdal_crs(system: System) -> rasterio.CRS:
    return rasterio.CRS.from_user_input(system.text)


def any_tiff(dice: Dice) -> Tiff:
    blocks: list[tuple[int, int] | int | None] = [None, (16, 16), (32, 16), 1, 7]
    return Tiff(
        dice.pick("block", blocks),
        dice.pick("compression", ["none", "deflate", "lzw", "zstd", "packbits", "lzma"]),
        dice.chance("predictor", 0.5),
        dice.pick("interleave", ["pixel", "band"]),
        dice.chance("big-endian", 0.15),
        dice.chance("bigtiff", 0.15),
        dice.chance("point", 0.15),
        dice.chance("sidecars", 0.1),
    )


def read_with_rasterio(file: rasterio.DatasetReader) -> Array:
    """Real values, with NaN for invalid ones. GDAL lets a mask override the nodata; we apply both."""
    stored = file.read()
    invalid = file.read_masks() == 0
    if file.nodata is not None:
        invalid |= stored == np.array(file.nodata).astype(stored.dtype)
    scales, offsets = (np.reshape(numbers, (-1, 1, 1)) for numbers in (file.scales, file.offsets))
    return np.where(invalid, np.nan, stored.astype(float) * scales + offsets)
