"""Runs one job, and shrinks it if it fails."""

import shutil
import time
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from differ.checks import Difference, Unfit
from differ.dice import Dice
from differ.engine import Engine
from differ.families import FAMILIES
from differ.job import Folder, Job

BATCH = 12
SHRINK_SECONDS = 20


@dataclass(frozen=True)
class JobName:
    seed: int
    family: str
    number: int

    def __str__(self) -> str:
        return f"{self.family}:{self.number}"


@dataclass(frozen=True)
class Outcome:
    thrown: Mapping[str, float]
    sql: str
    difference: Difference | None


def run(name: JobName, folder: Folder, engine: Engine, loaded: Mapping[str, float]) -> Outcome | None:
    """None if the job is unfit."""
    family = f"{name.seed} {name.family}"
    job = Job(Dice(f"{family} job {name.number}", f"{family} batch {name.number // BATCH}", loaded), folder, engine)
    difference = None
    try:
        if job.dice.chance("starved", 0.05):
            job.starve()
        FAMILIES[name.family](job)
    except Unfit:
        return None
    except Difference as found:
        difference = found
    except Exception as fault:
        fault.add_note(f"in the job --seed {name.seed} --job {name}")
        raise
    finally:
        job.finish()
    return Outcome(job.dice.thrown, "; ".join(job.statements), difference)


def shrink(name: JobName, failure: Outcome, scratch: Folder, engine: Engine) -> Mapping[str, float]:
    """Lowers one throw after another, for as long as the job goes on failing in the same way."""
    assert failure.difference
    subject, deadline = failure.difference.subject, time.monotonic() + SHRINK_SECONDS
    for factor in (0, 0.5, 0.5, 0):
        for key in list(failure.thrown):
            if failure.thrown.get(key) and time.monotonic() < deadline:
                simpler = run(name, scratch, engine, {**failure.thrown, key: failure.thrown[key] * factor})
                if simpler and simpler.difference and simpler.difference.subject == subject:
                    failure = simpler
    return failure.thrown


def keep(name: JobName, thrown: Mapping[str, float], path: Path, engine: Engine) -> Outcome | None:
    """Runs a job once more, on files that stay in `path` beside its SQL."""
    shutil.rmtree(path, ignore_errors=True)
    outcome = run(name, Folder(path), engine, thrown)
    if outcome:
        (path / "job.sql").write_text(outcome.sql + "\n")
    return outcome
