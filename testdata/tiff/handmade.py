"""A small TIFF writer, for the files that GDAL reads but does not write, and for damaged ones."""

import struct
from collections.abc import Sequence
from pathlib import Path

Value = str | bytes | Sequence[int] | Sequence[float]

SHORT_TAGS = {258, 259, 262, 266, 277, 284, 317, 320, 338, 339, 34735}
WIDTH, HEIGHT, BITS, COMPRESSION, PHOTOMETRIC, FILL_ORDER = 256, 257, 258, 259, 262, 266
OFFSETS, SAMPLES, ROWS, LENGTHS, FORMAT = 273, 277, 278, 279, 339
SCALE, TIES, KEYS, DOUBLES, TEXT, METADATA, NODATA = 33550, 33922, 34735, 34736, 34737, 42112, 42113


def encode(tag: int, value: Value) -> tuple[int, int, bytes]:
    """The type, count and bytes of a field."""
    if isinstance(value, str):
        value = value.encode() + b"\0"
    if isinstance(value, bytes):
        return 2, len(value), value
    kind, letter = (12, "d") if isinstance(value[0], float) else (3, "H") if tag in SHORT_TAGS else (4, "I")
    return kind, len(value), struct.pack(f"<{len(value)}{letter}", *value)


def write(path: Path, strips: Sequence[bytes], fields: dict[int, Value], next_directory: int | None = 0) -> None:
    """Writes strips, values, then the directory. An empty field is left out; no next directory means itself."""
    body = b"".join(strips)
    offsets = [8 + sum(map(len, strips[:index])) for index in range(len(strips))]
    defaults: dict[int, Value] = {BITS: [8], PHOTOMETRIC: [1], OFFSETS: offsets, LENGTHS: list(map(len, strips))}
    entries = []
    for tag, value in sorted((defaults | fields).items()):
        if len(value) == 0:
            continue
        kind, count, data = encode(tag, value)
        if len(data) > 4:
            body += b"\0" * (len(body) % 2)
            body, data = body + data, struct.pack("<I", 8 + len(body))
        entries.append(struct.pack("<HHI4s", tag, kind, count, data))
    body += b"\0" * (len(body) % 2)
    start = 8 + len(body)
    link = struct.pack("<I", start if next_directory is None else next_directory)
    path.write_bytes(
        struct.pack("<2sHI", b"II", 42, start) + body + struct.pack("<H", len(entries)) + b"".join(entries) + link
    )


def geo_keys(keys: dict[int, int | float | str]) -> dict[int, Value]:
    """The three fields that hold GeoTIFF's keys."""
    shorts, text = [1, 1, 0, len(keys)], ""
    doubles: list[float] = []
    for key, value in sorted(keys.items()):
        if isinstance(value, str):
            shorts += [key, TEXT, len(value) + 1, len(text)]
            text += value + "|"
        elif isinstance(value, float):
            shorts += [key, DOUBLES, 1, len(doubles)]
            doubles.append(value)
        else:
            shorts += [key, 0, 1, value]
    return {KEYS: shorts, DOUBLES: doubles, TEXT: text}
