"""Each workload: our SQL, the peers that compute the same number, and the targets."""

from dataclasses import dataclass

from data import CELL, FOOTPRINT, FOOTPRINTS_ACROSS, NORTH, SEASON, SPECTRA, STATION, TILES, WEST


@dataclass(frozen=True)
class Workload:
    # The file of the table `z`, if there is one.
    zones: str | None
    sql: str
    # Functions of peers.py, or `sedonadb` where it has the functions and answers within a minute.
    peers: list[str]
    # The best peer's time over ours should be at least this.
    lead: float
    floor: str | None = None
    # Our time over the floor's should be at most this.
    near: float = 0
    tolerance: float = 1e-6

    def statements(self, **places: object) -> list[str]:
        setup = [f"CREATE TABLE z AS SELECT * FROM read_vector('{{dir}}/{self.zones}.parquet')"] if self.zones else []
        return [statement.format(**places) for statement in [*setup, self.sql]]


RED, NIR, BIG = (f"RS_FromPath('{{dir}}/{name}.tif')" for name in ("red", "nir", "big"))
MEAN = "SELECT sum(RS_ZonalStats({}, geometry, 'mean')) FROM z"
COVERAGE = f"SELECT sum(RS_CoverageStats({RED}, geometry)['mean']) FROM z"
NDVI = f"RS_Calc('(b2 - b1) / (b2 + b1)', {RED}, {NIR})"
POINTS = f"SELECT sum(RS_Value({RED}, geometry)) FROM z"
SCAN = "SELECT sum(RS_SummaryStats(raster, 'mean')) FROM read_raster('{dir}/tiles/*.tif')"
CUBE = MEAN.format("raster") + ", read_cube('{dir}/cube.zarr', 't')"
NUMBERED = "RS_FromPath('{}/tiles/' || lpad(value::text, 3, '0') || '.tif')"
REMOTE = MEAN.format(NUMBERED.format("{url}")) + f", range({TILES})"
WRITE = f"RS_Write(RS_Transform({RED}, 'EPSG:3857', 'Bilinear'), '{{tmp}}/out.tif', 'compression=zstd')"
WARP = f"SELECT RS_SummaryStats(RS_FromPath({WRITE}, 'overview=3'), 'mean')"
MEDIAN = f"SELECT RS_SummaryStats(RS_Reduce_Aggr({NUMBERED.format('{dir}')}, 'median'), 'mean') FROM range({SEASON})"
SLOPE = f"SELECT RS_SummaryStats(RS_Slope({RED}), 'mean')"
JOIN = (
    f"SELECT count(*) FROM z JOIN (SELECT RS_MakeEmptyRaster(1, 'B', {FOOTPRINT}, {FOOTPRINT}, "
    f"{WEST} + value % {FOOTPRINTS_ACROSS} * {FOOTPRINT * CELL}, "
    f"{NORTH} - value / {FOOTPRINTS_ACROSS} * {FOOTPRINT * CELL}, {CELL}, {-CELL}, 0.0, 0.0, 32633) AS r "
    f"FROM range({FOOTPRINTS_ACROSS**2})) f ON RS_Intersects(f.r, z.geometry)"
)
MEANS = "SELECT sum(RS_SummaryStats(raster, 'mean')) FROM read_cube({})"
SERIES = f"SELECT sum(RS_Value(raster, ST_Point{STATION})) FROM read_cube({{}})"
TREND = f"SELECT RS_SummaryStats(RS_Calc_Aggr('regr_slope(b1, t)', {NUMBERED.format('{dir}')}, value), 'max') FROM range({TILES})"
WIDE = "SELECT RS_SummaryStats(RS_Slope(RS_FromPath('{dir}/wide.tif')), 'mean')"
SAMPLES = f"SELECT sum(RS_Value(raster, geometry, value::int)) FROM z, read_raster('{{dir}}/spectra.bip'), range(1, {SPECTRA[0] + 1})"
DECADES = "read_cube('{dir}/decades.zarr', 't')"
ANOMALY = (
    f"SELECT sum(RS_SummaryStats(RS_Calc('b1 - b2', raster, m), 'max')) FROM {DECADES}, "
    f"(SELECT RS_Reduce_Aggr(raster, 'mean') AS m FROM {DECADES})"
)
DISTRICTS = "SELECT count(*) FROM z JOIN '{dir}/farms.parquet' f ON ST_Intersects(z.geometry, f.geometry)"
WIDE_WARP = "SELECT RS_SummaryStats(RS_Transform(RS_FromPath('{dir}/wide.tif'), 'EPSG:3857', 'Bilinear'), 'mean')"
BANDS = f"SELECT sum(RS_SummaryStats(raster, 'mean', value::int)) FROM read_raster('{{dir}}/spectra.bip'), range(1, {SPECTRA[0] + 1})"
THUMBNAILS = "SELECT sum(RS_SummaryStats(raster, 'mean')) FROM read_raster('{dir}/thumbnails/*.png')"

