"""Writes the TIFF fixtures, and expected.jsonl with what GDAL reads in each. Needs rasterio."""

import json
import shutil
import warnings
import zlib
from pathlib import Path
from typing import Any

import handmade as raw
import numpy as np
import rasterio
import rasterio.shutil
import rasterio.warp
from numpy.typing import NDArray
from rasterio.crs import CRS
from rasterio.enums import ColorInterp, MaskFlags, Resampling
from rasterio.transform import Affine

HERE = Path(__file__).parent
WIDTH, HEIGHT = 37, 21
PLACE = Affine(30, 0, 500_000, 0, -30, 5_600_000)
TILES = {"tiled": True, "blockxsize": 16, "blockysize": 16}
WIDE_TILES = {"tiled": True, "blockxsize": 32, "blockysize": 16}
PLAIN: dict[int, raw.Value] = {raw.WIDTH: [4], raw.HEIGHT: [2]}
PLACED = PLAIN | {raw.SCALE: [30.0, 30.0, 0.0], raw.TIES: [0.0, 0.0, 0.0, 500_000.0, 200_000.0, 0.0]}
EIGHT = bytes(range(1, 9))


def pattern(dtype: str, count: int = 1, bits: int | None = None) -> NDArray[Any]:
    """Pixels that compress well, differ between bands, and use every byte of their type."""
    band, row, column = np.indices((count, HEIGHT, WIDTH), "uint64")
    steps = band * 50 + row * 7 + column * 3
    if np.dtype(dtype).kind == "f":
        return ((steps - 100.0) / 3).astype(dtype)
    spread = steps * np.uint64(0x0B0D_1113_171D_1F25)
    return np.asarray(spread if bits is None else spread % np.uint64(2**bits)).astype(dtype)


def smooth(count: int) -> NDArray[Any]:
    band, row, column = np.indices((count, HEIGHT, WIDTH))
    return np.asarray(20 + band * 30 + row * (1 + band) + column * (3 - band), "uint8")


def create(name: str, pixels: NDArray[Any], **options: Any) -> Any:
    count, height, width = pixels.shape
    profile = {"crs": "EPSG:32632", "transform": PLACE, "count": count, "dtype": pixels.dtype} | options
    file = rasterio.open(HERE / name, "w", "GTiff", width, height, **profile)
    file.write(pixels)
    return file


def write(name: str, pixels: NDArray[Any], **options: Any) -> None:
    create(name, pixels, **options).close()


def encodings() -> None:
    for dtype in ["uint8", "int8", "uint16", "int16", "uint32", "int32", "uint64", "int64", "float32", "float64"]:
        write(f"read/{dtype}.tif", pattern(dtype), compress="deflate", predictor=2, **WIDE_TILES)
    for codec in ["none", "lzw", "zstd", "packbits", "lzma", "lerc", "lerc_deflate", "lerc_zstd"]:
        write(f"read/{codec}-strips.tif", pattern("uint16", 2), compress=codec, blockysize=8)
    write("read/none-tiles.tif", pattern("uint8"), **TILES)
    for count in [2, 3, 4, 5]:
        write(
            f"read/chunky-{count}.tif", pattern("uint8", count), compress="zstd", predictor=2, photometric="minisblack"
        )
    write("read/chunky-4-uint16.tif", pattern("uint16", 4), compress="zstd", predictor=2, **TILES)
    write("read/planar.tif", pattern("int16", 3), compress="lzw", predictor=2, interleave="band", **TILES)
    write("read/bigtiff.tif", pattern("uint16"), compress="deflate", bigtiff="yes", **TILES)
    write(
        "read/big-endian-bigtiff.tif",
        pattern("int32"),
        compress="deflate",
        predictor=2,
        bigtiff="yes",
        endianness="big",
    )
    write("read/big-endian-float64.tif", pattern("float64"), compress="deflate", endianness="big")
    write("read/big-endian-predictor3.tif", pattern("float32"), compress="deflate", predictor=3, endianness="big")
    write("read/float32-predictor3.tif", pattern("float32", 3), compress="deflate", predictor=3, **TILES)
    write("read/float64-predictor3.tif", pattern("float64"), compress="zstd", predictor=3)
    write("read/float16.tif", pattern("float32", 2), compress="deflate", predictor=3, nbits=16)
    for dtype, bits in [("uint8", 1), ("uint8", 2), ("uint8", 7), ("uint16", 12), ("uint32", 20), ("uint32", 24)]:
        write(f"read/{bits}-bit.tif", pattern(dtype, 2, bits), compress="deflate", nbits=bits, blockysize=8)
    write("read/big-endian-24-bit.tif", pattern("uint32", 1, 24), compress="deflate", nbits=24, endianness="big")
    holes = pattern("float32", 2)
    holes[0, 3:9, 5:20] = holes[1, 7:12, 2:9] = np.nan
    write("read/lerc-nan.tif", holes, compress="lerc", **TILES)
    write("read/webp-lossless.tif", smooth(3), compress="webp", webp_lossless=True, **TILES)
    lossy: list[tuple[str, NDArray[Any], dict[str, Any]]] = [
        ("jpeg-grey", smooth(1), {"compress": "jpeg", "blockysize": 8}),
        ("jpeg-2", smooth(2), {"compress": "jpeg"}),
        ("jpeg-rgb", smooth(3), {"compress": "jpeg"}),
        ("jpeg-4", smooth(4), {"compress": "jpeg", "photometric": "minisblack"}),
        ("jpeg-planar", smooth(3), {"compress": "jpeg", "interleave": "band", "jpegtablesmode": 0}),
        ("jpeg-ycbcr", smooth(3), {"compress": "jpeg", "photometric": "ycbcr", **TILES}),
        ("webp", smooth(3), {"compress": "webp", **TILES}),
    ]
    for name, pixels, options in lossy:
        write(f"lossy/{name}.tif", pixels, **options)
        with rasterio.open(HERE / f"lossy/{name}.tif") as file:
            write(f"lossy/{name}.decoded.tif", file.read(), compress="deflate", predictor=2, photometric="minisblack")


