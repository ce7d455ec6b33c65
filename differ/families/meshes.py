"""On uneven axes, curvilinear grids and scenes with control points or RPCs, each function finds the right cells."""

import numpy as np
import pyproj
import rasterio
import shapely

from differ.checks import Array, assume, expect_between, expect_close, expect_equal, expect_none
from differ.job import Job, quoted
from differ.meshes import Mesh, any_mesh

# Of a cell: between a centre and its corners a cell is flat, where the formula bends.
FLAT = 0.05


def run(job: Job) -> None:
    mesh = any_mesh(job.dice.shared("mesh"))
    raster = mesh.sql(job.folder.file(mesh, mesh.suffix, mesh.write))
    way = job.dice.pick("way", ["opened", "opened", "opened", ".parquet", ".nc", ".zarr", ".tif"])
    if way == ".tif" and mesh.kind == "rpcs":
        raster = f"RS_FromPath({quoted(job.value(f'RS_Write({raster}, {quoted(job.folder.new(way))})'))})"
    elif way not in ("opened", ".tif"):
        path = quoted(job.folder.new(way))
        job.rows(f"COPY (SELECT {raster} AS v) TO {path}")
        raster = f"(SELECT v FROM {path})" if way == ".parquet" else f"(SELECT raster FROM read_cube({path}, 'v'))"
    job.dice.pick("check", [_points, _zone, _zone, _coverage, _line, _areas, _warp, _footprint])(job, mesh, raster)


def _numbers(mesh: Mesh, columns: Array, rows: Array) -> tuple[Array, Array]:
    """Of the pixels at some positions, and whether a position is clear of their edges."""
    inside = (columns > 0) & (columns < mesh.width) & (rows > 0) & (rows < mesh.height)
    is_clear = (np.abs(columns - np.round(columns)) > FLAT) & (np.abs(rows - np.round(rows)) > FLAT)
    return np.where(inside, np.floor(rows) * mesh.width + np.floor(columns), np.nan), is_clear


def _geometry(job: Job, shape: shapely.Geometry) -> str:
    return f"ST_GeomFromText('{shape.wkt}'{'' if job.dice.chance('no crs', 0.2) else ', 4326'})"


def _points(job: Job, mesh: Mesh, raster: str) -> None:
    columns, rows = job.dice.bulk("points").uniform(0, 1, (2, 200)) * [[mesh.width], [mesh.height]]
    if mesh.kind != "axes":
        columns, rows = columns * 1.2 - 2, rows * 1.2 - 2
    right, is_clear = _numbers(mesh, columns, rows)
    points = shapely.multipoints(np.stack(mesh.place(columns, rows), 1))
    ours = np.array(job.value(f"RS_Values({raster}, {_geometry(job, points)})"), float)
    expect_close("values", ours[is_clear], right[is_clear])


def _star(job: Job, mesh: Mesh) -> shapely.Geometry:
    """In degrees. It may reach beyond the grid, hold all of it, or be a sliver of a cell."""
    dice = job.dice.part("zone")
    longitude, latitude = mesh.place(
        np.array(dice.real("x", 0.5, 0) * mesh.width), np.array(dice.real("y", 0.5, 0) * mesh.height)
    )
    radius = min(dice.magnitude("size", 10, dice.pick("other size", [0.1, 150])) * mesh.metres / 1e5, 60)
    if abs(latitude) + radius > 88:
        # A cap, or a slice of one.
        rim = np.sign(latitude) * max(abs(latitude) - radius, 0)
        west, east = dice.pick("sides", [(-180, 180), (-100, 20), (150, 230)])
        return shapely.box(west, min(rim, np.sign(latitude) * 90), east, max(rim, np.sign(latitude) * 90))
    angles = np.linspace(0, 2 * np.pi, dice.pick("vertices", [5, 12, 1500]), endpoint=False)
    ring = radius * dice.bulk("radii").uniform(0.6, 1, len(angles)) * np.exp(1j * angles)
    shell, hole = (np.stack([longitude + size * ring.real, latitude + size * ring.imag], 1) for size in (1, 0.3))
    return shapely.Polygon(shell, [hole] if dice.chance("hole", 0.3) else [])


def _holds(zone: shapely.Geometry, longitudes: Array, latitudes: Array) -> Array:
    shapely.prepare(zone)
    return np.any([shapely.contains_xy(zone, longitudes + turn, latitudes) for turn in (-360, 0, 360)], 0)


def _counts(job: Job, mesh: Mesh, raster: str, zone: str) -> Array:
    times = np.zeros(mesh.width * mesh.height)
    for entry in job.value(f"RS_ValueCounts({raster}, {zone})") or []:
        times[int(entry["value"])] = entry["count"]
    return times.reshape(mesh.height, mesh.width)


def _zone(job: Job, mesh: Mesh, raster: str) -> None:
    zone = _star(job, mesh)
    columns, rows = np.meshgrid(np.arange(mesh.width) + 0.5, np.arange(mesh.height) + 0.5)
    ours, right = _counts(job, mesh, raster, _geometry(job, zone)) > 0, _holds(zone, *mesh.centres())
    for row, column in np.argwhere(ours != right):
        near = FLAT * np.exp(2j * np.pi * np.arange(64) / 64) * np.linspace(0, 1, 12)[:, None] ** 2
        around = _holds(zone, *mesh.place(columns[row, column] + near.real, rows[row, column] + near.imag))
        expect_equal(f"pixel {column}, {row}", bool(ours[row, column] in around), True)


