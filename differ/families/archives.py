"""A cube gives the same rows however it is kept, in any calendar, and what we write of it reads back elsewhere."""

import json
import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cftime
import h5py
import netCDF4
import numpy as np
import xarray

from differ.checks import Array, expect_close, expect_equal
from differ.dice import Dice
from differ.job import Job, quoted

UNITS = "hours since {year}-02-20 00:00:00"
FILL = -999
CLASSIC = ["NETCDF3_CLASSIC", "NETCDF3_64BIT_OFFSET", "NETCDF3_64BIT_DATA"]
KINDS = ["NETCDF4", *CLASSIC, "many files", "hdf5", "hdf5 latest", "zip", "sharded zip", "kerchunk"]


@dataclass(frozen=True)
class Archive:
    """The variables `a` and `b`, on a grid of degrees from (0, 0) on, with a step every 36 hours."""

    kind: str
    shape: tuple[int, int, int]
    chunks: tuple[int, int, int]
    dtype: str
    compression: str | None
    unlimited: int
    calendar: str
    year: int

    @property
    def suffix(self) -> str:
        return {"many files": "", "zip": ".zip", "sharded zip": ".zip", "kerchunk": ".json"}.get(self.kind, ".nc")

    def values(self, name: str) -> Array:
        values = np.random.default_rng(ord(name)).integers(0, 3000, self.shape).astype(self.dtype)
        values[-1, : self.chunks[1]] = FILL
        return values

    def times(self) -> list[Any]:
        return list(cftime.num2date(36 * np.arange(self.shape[0]), UNITS.format(year=self.year), self.calendar))

    def _axes(self, steps: slice) -> dict[str, tuple[Array, dict[str, str]]]:
        # Each file counts from an epoch of its own.
        units = UNITS.format(year=self.year - (steps.start or 0) % 2)
        counts = np.array(cftime.date2num(self.times()[steps], units, self.calendar), "f8")
        return {
            "time": (counts, {"units": units, "calendar": self.calendar}),
            "lat": (np.arange(self.shape[1]) + 0.5, {"units": "degrees_north"}),
            "lon": (np.arange(self.shape[2]) + 0.5, {"units": "degrees_east"}),
        }

    def _netcdf(self, path: Path, kind: Any, steps: slice, names: str = "ab") -> None:
        with netCDF4.Dataset(path, "w", format=kind) as file:
            for number, (name, (values, attributes)) in enumerate(self._axes(steps).items()):
                file.createDimension(
                    name, None if number < min(self.unlimited, 1 if kind in CLASSIC else 3) else len(values)
                )
                file.createVariable(name, "f8", (name,)).setncatts(attributes)
                file[name][:] = values
            for name in names:
                values = self.values(name)[steps]
                layout: dict[str, Any] = {"endian": "big" if self.dtype[0] == ">" else "little"}
                if self.compression or self.unlimited:
                    layout |= {
                        "chunksizes": np.minimum(self.chunks, values.shape),
                        "fletcher32": self.compression == "checked",
                    }
                    layout |= {"compression": {"checked": "zlib"}.get(self.compression or "", self.compression)}
                plain = kind in CLASSIC
                dtype = self.dtype[1:] if plain else self.dtype
                file.createVariable(name, dtype, ("time", "lat", "lon"), fill_value=FILL, **({} if plain else layout))[
                    :
                ] = values

    def _hdf5(self, path: Path) -> None:
        latest = self.kind == "hdf5 latest"
        with h5py.File(
            path, "w", libver="latest" if latest else "earliest", userblock_size=0 if latest else 512
        ) as file:
            for name, (values, attributes) in self._axes(slice(None)).items():
                file.create_dataset(name, data=values).attrs.update(attributes)
                file[name].make_scale(name)
            for name in "ab":
                most = [None if axis < self.unlimited else length for axis, length in enumerate(self.shape)]
                layout = {"chunks": tuple(np.minimum(self.chunks, self.shape)), "maxshape": most, "fillvalue": FILL}
                layout |= {"compression": "gzip", "shuffle": True} if self.compression else {}
                array, values = file.create_dataset(name, self.shape, self.dtype, **layout), self.values(name)
                # The chunks that hold only the fill are never written.
                array[:-1], array[-1, self.chunks[1] :] = values[:-1], values[-1, self.chunks[1] :]
                array.attrs["_FillValue"] = np.array(FILL, self.dtype)
                for axis, scale in enumerate(("time", "lat", "lon")):
                    array.dims[axis].attach_scale(file[scale])

    def _zarr(self, folder: Path, version: Any) -> None:
        axes = {name: (name, *axis) for name, axis in self._axes(slice(None)).items()}
        variables = {name: (tuple(axes), self.values(name).astype(self.dtype[1:])) for name in "ab"}
        shards = {"shards": tuple(2 * length for length in self.chunks)} if self.kind == "sharded zip" else {}
        encoding = {name: {"chunks": self.chunks, "_FillValue": FILL} | shards for name in "ab"}
        xarray.Dataset(variables, axes).to_zarr(
            folder, zarr_format=version, encoding=encoding, consolidated=self.unlimited > 0
        )

    def write(self, path: Path) -> None:
        folder = path.with_suffix(".store")
        if self.kind == "many files":
            path.mkdir()
            for start in range(0, self.shape[0], 3):
                for names in ["ab"] if start % 2 else "ab":
                    self._netcdf(path / f"{names}{start}.nc", "NETCDF4", slice(start, start + 3), names)
        elif self.kind.startswith("hdf5"):
            self._hdf5(path)
        elif self.kind.endswith("zip"):
            self._zarr(folder, 3 if self.kind == "sharded zip" else 2)
            shutil.make_archive(str(path.with_suffix("")), "zip", folder.parent, folder.name)
        elif self.kind == "kerchunk":
            self._zarr(folder, 2)
            references: dict[str, Any] = {}
            with path.with_suffix(".bin").open("wb") as chunks:
                for file in (file for file in folder.rglob("*") if file.is_file()):
                    key = str(file.relative_to(folder))
                    is_text = file.name.startswith(".")
                    references[key] = (
                        file.read_text() if is_text else ["{{u}}", chunks.tell(), chunks.write(file.read_bytes())]
                    )
            path.write_text(json.dumps({"version": 1, "templates": {"u": f"{path.stem}.bin"}, "refs": references}))
        else:
            self._netcdf(path, self.kind, slice(None))


