only java

# Each variable stores 10 y + x on 3 rows and 4 columns, which sums to 138; see testdata/values/make.py.
# netCDF4 masks the first two cells of each in fills.nc, which would sum to 1.
statement
CREATE VIEW fills AS
SELECT name, RS_FromPath('{testdata}/values/fills.nc', 'variable=' || name) AS r
FROM list_variables('{testdata}/values/fills.nc')

query
SELECT name, RS_BandPixelType(r, 1), RS_Count(r), RS_SummaryStats(r, 'sum'), RS_Value(r, ST_Point(12.5, 50.5, 4326))
FROM fills ORDER BY name
----
flags | REAL_64BITS | 10 | 68.5 | 11
flags_in_values | REAL_64BITS | 10 | 13.7 | 2.2
flags_without_fill | SIGNED_8BITS | 10 | 137 | 22
floats_in_range | REAL_32BITS | 10 | 137 | 22
nodata | SIGNED_16BITS | 10 | 137 | 22
two_fills | SIGNED_16BITS | 10 | 137 | 22
unsigned | UNSIGNED_16BITS | 10 | 137 | 22
unwritten | REAL_32BITS | 10 | 137 | 22
unwritten_and_missing | SIGNED_16BITS | 10 | 137 | 22

# RS_FromPath puts north first, though latitude ascends in the file.
query
SELECT RS_UpperLeftY(r), RS_ScaleY(r), RS_BandAsArray(r, 1) FROM fills WHERE name = 'two_fills'
----
53 | -1 | [-8, -8, 2, 3, 10, 11, 12, 13, 20, 21, 22, 23]

# Every way of opening agrees.
query
SELECT RS_Count(r), RS_SummaryStats(r, 'sum'), RS_Value(r, ST_Point(12.5, 50.5, 4326)), RS_SRID(r), count(*)
FROM (SELECT raster AS r FROM read_cube('{testdata}/values/fills.nc', 'flags')
      UNION ALL SELECT raster FROM read_raster('{testdata}/values/fills.nc', 'variable=flags;format=gdal')
      UNION ALL SELECT RS_FromPath('NETCDF:"{testdata}/values/fills.nc":flags')
      UNION ALL SELECT raster FROM read_cube('{testdata}/values/flags.zarr', 'flags')
      UNION ALL SELECT raster FROM read_zarr('{testdata}/values/flags.zarr')
      UNION ALL SELECT raster FROM read_raster('{testdata}/values/flags.zarr'))
GROUP BY 1, 2, 3, 4
----
10 | 68.5 | 11 | 4326 | 6

query
SELECT RS_BandPixelType(r, 1), RS_Count(r), RS_SummaryStats(r, 'sum'), count(*)
FROM (SELECT raster AS r FROM read_cube('{testdata}/values/fills.nc', 'flags', 'unscale=false')
      UNION ALL SELECT raster FROM read_zarr('{testdata}/values/flags.zarr', 'unscale=false')
      UNION ALL SELECT RS_FromPath('{testdata}/values/fills.nc', 'variable=flags;unscale=false'))
GROUP BY 1, 2, 3
----
SIGNED_16BITS | 10 | 137 | 3

# mask=false shows the flag 250, but not the fill.
query
SELECT RS_Count(r), RS_SummaryStats(r, 'max'), count(*)
FROM (SELECT raster AS r FROM read_cube('{testdata}/values/fills.nc', 'flags', 'unscale=false;mask=false')
      UNION ALL SELECT raster FROM read_zarr('{testdata}/values/flags.zarr', 'unscale=false;mask=false')
      UNION ALL SELECT RS_FromPath('{testdata}/values/fills.nc', 'variable=flags;unscale=false;mask=false'))
GROUP BY 1, 2
----
11 | 250 | 3

statement
COPY (SELECT * FROM fills) TO '{tmp}/fills.parquet'

query
SELECT sum(RS_Count(r)), sum(RS_Value(r, 1, 3, 1)) FROM '{tmp}/fills.parquet'
----
90 | 152

# In a packed array of Zarr 2, a fill value of 0 is nodata. The offset is 100.
query
SELECT RS_Count(raster), RS_SummaryStats(raster, 'sum') FROM read_zarr('{testdata}/values/zero.zarr')
----
11 | 1238

# 0.5 (n + 200), n / 10000, and n - 65 as the variable's own formula says.
query
SELECT name, RS_SummaryStats(RS_FromPath('{testdata}/values/calibrated.hdf', 'variable=' || name), 'sum')
FROM (VALUES ('subtracts'), ('divides'), ('adds')) AS v(name) ORDER BY 1
----
adds | -642
divides | 0.0138
subtracts | 1269

query
SELECT RS_SummaryStats(raster, 'sum'),
       RS_SummaryStats(RS_FromPath('HDF4_SDS:UNKNOWN:"{testdata}/values/calibrated.hdf":0'), 'sum')
FROM read_cube('{testdata}/values/calibrated.hdf', 'subtracts')
----
1269 | 1269

# Longitude comes before latitude, and the scale is 0.5.
query
SELECT RS_Count(r), RS_Value(r, ST_Point(13.5, 51.5, 4326))
FROM (SELECT RS_FromPath('{testdata}/values/grid.h5', options) AS r
      FROM (VALUES (''), ('variable=Grid/soil_moisture')) AS o(options))
----
11 | 6.5
11 | 6.5

query
SELECT RS_NumBands(r), RS_Value(r, ST_Point(13.5, 51.5, 4326), 2), RS_Tags(r, 2)['NETCDF_DIM_time']
FROM (SELECT raster AS r FROM read_raster('{testdata}/values/series*'))
----
2 | 113 | 6
2 | 113 | 6
2 | 113 | 6

error InvalidDataException
SELECT * FROM read_cube('{testdata}/values/cut1.nc', 'v')
----
cut1.nc
truncated

error InvalidDataException
SELECT RS_FromPath('{testdata}/values/cut2.nc')
----
cut2.nc
truncated