def validity() -> None:
    valid = np.asarray(pattern("uint8")[0] % 5 != 0)
    rgba = np.concatenate([smooth(3) * valid, valid[None].astype("uint8") * 255])
    rgba[:, :16, :16] = 255
    for codec in ["deflate", "lerc"]:
        write(f"read/alpha-{codec}.tif", rgba, compress=codec, photometric="rgb", alpha="yes", **TILES)
    write("read/alpha-webp.tif", rgba, compress="webp", webp_lossless=True, photometric="rgb", alpha="yes", **TILES)
    write("read/alpha-uint16.tif", pattern("uint16", 2) * valid, compress="deflate", alpha="yes", interleave="band")
    for name, internal in [("mask", True), ("sidecars", False)]:
        with (
            rasterio.Env(GDAL_TIFF_INTERNAL_MASK=internal, TIFF_USE_OVR=not internal, COMPRESS_OVERVIEW="deflate"),
            create(f"read/{name}.tif", pattern("uint8", 2), compress="deflate", **TILES) as file,
        ):
            file.write_mask(valid)
            file.build_overviews([2, 4], Resampling.nearest)
    rasterio.shutil.copy(HERE / "read/mask.tif", HERE / "read/cog.tif", driver="COG", compress="zstd", blocksize=128)
    with create("read/mask-and-alpha.tif", rgba, compress="deflate", photometric="rgb", alpha="yes") as file:
        file.write_mask(np.indices((HEIGHT, WIDTH))[0] > 2)
    for name, nodata in [("sparse", -9), ("sparse-zero", None)]:
        pixels = pattern("int16")
        pixels[:, :16, 16:] = nodata or 0
        write(f"read/{name}.tif", pixels, compress="deflate", nodata=nodata, sparse_ok=True, **TILES)
    with create("read/described.tif", np.array([[[1, 2, -1]], [[30, -1, 50]]], "int16"), nodata=-1) as file:
        file.scales, file.offsets, file.descriptions = (0.5, 0.25), (10, 0), ("red", "near <infrared> & more")
        file.update_tags(PLATFORM="made up", NOTE='höhe & "tiefe"', TIFFTAG_ARTIST="nobody")
        file.update_tags(2, WAVELENGTH="842")
    with create("read/named-alpha.tif", rgba[2:], compress="deflate") as file:
        file.colorinterp, file.descriptions = (ColorInterp.gray, ColorInterp.alpha), ("sedonaj:mask", "coverage")
    with create("read/palette.tif", pattern("uint8", 1, 2), nbits=2) as file:
        file.write_colormap(1, {0: (0, 0, 0), 1: (255, 0, 7), 2: (1, 128, 2), 3: (3, 4, 254)})


