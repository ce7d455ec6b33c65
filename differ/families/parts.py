"""Parts sum to the whole: the tiles of a raster, and zones that share their borders."""

import itertools

import numpy as np
import shapely

from differ.checks import ROUNDING, Array, assume, expect_close, rounding
from differ.files import any_file
from differ.grids import any_system
from differ.job import Job
from differ.rasters import HAIR, Raster, expect_raster
from differ.selection import by_centre, first_turn, wholly
from differ.systems import DEGREES
from differ.zones import Zone, any_zone

# The manual takes a grid that runs farther for an image, all of whose columns count.
FARTHEST_LATITUDE = 110


def run(job: Job) -> None:
    raster = any_file(job).raster.band(1)
    job.dice.pick("parts", [_tiles, _tiles_in_zone, _tiles_rejoined, _triangles, _globe])(job, raster)


def _tile_side(job: Job, axis: str, side: int) -> int:
    return side // job.dice.integer(axis, 1, 5) + 1


def _tiled(job: Job, raster: Raster, pad: bool) -> str:
    width, height = _tile_side(job, "x", raster.grid.width), _tile_side(job, "y", raster.grid.height)
    return f"(SELECT unnest(RS_Tile({raster.sql}, {width}, {height}, {str(pad).lower()})) AS t)"


def _expect_total(ours: list[float | None], values: Array, doubtful: Array | bool = False) -> None:
    """`doubtful` pixels may be left out, or count twice."""
    valid = ~np.isnan(values)
    error = np.abs(values[valid & doubtful]).sum() + rounding(values) * values.size
    expect_close("count", ours[0] or 0, valid.sum(), (valid & doubtful).sum() + HAIR)
    expect_close("sum", ours[1] or 0, np.nansum(values), error)


def _tiles(job: Job, raster: Raster) -> None:
    grid, pad = raster.grid, job.dice.chance("pad", 0.5)
    calls = "sum(RS_Count(t['tile'])), sum(RS_SummaryStats(t['tile'], 'sum'))"
    ours = job.row(f"SELECT {calls} FROM {_tiled(job, raster, pad)}")
    # Each tile counts its own places once, and knows nothing of those in another.
    counts = np.arange(grid.width) % _tile_side(job, "x", grid.width) < (grid.lap or grid.width)
    side = _tile_side(job, "y", grid.height)
    _, ends = grid.world(0, (np.arange(grid.height) // side + 1) * side)
    is_image = (pad and grid.system.geographic) & (np.abs(ends) > FARTHEST_LATITUDE)
    _expect_total(ours, np.where(counts | is_image[:, None], raster.values, np.nan))


def _tiles_in_zone(job: Job, raster: Raster) -> None:
    grid = raster.grid
    zone = any_zone(job.dice.part("zone"), grid)
    bounds = by_centre(grid, zone)
    assume(not grid.repeats)
    tiles = _tiled(job, raster, False)
    (ours,) = job.row(f"SELECT sum(RS_ZonalStats(t['tile'], {zone.sql}, 'count')) FROM {tiles}")
    least, most = (int((pixels & ~np.isnan(raster.values[0])).sum()) for pixels in (bounds.must, bounds.may))
    expect_close("count", ours or 0, min(max(ours or 0, least), most))


def _tiles_rejoined(job: Job, raster: Raster) -> None:
    assume(not raster.grid.repeats)
    tiles = _tiled(job, raster, False)
    expect_raster(job, raster.then(f"(SELECT RS_Mosaic_Aggr(t['tile'] ORDER BY t['y'], t['x']) FROM {tiles})"))


def _totals(job: Job, raster: Raster, zones: list[Zone]) -> list[float | None]:
    function = job.dice.pick("rule", ["RS_ZonalMoments", "RS_CoverageStats"])
    # No zone covers the half of a cell that lies beyond a pole.
    _, edges = raster.grid.in_system(DEGREES, np.zeros(2), np.array([0.0, raster.grid.height]))
    assume(function == "RS_ZonalMoments" or not (np.abs(edges) > 90).any())
    table = ", ".join(f"('{zone.text}')" for zone in zones)
    each = (
        f"SELECT {function}({raster.sql}, ST_GeomFromText(z, {zones[0].system.sql}), 1) AS s FROM (VALUES {table}) t(z)"
    )
    return job.row(f"SELECT sum(s['count']), sum(s['sum']) FROM ({each})")


def _triangles(job: Job, raster: Raster) -> None:
    """Triangles that fill a box around the grid. In its own CRS their corners are pixels' centres and corners."""
    grid, dice = raster.grid, job.dice
    system = any_system(dice, grid)
    assume(not grid.wide)
    inner = dice.bulk("corners").random((dice.integer("corners", 1, 6), 2)) * (grid.width, grid.height)
    inner = np.round(inner * 2) / 2
    far = max(grid.shape) / 2 + 2
    outer = [(x, y) for x in (-far, grid.width + far) for y in (-far, grid.height + far)]
    x, y = grid.in_system(system, *np.concatenate([inner, outer]).T)
    assume(np.isfinite(x).all() and max(np.ptp(x), np.ptp(y)) * system.metres < 1e7)
    triangles = shapely.get_parts(shapely.delaunay_triangles(shapely.MultiPoint(np.column_stack([x, y]))))
    whole = shapely.union_all(triangles)
    assume(by_centre(grid.window(-1, -1, grid.width + 2, grid.height + 2), Zone(system, whole, whole)).must.all())
    zones = [Zone(system, each, each) for each in triangles]
    # Zones that span a quarter of the globe on the grid's map share a border only to a tenth of a pixel.
    outline = shapely.get_coordinates(shapely.segmentize(whole, whole.length / 400))
    spans = np.ptp(grid.world(*grid.locate(system, *outline.T)), axis=1) * grid.system.metres
    is_large = system is not grid.system and not (spans < 1e7).all()
    doubtful = is_large and ~np.any([wholly(grid, zone) for zone in zones], 0)
    _expect_total(_totals(job, raster, zones), raster.values, doubtful)


def _globe(job: Job, raster: Raster) -> None:
    """Boxes that fill the world, on a grid that is all on the Earth."""
    grid, dice = raster.grid, job.dice
    rows, columns = np.mgrid[: grid.height + 1, : grid.width + 1]
    inset = 1 - ROUNDING
    assume(np.isfinite(grid.in_system(DEGREES, (columns - 1) * inset + 1, (rows - 1) * inset + 1)[0]).all())
    longitude, latitude = grid.in_system(DEGREES, grid.width * dice.unit("across"), grid.height * dice.unit("down"))
    assume(abs(latitude) < 90)
    meridians = sorted({-180, 180, *((float(longitude) + turn + 180) % 360 - 180 for turn in (0, 120, 240))})
    boxes = [
        shapely.box(west, south, east, north)
        for west, east in itertools.pairwise(meridians)
        for south, north in ((-90, latitude), (latitude, 90))
    ]
    zones = [Zone(DEGREES, box, box) for box in boxes]
    # In another CRS, zones so large share a border only to a tenth of a pixel.
    doubtful = ~np.any([wholly(grid, zone) for zone in zones], 0) & (not grid.system.is_like(DEGREES))
    _expect_total(_totals(job, raster, zones), np.where(first_turn(grid), raster.values, np.nan), doubtful)