def any_archive(dice: Dice) -> Archive:
    return Archive(
        dice.pick("kind", KINDS),
        (dice.integer("steps", 2, 14), dice.integer("rows", 2, 40), dice.integer("columns", 2, 50)),
        dice.pick("chunks", [(1, 16, 16), (3, 2, 3), (20, 50, 50)]),
        dice.pick("type", ["<i2", "<f4", ">f8", ">i4"]),
        dice.pick("compression", [None, "zlib", "checked"]),
        dice.integer("unlimited axes", 0, 2),
        dice.pick("calendar", ["standard", "360_day", "noleap", "all_leap", "julian"]),
        dice.pick("year", [2001, 2300, 1500, 2024]),
    )


def run(job: Job) -> None:
    archive = any_archive(job.dice.shared("archive"))
    table = f"read_cube({quoted(job.folder.file(archive, archive.suffix, archive.write))}, ['a', 'b'])"
    right = [np.where(archive.values(name) == FILL, np.nan, archive.values(name)) for name in "ab"]
    job.dice.pick("check", [_rows, _months, _written])(job, archive, table, right)


def _rows(job: Job, archive: Archive, table: str, right: list[Array]) -> None:
    row, column = job.dice.integer("row", 0, archive.shape[1] - 1), job.dice.integer("column", 0, archive.shape[2] - 1)
    value = f"RS_Value(b, ST_Point({column + 0.5}, {row + 0.5}, 4326))"
    rows = job.rows(
        f"SELECT CAST(time AS VARCHAR), coalesce(RS_SummaryStats(a, 'sum'), 0), {value} FROM {table} ORDER BY time"
    )
    expect_equal("times", [row[0] for row in rows], [time.isoformat() for time in archive.times()])
    expect_close(
        "values", [row[1:] for row in rows], np.stack([np.nansum(right[0], (1, 2)), right[1][:, row, column]], 1)
    )


def _months(job: Job, archive: Archive, table: str, _right: list[Array]) -> None:
    march = job.dice.pick("literal", ["", "DATE ", "TIMESTAMP "]) + f"'{archive.year}-03-01'"
    parts = "year(time), month(time), date_part('day', time), season(time), day(date_trunc('day', time))"
    rows = job.rows(f"SELECT {parts}, month(date_trunc('month', time)), time < {march} FROM {table} ORDER BY time")
    seasons = {2: "DJF", 3: "MAM"}
    right = [[t.year, t.month, t.day, seasons[t.month], t.day, t.month, t.month < 3] for t in archive.times()]
    expect_equal("parts of times", rows, right)


def _written(job: Job, archive: Archive, table: str, right: list[Array]) -> None:
    path, skipped = job.folder.new(job.dice.pick("format", [".nc", ".zarr"])), job.dice.chance("gap", 0.3)
    b = f"CASE WHEN time > (SELECT min(time) FROM {table}) THEN b END" if skipped else "b"
    job.rows(f"COPY (SELECT time, a, {b} AS b FROM {table} ORDER BY time DESC) TO {quoted(path)}")
    if skipped:
        right[1][0] = np.nan
    coder = xarray.coders.CFDatetimeCoder(use_cftime=True)
    with xarray.open_dataset(path, engine="zarr" if path.suffix == ".zarr" else "netcdf4", decode_times=coder) as cube:
        times = [time if isinstance(time, str) else time.isoformat() for time in cube["time"].to_numpy()]
        expect_equal("written times", times, [time.isoformat() for time in archive.times()])
        expect_close("written values", [cube["a"].to_numpy(), cube["b"].to_numpy()], right)
        expect_close("written longitudes", cube["lon"].to_numpy(), np.arange(archive.shape[2]) + 0.5)
    _rows(job, archive, f"read_cube({quoted(path)}, ['a', 'b'])", right)