def georeferencing() -> None:
    tiny = np.frombuffer(EIGHT, "uint8").reshape(1, 2, 4)
    near = Affine(30, 0, 500_000, 0, -30, 200_000)
    shifted = "+ellps=intl +towgs84=-87,-98,-121"
    for name, text in {
        "tmerc": "+proj=tmerc +lat_0=3 +lon_0=11 +k=0.9993 +x_0=400000 +y_0=-5000 +datum=WGS84",
        "tmerc-shifted": f"+proj=tmerc +lon_0=10 +x_0=400000 {shifted}",
        "tmerc-meridian": "+proj=tmerc +lon_0=4 +x_0=400000 +ellps=GRS80 +pm=-9.1",
        "utm-ellipsoid": "+proj=utm +zone=52 +ellps=WGS84",
        "lcc-feet": "+proj=lcc +lat_0=39 +lon_0=-98 +lat_1=33 +lat_2=45 +x_0=9000 +y_0=70 +ellps=GRS80 +units=us-ft",
        "lcc-1sp": "+proj=lcc +lat_0=46 +lat_1=46 +lon_0=3 +k_0=0.9998 +x_0=600000 +y_0=100000 +datum=WGS84",
        "aea-km": "+proj=aea +lat_0=23 +lon_0=-96.5 +lat_1=29 +lat_2=45 +x_0=500000000 +y_0=200000000 +datum=WGS84 +units=km",
        "laea": "+proj=laea +lat_0=50 +lon_0=12 +x_0=1000 +y_0=2000 +datum=WGS84",
        "aeqd": "+proj=aeqd +lat_0=53 +lon_0=24 +x_0=1000 +datum=WGS84",
        "eqdc": "+proj=eqdc +lat_0=30 +lon_0=10 +lat_1=43 +lat_2=62 +datum=WGS84",
        "merc": "+proj=merc +lon_0=100 +k=0.997 +datum=WGS84",
        "merc-2sp": "+proj=merc +lon_0=100 +lat_ts=-41 +datum=WGS84",
        "omerc": "+proj=omerc +lat_0=4 +lonc=115 +alpha=53 +gamma=52 +k=0.99984 +x_0=590000 +datum=WGS84",
        "omerc-a": "+proj=omerc +no_uoff +lat_0=4 +lonc=102 +alpha=323 +gamma=323.1 +k=0.99984 +datum=WGS84",
        "somerc": "+proj=somerc +lat_0=46.9 +lon_0=7.4 +x_0=600000 +y_0=200000 +datum=WGS84",
        "stere": "+proj=stere +lat_0=40 +lon_0=10 +k=0.99 +datum=WGS84",
        "sterea": "+proj=sterea +lat_0=52 +lon_0=5 +k=0.9999 +x_0=155000 +datum=WGS84",
        "polar": "+proj=stere +lat_0=90 +lon_0=-40 +k=0.994 +datum=WGS84",
        "polar-south": "+proj=stere +lat_0=-90 +lat_ts=-70 +lon_0=20 +datum=WGS84",
        "eqc": "+proj=eqc +lat_ts=30 +lon_0=7 +R=6371000",
        "cass": "+proj=cass +lat_0=10 +lon_0=-61 +x_0=400000 +datum=WGS84",
        "gnom": "+proj=gnom +lat_0=40 +lon_0=9 +R=6371000",
        "mill": "+proj=mill +R_A +lon_0=9 +datum=WGS84",
        "ortho": "+proj=ortho +lat_0=40 +lon_0=9 +datum=WGS84",
        "poly": "+proj=poly +lat_0=2 +lon_0=-54 +datum=WGS84",
        "robin": "+proj=robin +lon_0=9 +datum=WGS84",
        "sinu": "+proj=sinu +R=6371007.181",
        "vandg": "+proj=vandg +R_A +lon_0=9 +datum=WGS84",
        "cea": "+proj=cea +lat_ts=31 +lon_0=2 +datum=WGS84",
        "mollweide": "+proj=moll +lon_0=9 +datum=WGS84",
        "mollweide-esri": "ESRI:54009",
        "code-in-feet": "EPSG:2263",
    }.items():
        write(f"crs/{name}.tif", tiny, crs=CRS.from_user_input(text), transform=near)
    degrees = Affine(0.5, 0, 10, 0, -0.5, 50)
    write("crs/longlat.tif", tiny, crs="EPSG:4326", transform=degrees)
    write("crs/longlat-shifted.tif", tiny, crs=CRS.from_string(f"+proj=longlat {shifted}"), transform=degrees)
    keyed: dict[str, dict[int, int | float | str]] = {
        "projection-code": {1024: 1, 2048: 4326, 3072: 32767, 3074: 16032, 3076: 9001},
        "state-plane": {1024: 1, 2048: 4326, 3072: 32767, 3074: 13131, 3076: 9003},
        "code-with-other-unit": {1024: 1, 3072: 32617, 3076: 9002},
        "datum-code": {1024: 1, 2048: 32767, 2050: 6326, 3072: 32767, 3075: 1, 3080: 21.0, 3092: 0.9, 3076: 9001},
    }
    for name, keys in keyed.items():
        raw.write(HERE / f"crs/{name}.tif", [EIGHT], PLACED | raw.geo_keys(keys))

    write("read/rotated.tif", tiny, transform=Affine(3, 1, 500_000, 2, -4, 5_600_000))
    write("read/south-up.tif", tiny, transform=Affine(3, 0, 500_000, 0, 4, 5_600_000))
    raw.write(HERE / "read/pixel-is-point.tif", [EIGHT], PLACED | raw.geo_keys({1024: 1, 1025: 2, 3072: 32632}))
    raw.write(HERE / "read/inner-tie-point.tif", [EIGHT], PLACED | {raw.TIES: [2.0, 1.0, 0.0, 70.0, 90.0, 0.0]})
    raw.write(HERE / "read/negative-scale.tif", [EIGHT], PLACED | {raw.SCALE: [30.0, -30.0, 0.0]})
    raw.write(HERE / "read/world.tif", [EIGHT], PLAIN)
    (HERE / "read/world.TFW").write_bytes(b"2,5\r\n0,25\r\n0,5\r\n\r\n-2,5\r\n 100\r\n200\r\n")
    raw.write(HERE / "read/world-ignored.tif", [EIGHT], PLACED)
    (HERE / "read/world-ignored.wld").write_text("1\n0\n0\n-1\n7\n8\n")
    write("read/pam.tif", tiny, nodata=1)
    (HERE / "read/pam.tif.aux.xml").write_text(
        f"<PAMDataset><SRS>{CRS.from_epsg(32633).to_wkt()}</SRS><GeoTransform>4e5, 2, 0, 5e6, 0, -2</GeoTransform>"
        '<Metadata><MDI key="SOURCE">survey</MDI></Metadata><PAMRasterBand band="1"><Description>depth</Description>'
        "<NoDataValue>3.0E+00</NoDataValue><Scale>2</Scale><Offset>1</Offset></PAMRasterBand></PAMDataset>\n"
    )


