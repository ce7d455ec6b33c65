"""The time of one small request: a point, a map tile, and a start from nothing."""

import subprocess
import sys
import time
from pathlib import Path

from contenders import engine, java, python, started
from data import CELL, MAP_TILE, NORTH, WEST

REPEATS = 2000


def whole_process_ms(command: list[str]) -> float:
    start = time.perf_counter()
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    return (time.perf_counter() - start) * 1e3


def measure(folder: Path, runs: int) -> bool:
    red = f"RS_FromPath('{folder}/red.tif')"
    point = f"SELECT RS_Value({red}, ST_Point({WEST + 4000.5 * CELL}, {NORTH - 4000.5 * CELL}, 32633))"
    tile = f"SELECT RS_AsPNG(RS_TileXYZ({red}, {', '.join(map(str, MAP_TILE))}))"
    with started(engine("sedonaj")) as ours:
        rounds = [[ours.sql([sql], REPEATS).ms for sql in ("SELECT 1", point, tile)] for _ in range(runs)]
    idle_ms, point_ms, tile_ms = map(min, zip(*rounds, strict=True))
    with started(python("peers.py")) as peer:
        peer_tile_ms = min(peer.ask("tile_rio_tiler", str(folder), "").ms for _ in range(10 * runs))
    peer_start = [sys.executable, "-c", "import sedonadb, sys; sedonadb.connect().sql(sys.argv[1]).show()", point]
    start_ms, peer_start_ms = (
        min(whole_process_ms(command) for _ in range(runs)) for command in ([*java(), "FirstResult", point], peer_start)
    )
    print(f"  a point       {point_ms:7.2f} ms; SELECT 1 {idle_ms:.2f} ms (wanted under 2 ms more)")
    print(f"  a map tile    {tile_ms:7.2f} ms; rio-tiler {peer_tile_ms:.2f} ms (wanted 3 times faster)")
    print(f"  first result  {start_ms:7.0f} ms; SedonaDB {peer_start_ms:.0f} ms (wanted no slower)", flush=True)
    return point_ms - idle_ms < 2 and peer_tile_ms >= 3 * tile_ms and start_ms <= peer_start_ms
