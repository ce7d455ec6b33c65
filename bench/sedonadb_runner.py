"""Runner.java's protocol over SedonaDB, without repeats. Its own readers stand in for our table functions."""

import glob
import re
import sys
import time
from typing import Any

import sedonadb


def translate(db: Any, sql: str) -> str:
    def as_view(match: re.Match[str]) -> str:
        reader, location = match[1], match[2]
        if reader == "raster":
            paths = ",".join(f"('{path}')" for path in sorted(glob.glob(location)))
            frame = db.sql(f"SELECT path, RS_FromPath(path) AS raster FROM (VALUES {paths}) t(path)")
        else:
            frame = db.read_parquet(location)
        frame.to_view(f"read{match.start()}", overwrite=True)
        return f"read{match.start()}"

    return re.sub(r"read_(raster|vector)\('([^']*)'\)", as_view, sql)


def run(statements: list[str]) -> None:
    db = sedonadb.connect()
    for statement in statements:
        sql = translate(db, statement)
        wall, processor = time.perf_counter(), time.process_time()
        table = db.sql(sql).to_arrow_table()
    wall, processor = time.perf_counter() - wall, time.process_time() - processor
    print(wall * 1e3, processor * 1e3, table.columns[-1][0].as_py(), sep="\t", flush=True)


if __name__ == "__main__":
    for line in sys.stdin:
        run(line.rstrip("\n").split("\t")[1:])
