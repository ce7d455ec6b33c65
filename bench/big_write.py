"""The memory that reprojecting and writing 1.8 GB of pixels takes."""

import tempfile
from pathlib import Path

from contenders import engine, started

MOST_MIB = 600


def measure(folder: Path, _runs: int) -> bool:
    with tempfile.TemporaryDirectory() as tmp, started(engine("sedonaj")) as ours:
        warped = f"RS_Transform(RS_FromPath('{folder}/big.tif'), 'EPSG:3857', 'Bilinear')"
        timing = ours.sql([f"SELECT RS_Width(RS_FromPath(RS_Write({warped}, '{tmp}/out.tif')))"])
    print(f"  {'sedonaj':22} {timing} (wanted under {MOST_MIB} MiB)", flush=True)
    return timing.peak_mib < MOST_MIB
