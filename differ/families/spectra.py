"""Many bands of a raw file, through GDAL, and joins that pair each of them with each of many points."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from differ.checks import Array, expect_close
from differ.job import Job, quoted

# The order in which a file holds bands, rows and columns.
AXES = {"bip": (1, 2, 0), "bil": (1, 0, 2), "bsq": (0, 1, 2)}
NODATA = 7


@dataclass(frozen=True)
class Scene:
    """ENVI, with pixels of one unit, and its top left corner at (0, 0)."""

    shape: tuple[int, int, int]
    interleave: str

    def values(self) -> Array:
        return np.random.default_rng(1).integers(0, 500, self.shape, "<i2")

    def write(self, path: Path) -> None:
        self.values().transpose(AXES[self.interleave]).tofile(path)
        bands, lines, samples = self.shape
        path.with_suffix(".hdr").write_text(
            f"ENVI\nsamples = {samples}\nlines = {lines}\nbands = {bands}\ndata type = 2\nbyte order = 0\n"
            f"interleave = {self.interleave}\ndata ignore value = {NODATA}\nmap info = {{Arbitrary, 1, 1, 0, 0, 1, 1}}\n"
        )


def run(job: Job) -> None:
    dice, shared = job.dice, job.dice.shared("scene")
    bands, height, width = (
        int(shared.magnitude(*limits)) for limits in [("bands", 5, 250), ("height", 2, 60), ("width", 200, 3000)]
    )
    scene = Scene((bands, height, width), shared.pick("interleave", ["bip", *AXES]))
    raster = f"RS_FromPath({quoted(job.folder.file(scene, '.img', scene.write))})"
    values = np.where(scene.values() == NODATA, np.nan, scene.values())
    if dice.chance("starved", 0.2):
        job.starve()

    # Some lie off the grid, and the first is NULL.
    count = int(dice.magnitude("points", 2, 200))
    rows, columns = dice.bulk("places").integers(0, (height + 1, width + 1), (count, 2)).T
    places = [f"({n}, {x + 0.5}, {-y - 0.5})" for n, x, y in zip(range(1, count), columns[1:], rows[1:], strict=True)]
    points = f"(SELECT n, ST_Point(x, y) AS p FROM (VALUES (0, NULL, NULL), {', '.join(places)}) t(n, x, y))"
    right = np.pad(values, ((0, 0), (0, 1), (0, 1)), constant_values=np.nan)[:, rows, columns].T
    right[0] = np.nan

    planes = f"(SELECT value AS b, RS_Band({raster}, [value::int]) AS r FROM range(1, {bands + 1}))"
    both = f"{planes}, {points}" if dice.chance("planes first", 0.5) else f"{points}, {planes}"
    ours = job.rows(
        f"SELECT RS_Value(r, p), RS_Value({raster}, p, b::int), RS_Values(r, p)[1] FROM {both} ORDER BY n, b"
    )
    expect_close("values", ours, np.repeat(right.reshape(-1, 1), 3, 1))
    lists = job.rows(f"SELECT RS_BandValues({raster}, p) FROM {points} WHERE n > 0 ORDER BY n")
    expect_close("spectra", [own for (own,) in lists], right[1:])
    if dice.chance("sums", 0.3):
        sums = job.rows(f"SELECT RS_SummaryStats(r, 'sum') FROM {planes} ORDER BY b")
        expect_close("sums", [own for (own,) in sums], np.nansum(values, (1, 2)))
