"""Coordinate systems of every kind, and points moved between them by pyproj."""

import math
from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np
import pyproj

from differ.checks import Array
from differ.dice import Dice
from differ.job import quoted

Box = tuple[float, float, float, float]

EARTH_RADIUS = 6_371_000
# A point that comes back from another system further off than this has no place there. Datums differ by less.
LOST_METRES = 1500


@dataclass(frozen=True, eq=False)
class System:
    """`home` is where it is used, in degrees, and `reach` the widest that a grid or a zone in it gets, in metres.
    `whole` is a box around all that it shows, and `finest` the smallest pixel that its formulas bear."""

    definition: str
    home: Box = (-180, -80, 180, 80)
    reach: float = 2e7
    whole: Box | None = None
    cylindrical: bool = False
    finest: float = 1

    @cached_property
    def crs(self) -> pyproj.CRS:
        return pyproj.CRS(self.definition)

    @cached_property
    def text(self) -> str:
        return self.crs.to_wkt() if self.definition.startswith("+") else self.definition

    @property
    def sql(self) -> str:
        return quoted(self.text)

    @cached_property
    def geographic(self) -> bool:
        return self.crs.is_geographic

    @cached_property
    def metres(self) -> float:
        """In one unit of its axes; for an angle, about so many along a meridian."""
        return self.crs.axis_info[0].unit_conversion_factor * (EARTH_RADIUS if self.geographic else 1)

    @cached_property
    def turn(self) -> float | None:
        """After how many units x repeats."""
        if self.geographic:
            return round(2 * math.pi * EARTH_RADIUS / self.metres)
        return 2 * self.whole[2] if self.whole and self.cylindrical else None

    def is_like(self, other: "System") -> bool:
        return self.crs.equals(other.crs, ignore_axis_order=True)

    def is_home(self, longitude: float, latitude: float) -> bool:
        west, south, east, north = self.home
        return (longitude - west) % 360 <= east - west and south <= latitude <= north

    def somewhere(self, dice: Dice) -> tuple[float, float]:
        west, south, east, north = self.home
        longitude = dice.real("longitude", west, east)
        x, y = move(DEGREES, self, longitude, dice.real("latitude", south, north))
        return float(x), float(y)


def _around(x: float, y: float) -> Box:
    return -x, -y, x, y


_EQUATOR = math.pi * 6_378_137
_GLOBE = (-180, -90, 180, 90)
_ARCTIC, _ANTARCTIC = (-180, 55, 180, 90), (-180, -90, 180, -55)

DEGREES = System("EPSG:4326", _GLOBE)
WEB_MERCATOR = System("EPSG:3857", whole=_around(_EQUATOR, _EQUATOR), cylindrical=True)
UTM = System("EPSG:32633", (10, 5, 20, 80), 2e6)

