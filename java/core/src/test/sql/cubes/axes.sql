only java

# netCDF4 wrote 100 t + 10 y + x, with latitude ascending; see testdata/cubes/make.py. Dates are cftime's.
query
SELECT days360, RS_Value(raster, ST_Point(10.5, 52.5, 4326)) FROM read_cube('{testdata}/cubes/axes.nc', 'by_days360')
----
2001-02-29T00:00:00 | 20
2001-02-30T12:00:00 | 120

query
SELECT CAST(noleap AS VARCHAR) FROM read_cube('{testdata}/cubes/axes.nc', 'by_noleap')
----
2000-02-28T00:00:00
2000-03-01T00:00:00

# The standard calendar is Julian before 1582, which moves the epoch of the NCEP reanalyses by two days.
query
SELECT CAST(ancient AS VARCHAR) FROM read_cube('{testdata}/cubes/axes.nc', 'by_ancient')
----
2000-01-01T00:00:00
2000-01-01T06:00:00

query
SELECT CAST(zoned AS VARCHAR) FROM read_cube('{testdata}/cubes/axes.nc', 'by_zoned')
----
2020-06-01T10:00:00
2020-06-01T11:30:00

query
SELECT model, RS_SummaryStats(raster, 'sum') FROM read_cube('{testdata}/cubes/axes.nc', 'by_model')
----
Größe | 138
b | 1338

query
SELECT level * 100, RS_SummaryStats(raster, 'sum') FROM read_cube('{testdata}/cubes/axes.nc', 'by_level')
WHERE level < 600
----
50000 | 1338

# The axes are (lon, member, lat, level), and member has no coordinates.
query
SELECT member, level, RS_Width(raster), RS_Value(raster, ST_Point(13.5, 51.5, 4326))
FROM read_cube('{testdata}/cubes/axes.nc', 'turned')
----
0 | 850 | 4 | 13
0 | 500 | 4 | 113
1 | 850 | 4 | 213
1 | 500 | 4 | 313

query
SELECT RS_Count(raster), RS_SummaryStats(raster, 'min') FROM read_cube('{testdata}/cubes/axes.nc', 'unsigned')
----
11 | 32769

query
SELECT RS_Count(raster), RS_SummaryStats(raster, 'min') FROM read_cube('{testdata}/cubes/axes.nc', 'bytes')
----
11 | -11

query
SELECT RS_Count(raster), RS_SummaryStats(raster, 'sum') FROM read_cube('{testdata}/cubes/axes.nc', 'two_missing')
----
10 | 115

# As doubles, all twelve values would equal the fill value.
query
SELECT RS_Count(raster) FROM read_cube('{testdata}/cubes/axes.nc', 'huge')
----
11

# A variable in a group takes the coordinates of the group above, and may go by its name alone.
query
SELECT RS_Value(a.raster, ST_Point(11.5, 50.5, 4326)), RS_SummaryStats(b.raster, 'sum')
FROM read_cube('{testdata}/cubes/axes.nc', 'forecast/rain') a, read_cube('{testdata}/cubes/axes.nc', 'rain') b
----
1 | 138

# A grid mapping without WKT, and coordinates in kilometres. pyproj puts (502500, 4001500) at this place.
query
SELECT RS_UpperLeftX(raster), RS_ScaleY(raster), RS_Value(raster, ST_Point(15.0278, 36.1582, 4326))
FROM read_cube('{testdata}/cubes/axes.nc', 'projected')
----
500000 | -1000 | 12

query
SELECT RS_ScaleY(raster), RS_SummaryStats(raster, 'sum')
FROM read_cube('{testdata}/cubes/axes.nc', 'uneven', 'georeference=false')
----
-1 | 138
