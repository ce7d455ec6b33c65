# ecCodes wrote 100 t + 10 y + x; see testdata/weather/make.py.
statement
SET sedona.gdal.enabled = false

# One step in each packing. The fourth has a bitmap.
query
SELECT CAST(time AS VARCHAR), level_type, level, RS_Count(raster), RS_SummaryStats(raster, 'sum'),
       RS_Value(raster, ST_Point(12.2, 51.2, 4326))
FROM read_cube('{testdata}/weather/packings.grib2', '') ORDER BY time
----
2024-02-28T12:00:00 | isobaricInhPa | 850 | 12 | 138 | 12
2024-02-28T18:00:00 | isobaricInhPa | 850 | 12 | 1338 | 112
2024-02-29T00:00:00 | isobaricInhPa | 850 | 12 | 2538 | 212
2024-02-29T06:00:00 | isobaricInhPa | 850 | 11 | 3438 | 312
2024-02-29T12:00:00 | isobaricInhPa | 850 | 12 | 4938 | 412
2024-02-29T18:00:00 | isobaricInhPa | 850 | 12 | 6138 | 512

query
SELECT RS_NumBands(r), RS_Count(r, 4), RS_Value(r, ST_Point(12.2, 51.2, 4326), 4), RS_Tags(r, 4)['GRIB_UNIT']
FROM (SELECT RS_FromPath('{testdata}/weather/packings.grib2') AS r)
----
6 | 11 | 312 | [K]

# A sum is valid at the end of its span.
query
SELECT variable, units, CAST(reference_time AS VARCHAR), CAST(time AS VARCHAR), level_type, level, member
FROM read_grib('{testdata}/weather/forecast.grib2') WHERE time > '2024-02-28 12:00:00'
----
TMP | K | 2024-02-28T12:00:00 | 2024-02-28T18:00:00 | heightAboveGround | 2 | NULL
UGRD | m/s | 2024-02-28T12:00:00 | 2024-02-28T18:00:00 | heightAboveGround | 10 | NULL
APCP | kg/(m^2) | 2024-02-28T12:00:00 | 2024-02-28T18:00:00 | surface | 0 | NULL

# Either centre's names serve, and variables with one level each stand side by side.
query
SELECT CAST(time AS VARCHAR), RS_SummaryStats("2t", 'sum'), RS_SummaryStats(ugrd, 'sum'), RS_SummaryStats(apcp, 'sum')
FROM read_cube('{testdata}/weather/forecast.grib2', ['2t', 'ugrd', 'apcp']) ORDER BY time
----
2024-02-28T12:00:00 | 138 | 150 | NULL
2024-02-28T18:00:00 | 1338 | 1350 | 138

query
SELECT name, shape FROM list_variables('{testdata}/weather/forecast.grib2')
----
APCP | [1, 3, 4]
TMP | [2, 3, 4]
UGRD | [2, 3, 4]

error
SELECT * FROM read_cube('{testdata}/weather/forecast.grib2', '')
----
forecast.grib2
TMP, UGRD, APCP

# Edition 1, scanned from the south-east, plain and as DWD compresses it.
query
SELECT member, level, RS_UpperLeftX(raster), RS_UpperLeftY(raster), RS_Value(raster, 1, 1, 1), RS_Value(raster, 3, 2, 1), count(*)
FROM read_cube('{testdata}/weather/members.*', 'z') GROUP BY ALL ORDER BY 1
----
0 | 500 | 10 | 53 | 0 | 12 | 2
1 | 500 | 10 | 53 | 100 | 112 | 2

# A spectral field has a row, and fails only a query that wants its raster.
query
SELECT variable FROM read_grib('{testdata}/weather/mixed.grib2')
----
z
vo

query
SELECT RS_SummaryStats(raster, 'sum') FROM read_grib('{testdata}/weather/mixed.grib2') WHERE variable = 'z'
----
138

error
SELECT RS_Width(raster) FROM read_grib('{testdata}/weather/mixed.grib2')
----
mixed.grib2
'vo'
spectral

error
SELECT count(*) FROM read_grib('{testdata}/weather/cut.bin')
----
cut.bin
truncated

error
SELECT count(*) FROM read_grib('{testdata}/weather/grids.nc')
----
grids.nc
not in the format 'grib'

error
SELECT RS_FromPath('{testdata}/gdal/grid.asc')
----
grid.asc
GDAL

query
SELECT RS_SummaryStats(raster, 'sum') FROM read_cube('{testdata}/weather/constant.grib2', '')
----
90
90
