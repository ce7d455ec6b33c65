"""Scenes saved in any format."""

from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from differ.cubes import Cube, any_cube
from differ.grids import Grid, any_grid
from differ.job import Job
from differ.rasters import Raster
from differ.scenes import PATTERNS, Scene, any_scene
from differ.tiffs import Tiff, any_tiff


@dataclass(frozen=True)
class File:
    scene: Scene
    layout: Tiff | Cube
    path: Path

    @property
    def raster(self) -> Raster:
        scene = self.scene
        return Raster(self.layout.sql(self.path), scene.grid, scene.unpacked, not scene.packing, scene.nodata)


@lru_cache(maxsize=16)
def _interned(scene: Scene) -> Scene:
    """The first of equal scenes, which has its pixels already."""
    return scene


def save(job: Job, scene: Scene, layout: Tiff | Cube) -> File:
    scene = _interned(scene)
    return File(scene, layout, job.folder.file((scene, layout), layout.suffix, lambda path: layout.write(scene, path)))


def any_file(
    job: Job, grid: Grid | None = None, name: str = "file", patterns: list[str] = PATTERNS, cubes: float = 0.15
) -> File:
    """The same for a whole batch. `cubes` is the share of NetCDF and Zarr."""
    dice = job.dice.shared(name)
    grid = grid or any_grid(dice.part("grid"))
    if dice.chance("cube", cubes) and not grid.skewed and min(grid.shape) > 1:
        # Near the ends of an integer type lies NetCDF's default fill.
        scene = any_scene(dice, grid, [each for each in patterns if each not in ("extremes", "counting")], in_cube=True)
        return save(job, scene, any_cube(dice, scene))
    return save(job, any_scene(dice, grid, patterns, in_cube=False), any_tiff(dice))


def numbered(job: Job, grid: Grid) -> str:
    """A raster whose pixels hold their own index, so that counting its values tells which of them a zone selects.
    A column that repeats another has that one's numbers."""
    return save(job, Scene(grid), Tiff(block=(16, 16))).raster.sql
