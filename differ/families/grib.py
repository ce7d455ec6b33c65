"""GRIB messages in any edition, packing, grid and order of scanning give ecCodes' values in ecCodes' places."""

import bz2
import gzip
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import eccodes
import numpy as np
import shapely

from differ.checks import Array, Unfit, expect_close, expect_equal
from differ.dice import Dice
from differ.job import Job, quoted

PACKINGS = ["simple", "complex", "complex_spatial_differencing", "jpeg", "png", "ccsds", "ieee"]
LEVELS = [850, 500]


@dataclass(frozen=True)
class Grib:
    edition: int
    grid: str
    packing: str
    bits: int
    width: int
    height: int
    west: float
    westwards: bool
    northwards: bool
    by_columns: bool
    has_gaps: bool
    is_constant: bool
    wrapping: str

    def _place(self) -> dict[str, Any]:
        first = {"latitudeOfFirstGridPointInDegrees": 40, "longitudeOfFirstGridPointInDegrees": self.west}
        size = {"Ni": self.width, "Nj": self.height}
        if self.grid in ("regular_ll", "rotated_ll", "globe"):
            step = 360 / self.width if self.grid == "globe" else 0.75
            x = [self.west, self.west + (self.width - 1) * step][:: -1 if self.westwards else 1]
            y = [-10, -10 + (self.height - 1) * 0.5][:: 1 if self.northwards else -1]
            ends = {
                f"{axis}Of{end}GridPointInDegrees": value if axis == "latitude" else value % 360
                for axis, values in (("longitude", x), ("latitude", y))
                for end, value in zip(("First", "Last"), values, strict=True)
            }
            pole = {"latitudeOfSouthernPoleInDegrees": -40, "longitudeOfSouthernPoleInDegrees": 10}
            steps = {"iDirectionIncrementInDegrees": step, "jDirectionIncrementInDegrees": 0.5}
            order = {
                "iScansNegatively": self.westwards,
                "jScansPositively": self.northwards,
                "jPointsAreConsecutive": self.by_columns,
            }
            return size | ends | steps | (pole if self.grid == "rotated_ll" else {}) | order
        # ecCodes places the points of a projected grid only in this order.
        projected = size | first | {"jScansPositively": 1}
        if self.grid == "mercator":
            last = {"latitudeOfLastGridPointInDegrees": 50, "longitudeOfLastGridPointInDegrees": (self.west + 10) % 360}
            return projected | last | {"LaDInDegrees": 30, "DiInMetres": 20_000, "DjInMetres": 20_000}
        projected |= {"DxInMetres": 20_000, "DyInMetres": 20_000}
        meridian, latitude = (
            (self.west + 10) % 360,
            {"LaDInDegrees": 35 if self.grid == "lambert" else 60} if self.edition == 2 else {},
        )
        if self.grid == "lambert":
            return projected | latitude | {"LoVInDegrees": meridian, "Latin1InDegrees": 35, "Latin2InDegrees": 55}
        return projected | latitude | {"orientationOfTheGridInDegrees": meridian}

    def _message(self, number: int) -> bytes:
        is_gaussian = self.grid.endswith("gg")
        sample = {"regular_gg": "regular_gg_pl", "reduced_gg": "reduced_gg_pl_32"}.get(self.grid, "regular_ll_pl")
        message = eccodes.codes_grib_new_from_samples(f"{sample}_grib{self.edition}")
        count = eccodes.codes_get_size(message, "values") if is_gaussian else self.width * self.height
        kind = {} if is_gaussian else {"gridType": self.grid.replace("globe", "regular_ll")} | self._place()
        when = {
            "dataDate": 20240228,
            "dataTime": 1800,
            "step": 6 * (number // 2),
            "level": LEVELS[number % 2],
            "shortName": "t",
        }
        for key, value in (kind | when | {"bitmapPresent": self.has_gaps, "bitsPerValue": self.bits}).items():
            eccodes.codes_set(message, key, int(value) if isinstance(value, bool) else value)
        values = 250 + number + np.random.default_rng(number).uniform(0, 0 if self.is_constant else 40, count)
        if self.has_gaps:
            values[::7] = 9999
        eccodes.codes_set_values(message, values)
        try:
            eccodes.codes_set(message, "packingType", f"grid_{self.packing}")
        except eccodes.CodesInternalError as error:
            # ecCodes cannot write every field as a PNG.
            raise Unfit from error
        return bytes(eccodes.codes_get_message(message))

    def write(self, path: Path) -> None:
        heading = b"****0000012345****\nYGUB00 KWBN 281800\r\r\n" if self.wrapping == "bulletins" else b""
        whole = b"".join(heading + self._message(number) for number in range(4))
        compressors: dict[str, Callable[[bytes], bytes]] = {"gzip": gzip.compress, "bzip2": bz2.compress}
        path.write_bytes(compressors.get(self.wrapping, bytes)(whole))

    def points(self, number: int) -> tuple[Array, Array, Array]:
        """Longitudes, latitudes and values, as ecCodes reads them."""
        message = eccodes.codes_new_from_message(self._message(number))
        longitudes, latitudes, values = (
            eccodes.codes_get_array(message, key) for key in ("longitudes", "latitudes", "values")
        )
        return longitudes, latitudes, np.where(values == 9999, np.nan, values)


def any_grib(dice: Dice) -> Grib:
    edition = dice.pick("edition", [2, 2, 1])
    grids = [
        "regular_ll",
        "globe",
        "rotated_ll",
        "regular_gg",
        "reduced_gg",
        "lambert",
        "polar_stereographic",
        "mercator",
    ]
    return Grib(
        edition,
        dice.pick("grid", grids),
        dice.pick("packing", PACKINGS) if edition == 2 else "simple",
        dice.pick("bits", [16, 8, 11, 24]),
        dice.pick("width", [36, 9, 45]),
        dice.integer("height", 2, 30),
        dice.pick("west", [0, 170, 350, 180, 262.5]),
        dice.chance("westwards", 0.3),
        dice.chance("northwards", 0.3),
        dice.chance("by columns", 0.3),
        dice.chance("gaps", 0.3),
        dice.chance("constant", 0.1),
        dice.pick("wrapping", ["none", "none", "bulletins", "gzip", "bzip2"]),
    )


def run(job: Job) -> None:
    grib = any_grib(job.dice.shared("grib"))
    try:
        path, number = quoted(job.folder.file(grib, ".grib", grib.write)), job.dice.integer("message", 0, 3)
    except eccodes.GribInternalError as error:
        # ecCodes cannot write every packing with every number of bits.
        raise Unfit from error
    longitudes, latitudes, values = grib.points(number)
    chosen = job.dice.bulk("points").choice(len(values), 100)
    points = f"ST_GeomFromText('{shapely.multipoints(np.stack([longitudes, latitudes], 1)[chosen]).wkt}', 4326)"
    way = job.dice.pick("way", ["cube", "fields", "bands"])
    if way == "bands":
        ours = job.value(f"RS_Values(RS_FromPath({path}), {points}, {number + 1})")
    else:
        table = (
            f"read_cube({path}, {quoted(job.dice.pick('name', ['t', 'TMP', '']))})"
            if way == "cube"
            else f"read_grib({path})"
        )
        time = ["2024-02-28 18:00", "2024-02-29 00:00"][number // 2] + ":00"
        rows = job.rows(
            f"SELECT RS_Values(raster, {points}) FROM {table} WHERE time = '{time}' AND level = {LEVELS[number % 2]}"
        )
        expect_equal("rows", len(rows), 1)
        ours = rows[0][0]
    # RS_FromPath unpacks in single precision.
    expect_close("values", ours, values[chosen], 1e-4 if way == "bands" else 1e-9)
