"""Runs seeded random jobs, compares sedonaj's answers with those of other libraries, and shrinks each job that differs
to one line of SQL. The exit status is 1 if any differs."""

import argparse
import itertools
import secrets
import sys
import tempfile
import time
import warnings
from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

import numpy as np

from differ.engine import Engine
from differ.families import FAMILIES
from differ.job import Folder
from differ.running import BATCH, JobName, Outcome, keep, run, shrink

LONGEST_SQL_SHOWN = 4000


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="scripts/differ", description=__doc__)
    parser.add_argument("--seed", type=int, default=secrets.randbelow(10**9), help="default: a fresh one")
    parser.add_argument("--jobs", type=int, default=1000, help="how many to run (default: %(default)s)")
    parser.add_argument("--only", nargs="+", choices=FAMILIES, metavar="FAMILY", help=f"of {', '.join(FAMILIES)}")
    parser.add_argument("--job", type=family_and_number, metavar="FAMILY:N", help="run this job alone, and keep it")
    parser.add_argument("--shrink", type=int, default=10, metavar="N", help="shrink the first N (default: %(default)s)")
    default = Path(__file__).parent.parent / "target" / "differ"
    parser.add_argument("--keep", type=Path, default=default, metavar="FOLDER", help="default: target/differ")
    return parser.parse_args()


def family_and_number(text: str) -> tuple[str, int]:
    family, number = text.split(":")
    if family not in FAMILIES:
        raise ValueError(family)
    return family, int(number)


def batches(seed: int, families: list[str]) -> Iterator[list[JobName]]:
    for first in itertools.count(0, BATCH):
        for family in families:
            yield [JobName(seed, family, number) for number in range(first, first + BATCH)]


def outcomes(names: Iterator[list[JobName]], engine: Engine) -> Iterator[tuple[JobName, Outcome, Folder]]:
    for batch in names:
        with tempfile.TemporaryDirectory(prefix="differ-") as scratch:
            folder = Folder(Path(scratch) / "files")
            for name in batch:
                if outcome := run(name, folder, engine, {}):
                    yield name, outcome, folder


def show_kept(name: JobName, outcome: Outcome, scratch: Folder, engine: Engine, under: Path) -> None:
    path = under.resolve() / f"{name.seed}-{name.family}-{name.number}"
    kept = keep(name, shrink(name, outcome, scratch, engine) if outcome.difference else outcome.thrown, path, engine)
    if outcome.difference:
        print(f"  shrunk to {kept.difference}" if kept and kept.difference else "  It did not differ when run again.")
    if kept:
        print(f"  {kept.sql}" if len(kept.sql) <= LONGEST_SQL_SHOWN else f"  {path / 'job.sql'}", flush=True)


def main() -> int:
    arguments = parse_arguments()
    # NaN stands for invalid pixels and for points that have no place, so the oracles meet it all the time.
    np.seterr(all="ignore")
    warnings.simplefilter("ignore")
    print(f"seed {arguments.seed}", flush=True)
    if arguments.job:
        names = iter([[JobName(arguments.seed, *arguments.job)]])
    else:
        names = batches(arguments.seed, arguments.only or list(FAMILIES))
    jobs: Counter[str] = Counter()
    differences: Counter[str] = Counter()
    start = time.monotonic()
    with closing(Engine()) as engine:
        for name, outcome, scratch in itertools.islice(outcomes(names, engine), arguments.jobs):
            jobs[name.family] += 1
            if outcome.difference:
                differences[name.family] += 1
                print(f"{name} differs in {outcome.difference}", flush=True)
            if (outcome.difference or arguments.job) and differences.total() <= arguments.shrink:
                show_kept(name, outcome, scratch, engine, arguments.keep)
    for family, count in differences.items():
        print(f"{family}: {count} of {jobs[family]} differ")
    print(
        f"{jobs.total()} jobs, {differences.total()} differences, {time.monotonic() - start:.0f} s, seed {arguments.seed}"
    )
    return 1 if differences else 0


sys.exit(main())
