"""Zones from a sliver to the world, in the spellings that files have."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import shapely
from shapely import Geometry
from shapely.affinity import rotate, translate

from differ.checks import Array, assume
from differ.dice import Dice
from differ.grids import Grid, any_system, spot
from differ.systems import System, nearest_turn


@dataclass(frozen=True, eq=False)
class Zone:
    """`spelled` is what sedonaj gets. `shape` is what that means: valid, and with x running on across the seam."""

    system: System
    spelled: Geometry
    shape: Geometry
    is_valid: bool = True

    @property
    def text(self) -> str:
        return shapely.to_wkt(self.spelled, rounding_precision=-1)

    @property
    def sql(self) -> str:
        return f"ST_GeomFromText('{self.text}', {self.system.sql})"

    @cached_property
    def on_every_turn(self) -> Geometry:
        turn = self.system.turn
        copies = shapely.union_all([translate(self.shape, k * turn) for k in range(-2, 3)]) if turn else self.shape
        shapely.prepare(copies)
        return copies


def any_zone(dice: Dice, grid: Grid, system: System | None = None) -> Zone:
    """A polygon, or several."""
    system = system or any_system(dice, grid)
    if system.turn == 360 and system.reach > 1e7 and dice.chance("global", 0.25):
        return _global(dice, system, spot(dice, grid, system)[1])
    x, y, radius = _circle(dice, grid, system)
    kind = dice.pick("kind", ["box", "star", "star", "sliver", "holes", "parts", "overlap", "bow tie", "coast"])
    random = dice.bulk("vertices")

    def star(size: float, vertices: int, right: float = 0, up: float = 0, least: float = 0.4) -> Geometry:
        angles = (np.arange(vertices) + random.uniform(0, 0.4, vertices)) * 2 * math.pi / vertices
        lengths = size * radius * random.uniform(least, 1, vertices)
        offsets = np.column_stack([np.cos(angles), np.sin(angles)]) * lengths[:, None]
        return shapely.Polygon(offsets + (x + right * radius, y + up * radius))

    if kind == "box":
        shape = shapely.box(x - radius, y - radius * 0.6, x + radius, y + radius * 0.6)
    elif kind == "star":
        shape = star(1, dice.integer("corners", 3, 14))
    elif kind == "sliver":
        thickness = radius * dice.magnitude("thickness", 0.03, 1e-4)
        shape = rotate(shapely.Polygon([(x - radius, y), (x + radius, y), (x, y + thickness)]), random.uniform(0, 180))
    elif kind == "holes":
        holes = [star(0.25, 5, right).exterior for right in (-0.3, 0.3)[: dice.integer("holes", 1, 2)]]
        shape = shapely.Polygon(star(1, 9, least=0.8).exterior, holes)
    elif kind == "parts":
        cells = random.permutation(25)[: dice.integer("parts", 2, 25)]
        shape = shapely.MultiPolygon([star(0.14, 4, cell % 5 * 0.3 - 0.6, cell // 5 * 0.3 - 0.6) for cell in cells])
    elif kind == "overlap":
        shape = shapely.MultiPolygon([star(0.7, 5, -0.2), star(0.7, 5, 0.2)])
    elif kind == "bow tie":
        shape = shapely.Polygon(shapely.get_coordinates(star(1, 4, least=0.8))[[0, 2, 1, 3]])
    else:
        shape = star(1, int(dice.magnitude("coast", 30, 1500)), least=0.9)
    return _spell(dice, system, shapely.reverse(shape) if dice.chance("reversed", 0.5) else shape)


def any_line_or_points(dice: Dice, grid: Grid) -> Zone:
    system = any_system(dice, grid)
    x, y, radius = _circle(dice, grid, system)
    points = dice.bulk("vertices").uniform(-0.7, 0.7, (dice.integer("vertices", 2, 6), 2)) * radius + (x, y)
    return _spell(dice, system, dice.pick("kind", [shapely.MultiPoint, shapely.LineString])(points))


def _circle(dice: Dice, grid: Grid, system: System) -> tuple[float, float, float]:
    """Where a zone lies, and how far it reaches."""
    x, y = spot(dice, grid, system)
    pixels = (
        dice.magnitude("small", 3, 0.05)
        if dice.chance("tiny", 0.2)
        else max(grid.shape) * dice.magnitude("size", 0.15, 1.5)
    )
    radius = min(pixels * grid.pixel_metres, system.reach * 0.4) / system.metres
    if system.geographic:
        quarter = (system.turn or 0) / 4
        y = float(np.clip(y, radius - quarter, quarter - radius))
    return x, y, radius


def _spell(dice: Dice, system: System, drawn: Geometry) -> Zone:
    shape = shapely.union_all(shapely.make_valid(shapely.get_parts(drawn))) if not drawn.is_valid else drawn
    assume(shape.geom_type != "GeometryCollection")
    turn = system.turn
    if not turn or not system.geographic:
        return Zone(system, drawn, shape, drawn.is_valid)
    spelling = dice.pick("spelling", ["runs on", "jumps", "cut", "from 0"])

    def wrapped(points: Array) -> Array:
        return np.column_stack([nearest_turn(points[:, 0], 0, turn), points[:, 1]])

    if spelling == "jumps":
        # Only an edge that seems to span three quarters of a turn is taken for a jump.
        assume(drawn.is_valid or drawn.bounds[2] - drawn.bounds[0] < turn / 4)
        short = shapely.segmentize(drawn, turn / 4.1) if drawn.is_valid else drawn
        return Zone(system, shapely.transform(short, wrapped), shape, drawn.is_valid)
    if spelling == "cut" and shape.area:
        world = shapely.box(-turn / 2, -turn / 4, turn / 2, turn / 4)
        parts = shapely.get_parts([translate(shape, k * turn).intersection(world) for k in (-1, 0, 1)])
        cut = shapely.MultiPolygon([part for part in parts if part.area])
        return Zone(system, cut, cut)
    if spelling == "from 0" and drawn.bounds[0] < 0:
        return Zone(system, translate(drawn, turn), shape, drawn.is_valid)
    return Zone(system, drawn, shape, drawn.is_valid)


def _global(dice: Dice, system: System, near: float) -> Zone:
    """One that reaches a pole or goes round the globe, with a border near a latitude."""
    latitude = float(np.clip(near, -88.3, 88.3))
    pole = math.copysign(90, latitude)
    kind = dice.pick("kind", ["world", "cap", "rest", "belt", "sector", "ring"])
    if kind == "ring" and abs(latitude) > 10:
        corners = dice.integer("corners", 5, 40)
        longitudes = (np.arange(corners) + dice.real("start", 0.3, 0.9)) * 360 / corners - 180
        latitudes = latitude + dice.bulk("ring").uniform(-0.1, 0.1, corners) * (90 - abs(latitude))
        ring = list(zip(longitudes, latitudes, strict=True))
        west, east = longitudes[0], longitudes[0] + 360
        # On one turn exactly, so that its copies meet.
        turns = [(x + shift, y) for shift in (-360, 0, 360) for x, y in ring]
        cap = shapely.Polygon([*turns, (east + 360, pole), (west - 360, pole)])
        spelled = shapely.Polygon(ring[::-1] if dice.chance("reversed", 0.5) else ring)
        return Zone(system, spelled, cap.intersection(shapely.box(-180, -90, 180, 90)))
    west = dice.pick("west", [-180, -180, 0])
    if kind == "sector":
        west = dice.real("from", -171, 179)
        box = shapely.box(west, latitude, west + dice.real("degrees", 20, 175), pole)
    else:
        other = {"rest": -pole, "belt": latitude - math.copysign(dice.real("degrees", 40, 1), latitude)}.get(kind, pole)
        box = shapely.box(west, -pole if kind == "world" else latitude, west + 360, other)
    return Zone(system, box, box)
