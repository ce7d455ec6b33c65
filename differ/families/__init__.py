"""A family makes a job from its dice, runs it, and raises `Difference` if sedonaj's answer is not the right one."""

from collections.abc import Callable

from differ.families import (
    archives,
    chains,
    clips,
    coverage,
    grib,
    joins,
    maths,
    meshes,
    mosaics,
    opening,
    parts,
    polygons,
    predicates,
    sampling,
    shapes,
    tables,
    terrain,
    warps,
    writing,
    zonal,
)
from differ.job import Job

FAMILIES: dict[str, Callable[[Job], None]] = {
    "opening": opening.run,
    "zonal": zonal.run,
    "coverage": coverage.run,
    "sampling": sampling.run,
    "clips": clips.run,
    "warps": warps.run,
    "mosaics": mosaics.run,
    "maths": maths.run,
    "terrain": terrain.run,
    "polygons": polygons.run,
    "predicates": predicates.run,
    "joins": joins.run,
    "parts": parts.run,
    "chains": chains.run,
    "writing": writing.run,
    "tables": tables.run,
    "shapes": shapes.run,
    "meshes": meshes.run,
    "grib": grib.run,
    "archives": archives.run,
}
