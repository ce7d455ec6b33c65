# scripts/differ and scripts/bench exchange have other programs read such files.
statement
CREATE VIEW planes AS
SELECT time, name, RS_Calc('b1 + 1', raster) AS t, RS_MakeEmptyRaster(2, 'B', 4, 3, 10, 53, 1, -1, 0, 0, 4326) AS pair
FROM read_cube('{testdata}/weather/days/t*.nc', 't'), (VALUES ('wet'), ('dry ä')) AS names(name)
WHERE name = 'wet' OR day(time) > 1 ORDER BY time DESC

statement
COPY (SELECT * FROM planes) TO '{tmp}/a.nc'

# The axes are sorted, and a place that no row has is invalid.
query
SELECT day(time), name, RS_Count(raster), RS_SummaryStats(raster, 'sum'), RS_SRID(raster), RS_UpperLeftY(raster)
FROM read_cube('{tmp}/a.nc', 't') WHERE day(time) < 3
----
1 | dry ä | 0 | 0 | 4326 | 53
1 | wet | 12 | 150 | 4326 | 53
2 | dry ä | 12 | 1350 | 4326 | 53
2 | wet | 12 | 1350 | 4326 | 53

query
SELECT pair_band, RS_BandPixelType(raster, 1), sum(RS_Count(raster)) FROM read_cube('{tmp}/a.nc', 'pair') GROUP BY ALL ORDER BY 1
----
1 | UNSIGNED_8BITS | 60
2 | UNSIGNED_8BITS | 60

error
COPY (SELECT * FROM planes) TO '{tmp}/a.nc'
----
a.nc
overwrite

# A failure leaves the earlier cube as it was.
error
COPY (SELECT name, t FROM planes) TO '{tmp}/a.nc' OPTIONS (overwrite true)
----
more than one row has name = 

query
SELECT count(*) FROM read_cube('{tmp}/a.nc', 't')
----
6

statement
COPY (SELECT time, raster AS model FROM read_cube('{testdata}/weather/grids.nc', 'model')) TO '{tmp}/a.nc' OPTIONS (overwrite true)

query
SELECT time, RS_Value(raster, ST_Point(11.2, 49.9, 4326)) FROM read_cube('{tmp}/a.nc', '')
----
2300-02-29T00:00:00 | 11
2300-02-30T00:00:00 | 111
2300-03-01T00:00:00 | 211

statement
COPY (SELECT * FROM planes) TO '{tmp}/a.zarr'

# The axes are sorted, and a place that no row has is invalid.
query
SELECT day(time), name, RS_Count(raster), RS_SummaryStats(raster, 'sum'), RS_SRID(raster), RS_UpperLeftY(raster)
FROM read_cube('{tmp}/a.zarr', 't') WHERE day(time) < 3
----
1 | dry ä | 0 | 0 | 4326 | 53
1 | wet | 12 | 150 | 4326 | 53
2 | dry ä | 12 | 1350 | 4326 | 53
2 | wet | 12 | 1350 | 4326 | 53

query
SELECT pair_band, RS_BandPixelType(raster, 1), sum(RS_Count(raster)) FROM read_cube('{tmp}/a.zarr', 'pair') GROUP BY ALL ORDER BY 1
----
1 | UNSIGNED_8BITS | 60
2 | UNSIGNED_8BITS | 60

error
COPY (SELECT * FROM planes) TO '{tmp}/a.zarr'
----
a.zarr
overwrite

# A failure leaves the earlier cube as it was.
error
COPY (SELECT name, t FROM planes) TO '{tmp}/a.zarr' OPTIONS (overwrite true)
----
more than one row has name = 

query
SELECT count(*) FROM read_cube('{tmp}/a.zarr', 't')
----
6

statement
COPY (SELECT time, raster AS model FROM read_cube('{testdata}/weather/grids.nc', 'model')) TO '{tmp}/a.zarr' OPTIONS (overwrite true)

query
SELECT time, RS_Value(raster, ST_Point(11.2, 49.9, 4326)) FROM read_cube('{tmp}/a.zarr', '')
----
2300-02-29T00:00:00 | 11
2300-02-30T00:00:00 | 111
2300-03-01T00:00:00 | 211

# NetCDF's readers would take 65535 for a fill, unless the file names another.
statement
COPY (SELECT RS_SetValue(RS_MakeEmptyRaster(1, 'US', 700, 3, 0, 3, 1), 1, 1, 65535) AS r) TO '{tmp}/full.nc'

query
SELECT RS_Count(raster), RS_SummaryStats(raster, 'sum') FROM read_cube('{tmp}/full.nc', 'r')
----
2100 | 65535

error
COPY (SELECT value, RS_MakeEmptyRaster(1, 4, 3, value, 3, 1) AS r FROM range(2)) TO '{tmp}/b.zarr'
----
another grid

error
COPY (SELECT nullif(value, 1) AS n, RS_Example() AS r FROM range(2)) TO '{tmp}/b.zarr'
----
column n
NULL

error
COPY (SELECT RS_Example() AS "../r") TO '{tmp}/b.zarr'
----
plain name

error
COPY (SELECT 1 AS lat, RS_MakeEmptyRaster(1, 'B', 4, 3, 10, 53, 1, -1, 0, 0, 4326) AS r) TO '{tmp}/b.nc'
----
'lat'

error
SELECT * FROM read_cube('{tmp}/b.zarr', 'r')
----
b.zarr
