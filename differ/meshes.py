"""Grids that no affine transform describes, each with an exact formula from pixels to the Earth and back."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import pyproj
import rasterio
import rasterio.control
import rasterio.rpc
import rasterio.transform
import xarray

from differ.checks import Array
from differ.dice import Dice
from differ.job import quoted

Pair = tuple[Array, Array]
# Longitude and latitude: anywhere, across the antimeridian, and round each pole.
CENTRES = [(10.0, 50.0), (-70.0, -20.0), (179.9, 5.0), (0.0, 0.0), (30.0, 90.0), (-120.0, -89.5)]


@dataclass(frozen=True)
class Mesh:
    """A square of pixels on an azimuthal map, turned, sheared and bent. Each pixel holds its own index."""

    kind: str
    width: int
    height: int
    centre: tuple[float, float]
    metres: float
    turn: float
    bend: float
    mirrored: bool

    @cached_property
    def _map(self) -> pyproj.Proj:
        return pyproj.Proj(proj="laea", lon_0=self.centre[0], lat_0=self.centre[1], ellps="WGS84")

    @property
    def suffix(self) -> str:
        return ".tif" if self.kind in ("points", "rpcs") else ".nc"

    def _edges(self, axis: int) -> Array:
        """Of uneven axes, in degrees."""
        count, most = (self.width, 300) if axis == 0 else (self.height, 170)
        shares = np.cumsum([0, *(1.5 + np.sin(np.arange(count) * (0.7 + self.turn)))])
        span = min(self.metres * count / 1e5, most)
        start = self.centre[0] - span / 2 if axis == 0 else np.clip(self.centre[1] - span / 2, -90, 90 - span)
        edges = start + shares / shares[-1] * span
        return edges[::-1] if axis == 1 and not self.mirrored else edges

    def place(self, column: Array, row: Array) -> Pair:
        if self.kind == "axes":
            x, y = self._edges(0), self._edges(1)
            return np.interp(column, np.arange(len(x)), x), np.interp(row, np.arange(len(y)), y)
        across, down = column - self.width / 2, (row - self.height / 2) * (1 if self.mirrored else -1)
        across = across + self.bend * down**2 / self.height
        turned = (across + 1j * down) * np.exp(1j * self.turn) * self.metres
        longitude, latitude = self._map(turned.real, turned.imag, inverse=True)
        return np.asarray(longitude), np.asarray(latitude)

    def pixel(self, longitude: Array, latitude: Array) -> Pair:
        if self.kind == "axes":
            x, y, way = self._edges(0), self._edges(1), 1 if self.mirrored else -1
            longitude = (longitude - x[0]) % 360 + x[0]
            return np.interp(longitude, x, np.arange(len(x)), -9, -9), np.interp(
                latitude * way, y * way, np.arange(len(y)), -9, -9
            )
        east, north = self._map(longitude, latitude)
        turned = (np.asarray(east) + 1j * np.asarray(north)) / self.metres / np.exp(1j * self.turn)
        across = turned.real - self.bend * turned.imag**2 / self.height
        return across + self.width / 2, turned.imag * (1 if self.mirrored else -1) + self.height / 2

    def centres(self) -> Pair:
        return self.place(*np.meshgrid(np.arange(self.width) + 0.5, np.arange(self.height) + 0.5))

    def sql(self, path: Path) -> str:
        return (
            f"(SELECT raster FROM read_cube({quoted(path)}, 'v'))"
            if self.suffix == ".nc"
            else f"RS_FromPath({quoted(path)})"
        )

    def write(self, path: Path) -> None:
        numbers = np.arange(self.width * self.height, dtype="i4").reshape(self.height, self.width)
        writers: dict[str, Callable[[Path, Array], None]] = {
            "axes": self._axes,
            "points": self._points,
            "rpcs": self._rpcs,
        }
        writers.get(self.kind, self._cells)(path, numbers)

    def _axes(self, path: Path, numbers: Array) -> None:
        cube = xarray.Dataset({"v": (("lat", "lon"), numbers)})
        for name, edges in ("lon", self._edges(0)), ("lat", self._edges(1)):
            cube.coords[name] = (name, (edges[1:] + edges[:-1]) / 2, {"bounds": f"{name}_bnds"})
            cube[f"{name}_bnds"] = ((name, "nv"), np.stack([edges[:-1], edges[1:]], 1))
        cube.to_netcdf(path, engine="netcdf4")

    def _cells(self, path: Path, numbers: Array) -> None:
        cube = xarray.Dataset({"v": (("j", "i"), numbers)})
        columns, rows = np.meshgrid(np.arange(self.width), np.arange(self.height))
        corners = self.place(columns[..., None] + [0, 0, 1, 1], rows[..., None] + [0, 1, 1, 0])
        for name, units, centres, bounds in zip(("a", "b"), ("east", "north"), self.centres(), corners, strict=True):
            cube.coords[name] = (("j", "i"), centres, {"units": f"degrees_{units}"})
            if self.kind == "bounds":
                cube[name].attrs["bounds"], cube[f"{name}_bnds"] = f"{name}_bnds", (("j", "i", "nv"), bounds)
        cube.to_netcdf(path, engine="netcdf4")

    def _samples(self, count: int) -> tuple[Pair, Pair]:
        columns, rows = (
            axis.ravel() for axis in np.meshgrid(np.linspace(0, self.width, count), np.linspace(0, self.height, count))
        )
        return (columns, rows), self.place(columns, rows)

    def _tiff(self, path: Path, numbers: Array, **place: object) -> None:
        with rasterio.open(path, "w", "GTiff", self.width, self.height, 1, dtype="int32", **place) as out:
            out.write(numbers, 1)

    def _points(self, path: Path, numbers: Array) -> None:
        """On the azimuthal map, where they follow a polynomial of the second degree."""
        (columns, rows), places = self._samples(4)
        points = [
            rasterio.control.GroundControlPoint(*each) for each in zip(rows, columns, *self._map(*places), strict=True)
        ]
        self._tiff(path, numbers, gcps=points[1:], crs=self._map.crs.to_wkt())

    def _rpcs(self, path: Path, numbers: Array) -> None:
        (columns, rows), (longitudes, latitudes) = self._samples(12)
        span = self.metres * max(self.width, self.height) / 5e4
        x, y = ((longitudes - self.centre[0] + 180) % 360 - 180) / span, (latitudes - self.centre[1]) / span
        flat = {0: x**0, 1: x, 2: y, 4: x * y, 7: x * x, 8: y * y, 11: x**3, 12: x * y * y, 14: x * x * y, 15: y**3}

        def fitted(pixels: Array) -> list[float]:
            factors = dict(
                zip(flat, np.linalg.lstsq(np.stack(list(flat.values()), 1), (pixels - 0.5) / 100)[0], strict=True)
            )
            return [float(factors.get(term, 0)) for term in range(20)]

        one = [1.0] + [0.0] * 19
        scales = {"height_scale": 500, "lat_scale": span, "long_scale": span, "line_scale": 100, "samp_scale": 100}
        offsets = {
            "height_off": 100,
            "lat_off": self.centre[1],
            "long_off": self.centre[0],
            "line_off": 0,
            "samp_off": 0,
        }
        lists = {
            "line_num_coeff": fitted(rows),
            "line_den_coeff": one,
            "samp_num_coeff": fitted(columns),
            "samp_den_coeff": one,
        }
        rpcs = rasterio.rpc.RPC(**scales, **offsets, **lists)
        with rasterio.transform.RPCTransformer(rpcs) as gdal:
            found = gdal.rowcol(longitudes, latitudes, op=float)
        assert np.allclose(found, [rows, columns], atol=0.02), "the file is not as it was meant"
        self._tiff(path, numbers, rpcs=rpcs)


def any_mesh(dice: Dice) -> Mesh:
    kind = dice.pick("kind", ["cells", "bounds", "axes", "points", "rpcs"])
    centre = dice.pick("centre", CENTRES[:4] if kind == "rpcs" else CENTRES)
    width, height = dice.integer("width", 12, 70), dice.integer("height", 12, 50)
    largest = {"axes": 6e5, "rpcs": 1e3}.get(kind, 1e5)
    turn, bend = dice.real("turn", 0.2, 6), dice.real("bend", 0.05, 0.15)
    return Mesh(
        kind, width, height, centre, dice.magnitude("metres", 30, largest), turn, bend, dice.chance("mirrored", 0.4)
    )
