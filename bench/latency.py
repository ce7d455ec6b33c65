"""The time of one small request: a point, a map tile, and a start from nothing."""

import subprocess
import sys
import time
from pathlib import Path

from contenders import engine, java, python, started
from data import CELL, MAP_TILE, NORTH, WEST

REPEATS = 500
POINT_MS = 0.5


def whole_process_ms(command: list[str]) -> float:
    start = time.perf_counter()
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    return (time.perf_counter() - start) * 1e3


def measure(folder: Path, runs: int) -> bool:
    red = f"RS_FromPath('{folder}/red.tif')"
    point = f"SELECT RS_Value({red}, ST_Point({WEST + 4000.5 * CELL}, {NORTH - 4000.5 * CELL}, 32633))"
    tile = f"SELECT RS_AsPNG(RS_TileXYZ({red}, {', '.join(map(str, MAP_TILE))}))"
    square = [str(folder / "red.tif"), *map(str, (WEST + 3000 * CELL, NORTH - 3000 * CELL, 2000 * CELL))]
    points = [map(float, subprocess.check_output([*java(), "Points", *square]).split()) for _ in range(runs)]
    medians, singles, pairs = zip(*points, strict=True)
    point_ms, two_clients = min(medians), max(pairs) / max(singles)
    with started(engine("sedonaj")) as ours:
        tile_ms = min(ours.sql([tile], REPEATS).ms for _ in range(runs))
    with started(python("peers.py")) as peer:
        peer_point_ms, peer_tile_ms = (
            min(peer.ask(name, str(folder), "").ms for _ in range(10 * runs))
            for name in ("point_rasterio", "tile_rio_tiler")
        )
    peer_start = [sys.executable, "-c", "import sedonadb, sys; sedonadb.connect().sql(sys.argv[1]).show()", point]
    start_ms, peer_start_ms = (
        min(whole_process_ms(command) for _ in range(runs)) for command in ([*java(), "FirstResult", point], peer_start)
    )
    print(
        f"  a point       {point_ms:7.2f} ms; rasterio {peer_point_ms:.2f} ms (wanted less, and {POINT_MS} ms at most)"
    )
    print(f"  two clients   {two_clients:7.2f} times the {max(singles):.0f} queries a second of one (wanted 1.7)")
    print(f"  a map tile    {tile_ms:7.2f} ms; rio-tiler {peer_tile_ms:.2f} ms (wanted 3 times faster)")
    print(f"  first result  {start_ms:7.0f} ms; SedonaDB {peer_start_ms:.0f} ms (wanted no slower)", flush=True)
    are_points_quick = point_ms <= min(POINT_MS, peer_point_ms) and two_clients >= 1.7
    return are_points_quick and peer_tile_ms >= 3 * tile_ms and start_ms <= peer_start_ms
