"""What a family works with: dice, a folder for files, and the engine."""

from collections.abc import Callable, Hashable
from pathlib import Path
from typing import Any

from differ.dice import Dice
from differ.engine import Engine, Rows


class Folder:
    """Holds the files of a batch, each of which is made once."""

    def __init__(self, path: Path) -> None:
        path.mkdir(parents=True)
        self.path = path
        self._names = 0
        self._made: dict[Hashable, Path] = {}

    def new(self, suffix: str) -> Path:
        self._names += 1
        return self.path / f"{self._names}{suffix}"

    def file(self, content: Hashable, suffix: str, write: Callable[[Path], None]) -> Path:
        if content not in self._made:
            path = self.new(suffix)
            write(path)
            self._made[content] = path
        return self._made[content]


class Job:
    def __init__(self, dice: Dice, folder: Folder, engine: Engine) -> None:
        self.dice = dice
        self.folder = folder
        self.statements: list[str] = []
        self._engine = engine

    def rows(self, statement: str) -> Rows:
        self.statements.append(statement)
        return self._engine.run(statement)

    def row(self, statement: str) -> list[Any]:
        (row,) = self.rows(statement)
        return row

    def value(self, expression: str) -> Any:
        return self.row(f"SELECT {expression}")[0]

    def starve(self) -> None:
        """Makes batches as small as they can be, which must change no answer."""
        self.rows("SET sedona.raster.max_batch_bytes = 1")
        if self.dice.chance("no cache", 0.5):
            self.rows("SET sedona.raster.cache_max_bytes = 0")
        if self.dice.chance("other partitions", 0.5):
            self.rows(f"SET datafusion.execution.target_partitions = {self.dice.pick('partitions', [1, 5])}")

    def finish(self) -> None:
        if any(statement.startswith(("SET", "CREATE")) for statement in self.statements):
            self._engine.renew_context()


def quoted(text: object) -> str:
    return "'" + str(text).replace("'", "''") + "'"
