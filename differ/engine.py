"""sedonaj in a child process, which speaks the line protocol of Runner.java."""

import json
import select
import subprocess
from typing import Any

from differ.checks import Difference

Rows = list[list[Any]]

COMMAND = ["java", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "--enable-native-access=ALL-UNNAMED", "Runner"]
PATIENCE_SECONDS = 60


class Engine:
    """Starts on first use, and again after a crash or a hang."""

    def __init__(self) -> None:
        self._process: subprocess.Popen[bytes] | None = None

    def run(self, statement: str) -> Rows:
        process = self._send(statement)
        assert process.stdout
        if not select.select([process.stdout], [], [], PATIENCE_SECONDS)[0]:
            self.close()
            raise Difference("hang", f"no answer in {PATIENCE_SECONDS} s")
        line = process.stdout.readline()
        if not line.startswith(b"{"):
            self.close()
            raise Difference("crash", "the JVM ended")
        answer = json.loads(line)
        if "error" in answer:
            raise Difference("error", answer["error"])
        return answer["rows"]

    def renew_context(self) -> None:
        self._send("")

    def close(self) -> None:
        if self._process:
            self._process.kill()
            self._process.wait()
            self._process = None

    def _send(self, line: str) -> subprocess.Popen[bytes]:
        self._process = self._process or _start()
        assert self._process.stdin
        self._process.stdin.write(line.encode() + b"\n")
        self._process.stdin.flush()
        return self._process


def _start() -> subprocess.Popen[bytes]:
    process = subprocess.Popen(COMMAND, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    assert process.stdin and process.stdout
    process.stdin.write(b"SELECT 1\n")
    process.stdin.flush()
    if not process.stdout.readline():
        raise SystemExit("sedonaj does not start")
    return process
