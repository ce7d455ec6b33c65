"""Writes files that name other files inside themselves, with h5py, pyhdf, rasterio and GeoPandas.

Each leads to the pixels 1, 2, 3 and 4. A test puts `target.*` in a folder above the others. Where a name must be
absolute, it is a run of slashes, whose end the test overwrites with the path of `target.bin`.
"""

import os
import sqlite3
import tempfile
from pathlib import Path

import geopandas
import h5py
import numpy as np
import rasterio
import shapely
from pyhdf.SD import SD, SDC

HERE = Path(__file__).resolve().parent
PIXELS = np.array([[1, 2], [3, 4]], "u1")
ROOM = "/" * 200


def write_hdf5() -> None:
    PIXELS.tofile(HERE / "target.bin")
    with h5py.File(HERE / "target.h5", "w") as file:
        file["v"] = PIXELS
    with h5py.File(HERE / "stored.h5", "w") as file:
        file.create_dataset("v", PIXELS.shape, "u1", external=[(ROOM, 0, PIXELS.size)])
    for name, source in [("virtual.h5", "../target.h5"), ("chained.h5", "virtual.h5")]:
        layout = h5py.VirtualLayout(PIXELS.shape, "u1")
        layout[:] = h5py.VirtualSource(source, "v", PIXELS.shape)
        with h5py.File(HERE / name, "w") as file:
            file.create_virtual_dataset("v", layout)
    with h5py.File(HERE / "linked.h5", "w") as file:
        file["v"] = h5py.ExternalLink("../target.h5", "v")
    with h5py.File(HERE / "pattern.h5", "w") as file:
        space = h5py.h5s.create_simple(PIXELS.shape, (h5py.h5s.UNLIMITED, 2))
        space.select_hyperslab((0, 0), (h5py.h5s.UNLIMITED, 1), (2, 1), PIXELS.shape)
        properties = h5py.h5p.create(h5py.h5p.DATASET_CREATE)
        properties.set_virtual(space, b"part%b.h5", b"v", h5py.h5s.create_simple(PIXELS.shape))
        h5py.h5d.create(file.id, b"v", h5py.h5t.NATIVE_UINT8, space, properties)


def write_hdf4() -> None:
    stand_in = "x" * len(ROOM)
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        file = SD("stored.hdf", SDC.WRITE | SDC.CREATE)
        variable = file.create("v", SDC.UINT8, PIXELS.shape)
        variable.setexternalfile(stand_in)
        variable[:] = PIXELS
        variable.endaccess()
        file.end()
        (HERE / "stored.hdf").write_bytes(Path("stored.hdf").read_bytes().replace(stand_in.encode(), ROOM.encode()))
        os.chdir(HERE)


def write_others() -> None:
    with rasterio.open(HERE / "idrisi.rst", "w", driver="RST", width=2, height=2, count=1, dtype="uint8") as file:
        file.write(PIXELS, 1)
    (HERE / "idrisi.rst.aux.xml").unlink(missing_ok=True)
    package = HERE / "virtual.gpkg"
    package.unlink(missing_ok=True)
    geopandas.GeoSeries([shapely.Point(1, 2)], crs=4326).to_file(package, SPATIAL_INDEX=False)
    database = sqlite3.connect(package, isolation_level=None)
    database.executescript("PRAGMA page_size = 1024; VACUUM; PRAGMA writable_schema = ON")
    table = f"CREATE VIRTUAL TABLE text USING VirtualText('{ROOM}', 'UTF-8', 0)"
    database.execute("INSERT INTO sqlite_master VALUES ('table', 'text', 'text', 0, ?)", [table])
    database.close()


if __name__ == "__main__":
    write_hdf5()
    write_hdf4()
    write_others()