SYSTEMS = [
    UTM,
    DEGREES,
    WEB_MERCATOR,
    # Angles: longitude first, other datums, grads from Paris, another prime meridian, a rotated pole.
    System("OGC:CRS84", _GLOBE),
    System("EPSG:4269", (-110, 33, -85, 45), 1e6, finest=100),
    System("EPSG:4807", (0, 44.5, 5, 48.5), 3e5),
    System("+proj=longlat +ellps=intl +towgs84=-87,-98,-121 +type=crs"),
    System("+proj=longlat +ellps=WGS84 +towgs84=0,0,0 +pm=jakarta +type=crs"),
    System(
        "+proj=ob_tran +o_proj=longlat +o_lat_p=39.25 +o_lon_p=0 +lon_0=18 +datum=WGS84 +type=crs", (-20, 25, 50, 70)
    ),
    # Transverse and oblique: the south, both sides of 180, other datums, northing first.
    System("EPSG:32760", (174, -70, 183, -5), 2e6),
    System("EPSG:32601", (177, 5, 186, 75), 2e6),
    System("EPSG:27700", (-3, 52, -1, 54), 2e5),
    System("EPSG:2193", (168, -46, 178, -36), 1e6),
    System("EPSG:3006", (12, 56, 22, 68), 1e6),
    System("EPSG:2056", (7.5, 46.5, 9, 47.2), 1e5),
    # Cylinders: Mercator on the ellipsoid and around the Pacific, plate carrée, EASE-2.
    System("EPSG:3395", whole=_around(_EQUATOR, 1.5e7), cylindrical=True),
    System("EPSG:3832", whole=_around(_EQUATOR, 1.5e7), cylindrical=True),
    System("EPSG:4087", whole=_around(_EQUATOR, _EQUATOR / 2), cylindrical=True),
    System("EPSG:6933", whole=_around(17_367_530.445161372, 7_314_540.83), cylindrical=True),
    # Poles: stereographic, and EASE-2's equal areas.
    System("EPSG:3413", _ARCTIC, 8e6, _around(4e6, 5e6)),
    System("EPSG:3031", _ANTARCTIC, 8e6, _around(3.3e6, 3.3e6)),
    System("EPSG:6931", _ARCTIC, 1e7, _around(9e6, 9e6)),
    # Cones: Albers, across 180 too; Lambert, in feet too.
    System("EPSG:5070", (-115, 30, -80, 47), 6e6, finest=100),
    System("+proj=aea +lat_1=55 +lat_2=65 +lat_0=50 +lon_0=-154 +datum=WGS84 +type=crs", (170, 50, 230, 72), 6e6),
    System("EPSG:3577", (115, -40, 152, -12), 5e6),
    System("EPSG:2154", (-2, 43, 7, 50), 3e6),
    System("EPSG:2263", (-74.2, 40.5, -72, 41.2), 2e5, finest=100),
    System("+proj=lcc +lat_1=25 +lat_2=25 +lat_0=25 +lon_0=-95 +R=6371229 +type=crs", (-130, 15, -60, 58), 8e6),
    # Azimuths: equal areas, equal distances, and views from space.
    System("EPSG:3035", (-10, 36, 35, 68), 6e6),
    System("+proj=aeqd +lat_0=-20 +lon_0=170 +datum=WGS84 +type=crs", (130, -60, 210, 20), 1e7),
    System("+proj=ortho +lat_0=45 +lon_0=20 +R=6371000 +type=crs", (-20, 10, 60, 80), 1e7, _around(6.5e6, 6.5e6)),
    System("+proj=geos +h=35785831 +lon_0=0 +datum=WGS84 +type=crs", (-50, -50, 50, 50), 1e7, _around(5.57e6, 5.57e6)),
    System(
        "+proj=geos +h=35786023 +lon_0=-137 +sweep=x +datum=WGS84 +type=crs",
        (173, -50, 273, 50),
        1e7,
        _around(5.434e6, 5.434e6),
    ),
    # The world: Mollweide, MODIS's sinusoid, Robinson, and Equal Earth around Greenwich and the Pacific.
    System("ESRI:54009", whole=_around(18_041_000, 9_021_000)),
    System("+proj=sinu +R=6371007.181 +type=crs", whole=_around(20_015_109.354, 10_007_554.677)),
    System("ESRI:54030", whole=_around(17_006_000, 8_626_000), finest=2000),
    System("EPSG:8857", whole=_around(17_244_000, 8_393_000)),
    System("EPSG:8859", whole=_around(17_244_000, 8_393_000)),
]


@cache
def _transformer(source: System, target: System) -> pyproj.Transformer:
    try:
        return pyproj.Transformer.from_crs(source.crs, target.crs, always_xy=True)
    except pyproj.exceptions.ProjError:
        # PROJ chooses among datum shifts by their areas, and gives up if a map shows none of those.
        return pyproj.transformer.TransformerGroup(source.crs, target.crs, always_xy=True).transformers[0]


def move(source: System, target: System, x: Array | float, y: Array | float) -> tuple[Array, Array]:
    """NaN for a point that has no place in either. PROJ often gives numbers for those, which do not lead back."""
    x, y = np.array(x, float), np.array(y, float)
    if source is target:
        return x, y
    transformer = _transformer(source, target)
    there = transformer.transform(x, y)
    back = np.array(transformer.transform(*there, direction="INVERSE"))
    if not np.isfinite(back).all():
        # Rounding may put a point on the rim of a world map just off it.
        inside = transformer.transform(there[0] * (1 - 1e-9), there[1], direction="INVERSE")
        back = np.where(np.isfinite(back), back, inside)
    back_x, back_y = back
    across = nearest_turn(back_x - x, 0, source.turn)
    placed = np.isfinite(across)
    if source.geographic:
        across = across * np.cos(y * source.metres / EARTH_RADIUS)
        placed &= np.abs(y) <= (source.turn or 0) / 4
    placed &= np.hypot(across, back_y - y) * source.metres < LOST_METRES
    return np.where(placed, there[0], np.nan), np.where(placed, there[1], np.nan)


@cache
def rim(source: System, target: System) -> tuple[Array, Array]:
    """Points in `source`, just inside the rim of its map, that have a place in `target`."""
    x, y = _rim(source)
    placed = np.isfinite(move(source, target, x, y)[0])
    return x[placed], y[placed]


@cache
def _rim(system: System) -> Array:
    if not system.whole or np.isfinite(move(system, DEGREES, *system.whole[2:])[0]):
        return np.empty((2, 0))
    angles = np.linspace(0, 2 * math.pi, 2048, endpoint=False)
    rays = np.array([np.cos(angles), np.sin(angles)]) * math.hypot(*system.whole[2:])
    inside = np.zeros(len(angles))
    for step in 0.5 ** np.arange(1, 23):
        inside += step * np.isfinite(move(system, DEGREES, *rays * (inside + step))[0])
    return rays * inside


def nearest_turn(x: Array, near: Array | float, turn: float | None) -> Array:
    return x + np.round((near - x) / turn) * turn if turn else x
