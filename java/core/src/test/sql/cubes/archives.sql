# The files hold 100 t + 10 y + x; see testdata/weather/make.py.
statement
SET sedona.gdal.enabled = false

# Each file has its own epoch and packing, and a scalar time.
query
SELECT CAST(time AS VARCHAR), RS_SummaryStats(raster, 'sum') FROM read_cube('{testdata}/weather/days/t*.nc', 't') ORDER BY time
----
2024-01-01T00:00:00 | 138
2024-01-02T00:00:00 | 1338
2024-01-03T00:00:00 | 2538

# The wind has a file of its own, which lacks a day.
query
SELECT day(time), RS_SummaryStats(t, 'sum'), RS_SummaryStats(u, 'sum')
FROM read_cube('{testdata}/weather/days', ['t', 'u']) ORDER BY time
----
1 | 138 | NULL
2 | 1338 | -1338
3 | 2538 | -2538

# A variable that lacks an axis is repeated along it.
query
SELECT count(*), sum(RS_SummaryStats(uneven, 'sum')) FROM read_cube('{testdata}/weather/grids.nc', ['uneven', 'model'])
----
3 | 414

error
SELECT * FROM read_cube('{testdata}/weather/days', '')
----
t0.nc holds 't'
u.nc holds 'u'

error
SELECT * FROM read_cube('{testdata}/weather/days', ['t', 'rain'])
----
no variable 'rain'

query
SELECT day(time), RS_Value(raster, ST_Point(12.2, 51.2, 4326)), count(*)
FROM (SELECT * FROM read_cube('{testdata}/weather/store.zip', 't') UNION ALL SELECT * FROM read_cube('{testdata}/weather/inline.json', 't'))
GROUP BY ALL ORDER BY 1
----
2 | 12 | 2
3 | 112 | 2

query
SELECT RS_SummaryStats(RS_FromPath('{testdata}/weather/ranges.json'), 'sum', 2), (SELECT count(*) FROM read_zarr('{testdata}/weather/store.zip'))
----
1338 | 1

error
SELECT RS_SummaryStats(raster, 'sum') FROM read_cube('{testdata}/weather/dangling.json', '')
----
gone.h5
no such file

# Each kind of HDF5's indexes of chunks. Its axes have no names, so the lengths tell where the coordinates belong.
query
SELECT RS_SummaryStats(fixed, 'sum'), RS_SummaryStats(growing, 'sum'), RS_SummaryStats(tree, 'sum'), RS_SummaryStats(plain, 'sum'),
       RS_SummaryStats(sparse, 'sum'), RS_Value(fixed, ST_Point(12.2, 51.2, 4326))
FROM read_cube('{testdata}/weather/latest.h5', ['fixed', 'growing', 'tree', 'plain', 'sparse']) ORDER BY dim0
----
138 | 138 | 138 | 138 | 138 | 12
1338 | 1338 | 1338 | 1338 | 84 | 112

error
SELECT RS_Count(raster) FROM read_cube('{testdata}/weather/latest.h5', 'lzf')
----
latest.h5
filter 32000

# Days 58 to 60 of a year of 360.
query
SELECT time, year(time), month(time), date_part('day', time), season(time), date_trunc('day', time),
       time < TIMESTAMP '2300-03-01', time BETWEEN DATE '2300-02-28' AND DATE '2300-03-01'
FROM read_cube('{testdata}/weather/grids.nc', 'model')
----
2300-02-29T00:00:00 | 2300 | 2 | 29 | DJF | 2300-02-29T00:00:00 | true | true
2300-02-30T00:00:00 | 2300 | 2 | 30 | DJF | 2300-02-30T00:00:00 | true | true
2300-03-01T00:00:00 | 2300 | 3 | 1 | MAM | 2300-03-01T00:00:00 | false | true

query
SELECT year(DATE '2300-12-31'), season(TIMESTAMP '2024-12-01'), season('2024-09-30'), month(NULL)
----
2300 | DJF | SON | NULL

error
SELECT month('soon')
----
soon

query
SELECT date_trunc('day', time), day(time) FROM read_cube('{testdata}/weather/leap', 't') ORDER BY time
----
1500-02-28T00:00:00 | 28
1500-02-29T00:00:00 | 29
