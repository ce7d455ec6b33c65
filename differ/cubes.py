"""NetCDF files and Zarr stores, as xarray writes them."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, Literal

import numpy as np
import xarray

from differ.dice import Dice
from differ.job import quoted
from differ.scenes import VALID_MAX, Scene
from differ.systems import System

Kind = Literal[2, 3, "NETCDF4", "NETCDF3_CLASSIC"]


@dataclass(frozen=True)
class Cube:
    """The variable `v`, with a `step` for each band. `kind` is a NetCDF format, or a version of Zarr."""

    kind: Kind
    chunks: tuple[int, int, int]
    fill_attribute: str
    x_first: bool

    @property
    def suffix(self) -> str:
        return ".nc" if isinstance(self.kind, str) else ".zarr"

    def write(self, scene: Scene, path: Path) -> None:
        grid = scene.grid
        mapping, axes = _cf_attributes(grid.system)
        attributes: dict[str, Any] = {"grid_mapping": "crs"}
        if scene.nodata is not None:
            attributes[self.fill_attribute] = np.dtype(scene.pixel_type).type(scene.nodata)
        if scene.marker == "range":
            attributes["valid_max"] = np.dtype(scene.pixel_type).type(VALID_MAX)
        stored = scene.stored
        if self.kind == "NETCDF3_CLASSIC" and stored.dtype.kind == "u":
            signed = scene.pixel_type[1:]
            stored = stored.view(signed)
            attributes = {
                name: value.view(signed) if isinstance(value, np.integer) else value
                for name, value in attributes.items()
            } | {"_Unsigned": "true"}
        if scene.packing:
            attributes |= {"scale_factor": float(scene.packing[0]), "add_offset": float(scene.packing[1])}
        x, y = grid.world(*grid.centres())
        coordinates = {"step": np.arange(scene.bands), "y": ("y", y[:, 0], axes["Y"]), "x": ("x", x[0], axes["X"])}
        variables = {"v": (("step", "y", "x"), stored, attributes), "crs": ((), np.int32(0), mapping)}
        cube = xarray.Dataset(variables, coordinates)
        if self.x_first:
            cube = cube.transpose("step", "x", "y")
        chunks = tuple(min(pair) for pair in zip(self.chunks, cube["v"].shape, strict=True))
        if scene.marker == "default fill":
            # Else xarray gives floats a fill of NaN.
            cube["v"].encoding["_FillValue"] = None
        if isinstance(self.kind, int):
            cube["v"].encoding["chunks"] = chunks
            cube.to_zarr(path, zarr_format=self.kind)
        else:
            cube["v"].encoding |= {"chunksizes": chunks, "zlib": True} if self.kind == "NETCDF4" else {}
            cube.to_netcdf(path, format=self.kind, engine="netcdf4")

    def sql(self, path: Path) -> str:
        return f"(SELECT RS_Stack_Aggr(raster, step) FROM read_cube({quoted(path)}, 'v'))"


@cache
def _cf_attributes(system: System) -> tuple[dict[str, Any], dict[str, dict[str, Any]]]:
    """Of the grid mapping and of the axes."""
    axes = {axis["axis"]: axis for axis in system.crs.cs_to_cf()}
    if len(axes) < 2 or system.turn == 400:
        # pyproj takes both axes of a polar system for one, and any angle for degrees.
        axes = {"X": {"axis": "X"}, "Y": {"axis": "Y"}}
    return system.crs.to_cf(), axes


def any_cube(dice: Dice, scene: Scene) -> Cube:
    kinds: list[Kind] = ["NETCDF4"] if scene.marker == "default fill" else [2, 3, "NETCDF4"]
    # The classic format has no wider integers, and holds unsigned ones in signed types, which have no default fill.
    if not scene.pixel_type.endswith("int64") and (scene.pixel_type[0] != "u" or scene.marker != "default fill"):
        kinds.append("NETCDF3_CLASSIC")
    kind = dice.pick("kind", kinds)
    # Zarr 2 cannot tell a nodata of 0 from its default fill, unless the values are packed.
    if kind == 2 and scene.nodata == 0 and not scene.packing:
        kind = 3
    chunks = dice.pick("chunks", [(1, 600, 600), (2, 16, 20), (5, 11, 13)])
    return Cube(kind, chunks, dice.pick("fill", ["_FillValue", "missing_value"]), dice.chance("x first", 0.1))
