only java

# xarray wrote 100 t + 10 y + x in four formats, without the first pixel of step 1; see testdata/cubes/make.py.
statement
CREATE VIEW weather AS
SELECT 'zarr 2' AS format, * FROM read_cube('{testdata}/cubes/weather2.zarr', 't')
UNION ALL SELECT 'zarr 3', * FROM read_cube('{testdata}/cubes/weather3.zarr', 't')
UNION ALL SELECT 'netcdf 3', * FROM read_cube('{testdata}/cubes/weather3.nc', 't')
UNION ALL SELECT 'netcdf 4', * FROM read_cube('{testdata}/cubes/weather4.nc', 't')

query
SELECT CAST(time AS VARCHAR), RS_Count(raster), RS_SummaryStats(raster, 'sum'),
       RS_Value(raster, ST_Point(12.2, 51.2, 4326)), count(*)
FROM weather GROUP BY 1, 2, 3, 4 ORDER BY 1
----
2024-02-28T00:00:00 | 12 | 138 | 12 | 4
2024-02-29T00:00:00 | 11 | 1238 | 112 | 4
2024-03-01T00:00:00 | 12 | 2538 | 212 | 4
2024-03-02T00:00:00 | 12 | 3738 | 312 | 4

query
SELECT DISTINCT RS_SRID(raster), RS_UpperLeftX(raster), RS_UpperLeftY(raster), RS_ScaleX(raster), RS_ScaleY(raster),
       RS_BandPixelType(raster, 1), RS_Tags(raster, 1)['units'], RS_Tags(raster)['title']
FROM weather
----
4326 | 10 | 53 | 1 | -1 | REAL_32BITS | K | Made-up weather

# The packed variable is t / 2 + 200.
query
SELECT RS_BandPixelType(raster, 1), RS_Count(raster), RS_SummaryStats(raster, 'sum'), count(*)
FROM (SELECT * FROM read_cube('{testdata}/cubes/weather2.zarr', 'packed')
      UNION ALL SELECT * FROM read_cube('{testdata}/cubes/weather3.zarr', 'packed')
      UNION ALL SELECT * FROM read_cube('{testdata}/cubes/weather3.nc', 'packed')
      UNION ALL SELECT * FROM read_cube('{testdata}/cubes/weather4.nc', 'packed'))
WHERE time = '2024-02-29' GROUP BY 1, 2, 3
----
REAL_64BITS | 11 | 2819 | 4

query
SELECT RS_BandAsArray(RS_EnsureLoaded(raster), 1) FROM read_cube('{testdata}/cubes/weather4.nc', 'packed')
WHERE date_part('day', time) = 2
----
[350, 350.5, 351, 351.5, 355, 355.5, 356, 356.5, 360, 360.5, 361, 361.5]

query
SELECT count(*) FROM read_cube('{testdata}/cubes/weather3.zarr', 't') WHERE time > '2030-01-01'
----
0

query
SELECT time FROM read_cube('{testdata}/cubes/weather4.nc', 't', 'decode_times=false') LIMIT 2
----
0
1

query
SELECT * FROM list_variables('{testdata}/cubes/weather4.nc')
UNION ALL SELECT * FROM list_variables('{testdata}/cubes/weather2.zarr') WHERE units = 'K' ORDER BY name
----
packed | [time, lat, lon] | [4, 3, 4] | SIGNED_16BITS | NULL | NULL
t | [time, lat, lon] | [4, 3, 4] | REAL_32BITS | K | Air temperature
t | [time, lat, lon] | [4, 3, 4] | REAL_32BITS | K | Air temperature

# RS_FromPath gives a band for each step.
query
SELECT RS_NumBands(r), RS_Value(r, ST_Point(12.2, 51.2), 3), count(*)
FROM (SELECT RS_FromPath('{testdata}/cubes/' || file, options) AS r
      FROM (VALUES ('weather3.zarr'), ('weather4.nc')) AS f(file),
           (VALUES ('variable=packed'), ('variable=packed;unscale=false')) AS o(options))
GROUP BY 1, 2 ORDER BY 2
----
4 | 212 | 2
4 | 306 | 2

error InvalidQueryException
SELECT * FROM read_cube('{testdata}/cubes/weather4.nc', 'snow')
----
weather4.nc
'snow'
packed, t

error InvalidQueryException
SELECT * FROM read_cube('{testdata}/cubes/weather3.zarr', '')
----
packed, t

error
SELECT * FROM read_cube('{testdata}/cubes/weather3.zarr', 'lat')
----
'lat'
fewer than two axes

error
SELECT * FROM read_cube('{testdata}/cubes/nowhere.nc', 't')
----
nowhere.nc
no such file

error
SELECT * FROM read_cube('{testdata}/gdal/grid.asc', 't')
----
grid.asc
RS_FromPath

error InvalidQueryException
SELECT * FROM read_cube('{testdata}/cubes/weather3.zarr')
----
read_cube(location, variable [, options])

error InvalidQueryException
SELECT * FROM read_cube('{testdata}/cubes/weather3.zarr', 't', 'colour=red')
----
colour
decode_times