def oddities() -> None:
    halves = [EIGHT[:4], EIGHT[4:]]
    raw.write(HERE / "read/no-lengths.tif", [EIGHT], PLAIN | {raw.LENGTHS: []})
    raw.write(HERE / "read/wrong-length.tif", [EIGHT], PLAIN | {raw.LENGTHS: [3]})
    raw.write(HERE / "read/endless-strip.tif", [EIGHT], PLAIN | {raw.ROWS: [2**32 - 1]})
    raw.write(HERE / "read/fill-order.tif", halves, PLAIN | {raw.ROWS: [1], raw.FILL_ORDER: [2]})
    padded = PLAIN | {raw.ROWS: [3], raw.COMPRESSION: [32946]}
    raw.write(HERE / "read/padded-strip.tif", [zlib.compress(EIGHT + b"more") + b"left over"], padded)
    raw.write(HERE / "read/loop.tif", [EIGHT], PLAIN, next_directory=None)
    raw.write(HERE / "read/lost-directory.tif", [EIGHT], PLAIN, next_directory=9999)
    floats24 = bytes.fromhex("00003f 0080c0 000000 341245 ffff7e 00007f 000001 cdab20")
    raw.write(HERE / "read/float24.tif", [floats24], PLAIN | {raw.BITS: [24], raw.FORMAT: [3]})

    raw.write(HERE / "bad/complex.tif", [EIGHT * 4], PLAIN | {raw.BITS: [32], raw.FORMAT: [5]})
    raw.write(HERE / "bad/codec.tif", [EIGHT], PLAIN | {raw.COMPRESSION: [60123]})
    raw.write(HERE / "bad/huge.tif", [EIGHT], {raw.WIDTH: [2**31 - 1], raw.HEIGHT: [2**31 - 1]})
    raw.write(HERE / "bad/few-strips.tif", [EIGHT], PLAIN | {raw.ROWS: [1]})
    raw.write(HERE / "bad/deep-xml.tif", [EIGHT], PLAIN | {raw.METADATA: '<a b="/>"><!--</a>-->' * 70})
    second_bad = PLAIN | {raw.ROWS: [1], raw.COMPRESSION: [8]}
    raw.write(HERE / "bad/short-strip.tif", [zlib.compress(halves[0]), zlib.compress(b"56")], second_bad)
    raw.write(HERE / "bad/garbage-strip.tif", [zlib.compress(halves[0]), b"garbage"], second_bad)
    (HERE / "bad/truncated.tif").write_bytes((HERE / "read/none-tiles.tif").read_bytes()[:-300])
    (HERE / "bad/empty.tif").write_bytes(b"")