def _coverage(job: Job, mesh: Mesh, raster: str) -> None:
    zone = _star(job, mesh)
    columns, rows = job.dice.bulk("darts").uniform(0, 1, (2, 200_000)) * [[mesh.width], [mesh.height]]
    share, pixels = _holds(zone, *mesh.place(columns, rows)).mean(), mesh.width * mesh.height
    ours = job.value(f"RS_CoverageStats({raster}, {_geometry(job, zone)})['count']") or 0
    # Six deviations of the count of darts.
    expect_close(
        "covered cells", ours, share * pixels, pixels * (6 * np.sqrt((share + 1e-5) / len(rows)) + 0.01 * share)
    )


def _line(job: Job, mesh: Mesh, raster: str) -> None:
    zone = _star(job, mesh)
    assume(shapely.get_num_coordinates(zone) < 100)
    line = shapely.get_exterior_ring(zone)
    # The samples must be closer than the cells.
    assume(mesh.kind != "axes" or line.length / 4000 * 1e5 < mesh.metres)
    vertices = shapely.get_coordinates(line)
    along = np.linspace(vertices[:-1], vertices[1:], 4000).reshape(-1, 2)
    assume(pyproj.Geod(ellps="WGS84").inv(*along[:-1].T, *along[1:].T)[2].max() < mesh.metres / 2)
    numbers, is_clear = _numbers(mesh, *mesh.pixel(*along.T))
    least = len(np.unique(numbers[is_clear & ~np.isnan(numbers)]))
    ours = job.value(f"RS_ZonalStats({raster}, {_geometry(job, shapely.LineString(line))}, 1, 'count', true)") or 0
    expect_between("touched cells", ours, least, 1.5 * len(np.unique(numbers)) + 8)


def _areas(job: Job, mesh: Mesh, raster: str) -> None:
    along = np.linspace(0, 1, 500, endpoint=False)
    columns, rows = np.concatenate(
        [[along, 0 * along], [along**0, along], [1 - along, along**0], [0 * along, 1 - along]], 1
    )
    longitudes, latitudes = mesh.place(columns * mesh.width, rows * mesh.height)
    assume(np.ptp(longitudes) < 180 or mesh.kind != "axes")
    right = abs(pyproj.Geod(ellps="WGS84").polygon_area_perimeter(longitudes, latitudes)[0])
    expect_close("area", job.value(f"RS_SummaryStats(RS_PixelArea({raster}), 'sum')"), right, 2e-3 * right)


def _warp(job: Job, mesh: Mesh, raster: str) -> None:
    crs = job.dice.pick("crs", ["EPSG:4326", "EPSG:3413" if mesh.centre[1] > 0 else "EPSG:3031"])
    assume(crs == "EPSG:4326" or abs(mesh.centre[1]) > 40)
    path = job.value(f"RS_Write(RS_Transform({raster}, '{crs}'), {quoted(job.folder.new('.tif'))})")
    with rasterio.open(path) as warped:
        ours = warped.read(1, masked=True).astype(float).filled(np.nan)
        x, y = warped.transform * np.meshgrid(np.arange(warped.width) + 0.5, np.arange(warped.height) + 0.5)
    longitudes, latitudes = pyproj.Transformer.from_crs(crs, "EPSG:4326", always_xy=True).transform(x, y)
    columns, rows = mesh.pixel(longitudes, latitudes)
    right, is_clear = _numbers(mesh, columns, rows)
    is_clear &= (
        (np.abs(columns - np.round(columns)) > 2 * FLAT)
        & (np.abs(rows - np.round(rows)) > 2 * FLAT)
        & (np.abs(latitudes) < 90)
    )
    expect_none(
        "warped pixels", is_clear & (ours != right) & ~(np.isnan(ours) & np.isnan(right)), ours=ours, right=right
    )
    # On a pole, the usual pixel size can dwarf a small grid, as it does in GDAL.
    assume(len(ours) > 1)
    expect_equal("any pixel", bool(np.isfinite(ours).any()), True)


def _footprint(job: Job, mesh: Mesh, raster: str) -> None:
    column, row = job.dice.real("x", 0.5, -0.3) * mesh.width, job.dice.real("y", 0.5, 1.3) * mesh.height
    assume(mesh.kind != "axes" or (column > 0 and row < mesh.height))
    number, is_clear = _numbers(mesh, np.array(column), np.array(row))
    assume(is_clear)
    longitude, latitude = mesh.place(np.array(column), np.array(row))
    point = f"ST_Point({(longitude + 180) % 360 - 180}, {latitude}, 4326)"
    expect_equal("intersects", job.value(f"RS_Intersects({raster}, {point})"), bool(np.isfinite(number)))
    if np.isfinite(number):
        centre = f"RS_PixelAsCentroid(r, RS_WorldToRasterCoordX(r, {point}), RS_WorldToRasterCoordY(r, {point}))"
        expect_equal("own centre", job.row(f"SELECT RS_Value(r, {centre}) FROM (SELECT {raster} AS r)"), [number])