WORKLOADS = {
    "zonal": Workload("parcels", MEAN.format(RED), ["zonal_numpy", "sedonadb"], 13, "red_floor", 1.4),
    "coverage": Workload("parcels", COVERAGE, ["coverage_exactextract"], 40, "red_floor", 1.8),
    "ndvi": Workload("parcels", MEAN.format(NDVI), ["ndvi_numpy"], 10, "pair_floor", 1.4),
    "points": Workload("points", POINTS, ["points_numpy", "sedonadb"], 2.5, "red_floor", 1.4),
    "sparse": Workload("sites", MEAN.format(BIG), ["sparse_rasterio"], 5, "sparse_floor", 2),
    "scan": Workload(None, SCAN, ["scan_numpy", "sedonadb"], 2.7, "scan_floor", 1.2),
    "cube": Workload("basins", CUBE, ["cube_tensorstore"], 1.4, "cube_floor", 1.3),
    "remote": Workload("field", REMOTE, ["remote_rasterio"], 5),
    "warp": Workload(None, WARP, ["warp_gdal"], 6, tolerance=1e-3),
    "median": Workload(None, MEDIAN, ["median_numpy", "median_xarray"], 3),
    "slope": Workload(None, SLOPE, ["slope_numpy", "slope_gdaldem"], 3, tolerance=1e-5),
    "join": Workload("points", JOIN, ["join_shapely", "sedonadb"], 2),
    "netcdf": Workload(None, MEANS.format("'{dir}/globe.nc', 't'"), ["netcdf_netcdf4"], 3, "netcdf_floor", 1.5),
    "archive": Workload(None, SERIES.format("'{dir}/daily/*.nc', 't'"), ["archive_netcdf4"], 5),
    "grib": Workload(None, MEANS.format("'{dir}/steps.grib2', ''"), ["grib_eccodes"], 2),
    "remote_netcdf": Workload(None, SERIES.format("'{url}/globe.nc', 't'"), ["remote_h5py"], 6),
    "trend": Workload(None, TREND, ["trend_numpy"], 2.5, "scan_floor", 2),
    "wide": Workload(None, WIDE, ["wide_numpy"], 2, tolerance=1e-3),
    "spectra": Workload("plots", SAMPLES, ["spectra_rasterio"], 2),
    "regions": Workload("regions", MEAN.format("raster") + f", {DECADES}", ["regions_numpy"], 1.2),
    "anomaly": Workload(None, ANOMALY, ["anomaly_numpy"], 1),
    "districts": Workload("districts", DISTRICTS, ["districts_shapely"], 2),
    "validity": Workload("border", "SELECT count(*) FROM z WHERE ST_IsValid(geometry)", ["validity_shapely"], 1),
    "buffer": Workload(
        "border", "SELECT ST_Area(ST_Buffer(geometry, 100)) FROM z", ["buffer_shapely"], 1, tolerance=1e-4
    ),
    "stations": Workload(
        "stations", f"SELECT sum(RS_Value(raster, geometry)) FROM z, {DECADES}", ["stations_numpy"], 1
    ),
    "wide_warp": Workload(None, WIDE_WARP, ["wide_warp_gdal"], 1, tolerance=1e-3),
    "bands": Workload(None, BANDS, ["bands_rasterio"], 1),
    "thumbnails": Workload(None, THUMBNAILS, ["thumbnails_rasterio"], 1),
}