def nodata_values() -> None:
    """Each file's first pixel is what its nodata would be, if it were read carelessly or rightly."""
    for name, dtype, text, pixels in [
        ("int64", "int64", "9007199254740993", [2**53 + 1, 2**53]),
        ("uint64", "uint64", "18446744073709551615", [2**64 - 1, 2**64 - 2]),
        ("outside", "uint8", "-9999", [0, 241]),
        ("fraction", "int16", "1.5", [1, 2]),
        ("rounded", "float32", "-3.4028235e+38", [-3.4028235e38, 1]),
        ("comma", "float32", " -9999,5 ", [-9999.5, 1]),
        ("windows", "float64", "-1.#INF", [-np.inf, 1]),
    ]:
        kind = np.dtype(dtype)
        fields: dict[int, raw.Value] = {raw.WIDTH: [2], raw.HEIGHT: [1], raw.NODATA: text}
        fields |= {raw.BITS: [8 * kind.itemsize], raw.FORMAT: ["uif".index(kind.kind) + 1]}
        raw.write(HERE / f"nodata/{name}.tif", [np.array(pixels, kind).tobytes()], fields)


def reading(path: Path, overview: int) -> dict[str, Any]:
    """Pixels and masks are given by their CRC-32."""
    with rasterio.open(path, **({"overview_level": overview - 1} if overview else {})) as file:
        pixels = file.read()
        if pixels.dtype.kind == "f":
            pixels = np.where(np.isnan(pixels), np.nan, pixels).astype(f"f{max(pixels.itemsize, 4)}")
        valid = file.read_masks(1) != 0
        if ColorInterp.alpha in file.colorinterp:
            valid &= pixels[-1] != 0
        is_masked = MaskFlags.per_dataset in file.mask_flag_enums[0]
        transform = Affine.scale(1, -1) if file.transform.is_identity else file.transform
        return {
            "file": str(path.relative_to(HERE)),
            "overview": overview,
            "size": [file.width, file.height],
            "type": pixels.dtype.name,
            "nodata": file.nodata,
            "transform": transform.to_gdal(),
            "pixels": [zlib.crc32(band.tobytes()) for band in pixels],
            "mask": zlib.crc32(valid.astype("uint8") * np.uint8(255)) if is_masked else None,
            "corner": file.crs
            and np.ravel(rasterio.warp.transform(file.crs, 4326, [transform.c], [transform.f])).tolist(),
        }


def main() -> None:
    warnings.simplefilter("ignore", rasterio.errors.NotGeoreferencedWarning)
    for folder in ["read", "lossy", "crs", "nodata", "bad"]:
        shutil.rmtree(HERE / folder, ignore_errors=True)
        (HERE / folder).mkdir()
    encodings()
    validity()
    georeferencing()
    oddities()
    nodata_values()
    with (HERE / "expected.jsonl").open("w") as expected:
        for path in sorted([*HERE.glob("read/*.tif"), *HERE.glob("crs/*.tif")]):
            with rasterio.open(path) as file:
                levels = len(file.overviews(1))
            expected.writelines(json.dumps(reading(path, overview)) + "\n" for overview in range(levels + 1))


if __name__ == "__main__":
    main()
