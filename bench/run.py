"""Times sedonaj beside its peers and the floor, which only decompresses the blocks that are needed.

Every contender has all cores, a started process, zones in memory, a warm page cache and no cache of its own.
A figure is the best of --runs. Answers must agree. The first run writes 4 GB of input.
"""

import argparse
import math
import os
import sys
import tempfile
import uuid
from dataclasses import replace
from pathlib import Path

import big_write
import data
import exchange
import growth
import latency
from contenders import MOST_MIB, Timing, engine, fastest, python, started
from server import Server
from workloads import WORKLOADS, Workload

OTHER_MEASURES = {
    "growth": growth.measure,
    "latency": latency.measure,
    "big_write": big_write.measure,
    "exchange": exchange.measure,
}


def time_contender(name: str, load: Workload, server: Server, runs: int) -> Timing:
    timings = []
    if name in ("sedonaj", "sedonadb"):
        with started(engine(name)) as contender:
            for _ in range(runs):
                with tempfile.TemporaryDirectory() as tmp:
                    url = f"{server.url}/{uuid.uuid4()}"
                    timings.append(contender.sql(load.statements(dir=server.folder, url=url, tmp=tmp)))
    else:
        # GDAL's block cache lasts as long as its process.
        for _ in range(runs):
            with started(python("peers.py")) as contender:
                timings.append(contender.ask(name, str(server.folder), f"{server.url}/{uuid.uuid4()}"))
    print(f"  {name:22} {fastest(timings)}", flush=True)
    return fastest(timings)


def compare(load: Workload, server: Server, runs: int) -> bool:
    peers = [time_contender(name, load, server, runs) for name in load.peers]
    floor = time_contender(load.floor, load, server, runs) if load.floor else None
    ours = time_contender("sedonaj", load, server, runs)
    best = min(peers, key=lambda timing: timing.ms)
    faults = []
    if not math.isclose(float(peers[0].value), float(ours.value), rel_tol=load.tolerance):
        faults.append("WRONG ANSWER")
    if ours.peak_mib > MOST_MIB:
        faults.append("too much memory")
    ratios = [f"{best.ms / ours.ms:.1f}x the best peer (wanted {load.lead:g})"]
    if floor:
        ratios.append(f"{ours.ms / floor.ms:.1f}x the floor (wanted {load.near:g})")
    print("  " + "; ".join(faults + ratios), flush=True)
    return not faults and best.ms >= load.lead * ours.ms and (not floor or ours.ms <= load.near * floor.ms)


def main() -> int:
    known = [*WORKLOADS, *OTHER_MEASURES]
    parser = argparse.ArgumentParser("scripts/bench", description=__doc__)
    parser.add_argument("workloads", nargs="*", metavar="WORKLOAD", help=f"all by default: {' '.join(known)}")
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--seed", type=int, default=1, help="of the input")
    parser.add_argument("--lead", type=float, help="ask only for this ratio to the best peer")
    parser.add_argument("--alone", action="store_true", help="time sedonaj only, as for a profile")
    args = parser.parse_args()
    if unknown := set(args.workloads) - set(known):
        parser.error(f"no workload is named {', '.join(sorted(unknown))}")
    os.environ |= {"DO_NOT_TRACK": "true", "SCARF_NO_ANALYTICS": "true"}
    folder = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / f"sedonaj/bench-{args.seed}"
    data.write_all(folder, args.seed)
    server = Server(folder, delay=0.03)

    names, short = args.workloads or known, []
    for name in names:
        print(name, flush=True)
        if name in OTHER_MEASURES:
            on_target = OTHER_MEASURES[name](folder, args.runs)
        elif args.alone:
            time_contender("sedonaj", WORKLOADS[name], server, args.runs)
            continue
        else:
            load = replace(WORKLOADS[name], lead=args.lead, floor=None) if args.lead else WORKLOADS[name]
            on_target = compare(load, server, args.runs)
        if not on_target:
            short.append(name)
    if not args.alone:
        print(f"{len(names) - len(short)} of {len(names)} on target; short: {' '.join(short) or 'none'}")
    return 1 if short else 0


if __name__ == "__main__":
    sys.exit(main())
