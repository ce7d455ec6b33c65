"""Runs each contender in a process of its own, so that its peak memory is its own."""

import functools
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).resolve().parent
CLASSES = HERE.parent / "target/bench"
# For our whole process, on any workload.
MOST_MIB = 600


@dataclass(frozen=True)
class Timing:
    ms: float
    processor_ms: float
    value: str
    peak_mib: float

    def __str__(self) -> str:
        return f"{self.ms:9.1f} ms {self.processor_ms:8.0f} ms of processor {self.peak_mib:6.0f} MiB  {self.value:.30}"


def fastest(timings: list[Timing]) -> Timing:
    """The best run, with the highest peak of all."""
    best = min(timings, key=lambda timing: timing.ms)
    return Timing(best.ms, best.processor_ms, best.value, max(timing.peak_mib for timing in timings))


@functools.cache
def java() -> list[str]:
    """Builds what is out of date, and gives the command that a main class completes."""
    classpath = subprocess.check_output([HERE.parent / "scripts/sedonaj", "classpath"], text=True).strip()
    subprocess.run(["javac", "-proc:none", "-cp", classpath, "-d", CLASSES, *HERE.glob("*.java")], check=True)
    return ["java", "-cp", f"{CLASSES}:{classpath}"]


def python(script: str) -> list[str]:
    return [sys.executable, "-B", "-W", "ignore", str(HERE / script)]


class Contender:
    """A process that answers a line of words with a line of wall time, processor time and value."""

    def __init__(self, process: subprocess.Popen[str]) -> None:
        self.process = process

    def ask(self, *words: str) -> Timing:
        assert self.process.stdin and self.process.stdout
        print(*words, sep="\t", file=self.process.stdin, flush=True)
        answer = self.process.stdout.readline()
        if not answer:
            sys.exit(f"a contender failed on: {words}")
        ms, processor_ms, value = answer.rstrip("\n").split("\t", 2)
        peak = Path(f"/proc/{self.process.pid}/status").read_text().split("VmHWM:")[1].split()[0]
        return Timing(float(ms), float(processor_ms), value, int(peak) / 1024)

    def sql(self, statements: list[str], repeats: int = 1) -> Timing:
        """Times the last statement, in a fresh context."""
        return self.ask(str(repeats), *statements)


@contextmanager
def started(command: list[str]) -> Iterator[Contender]:
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield Contender(process)
        finally:
            process.kill()


def engine(name: str) -> list[str]:
    return python("sedonadb_runner.py") if name == "sedonadb" else [*java(), "Runner"]
