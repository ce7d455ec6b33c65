only java

# rasterio wrote 10 y + x on 4 rows and 6 columns, which sums to 420; see testdata/gdal/make.py.
query
SELECT RS_Width(r), RS_Height(r), RS_SRID(r), RS_UpperLeftY(r), RS_ScaleY(r), RS_BandNoDataValue(r, 1), RS_Count(r),
       RS_SummaryStats(r, 'sum'), RS_Value(r, ST_Point(500025, 3999985, 32633))
FROM (SELECT RS_FromPath('{testdata}/gdal/grid.asc') AS r)
----
6 | 4 | 32633 | 4000000 | -10 | 0 | 23 | 420 | 12

query
SELECT RS_SummaryStats(r, 'sum'), RS_UpperLeftY(r), RS_ScaleY(r), RS_CRS(r)
FROM (SELECT RS_FromPath('file://{testdata}/gdal/mosaic.vrt') AS r)
----
420 | 0 | -1 | 0

# The native reader lacks this codec. Half the values are odd.
query
SELECT RS_SummaryStats(RS_FromPath('{testdata}/gdal/fax.tif'), 'sum')
----
12

# The first row is transparent.
query
SELECT RS_NumBands(r), RS_Count(r, 1), RS_SummaryStats(r, 'sum', 1), RS_Count(r, 2)
FROM (SELECT RS_FromPath('{testdata}/gdal/alpha.png', options) AS r FROM (VALUES (''), ('mask=false')) AS o(options))
ORDER BY 2
----
2 | 18 | 405 | 24
2 | 24 | 420 | 24

# The mask hides the first column, which sums to 60, and 35 is nodata. Values are 0.5 times those, plus 1000.
query
SELECT RS_BandPixelType(r, 1), RS_Count(r, 1), RS_SummaryStats(r, 'sum', 1), RS_Count(r, 2)
FROM (SELECT RS_FromPath('{testdata}/gdal/rich.tif', options) AS r
      FROM (VALUES ('format=gdal;unscale=false'), ('format=gdal;unscale=false;mask=false'), ('format=gdal')) AS o(options))
ORDER BY 3
----
SIGNED_16BITS | 19 | 325 | 20
SIGNED_16BITS | 23 | 385 | 24
REAL_64BITS | 19 | 19162.5 | 20

query
SELECT RS_Width(r), RS_Height(r), RS_ScaleX(r), RS_ScaleY(r), RS_UpperLeftX(r), RS_BandAsArray(r, 2)
FROM (SELECT RS_FromPath('{testdata}/gdal/rich.tif', 'format=gdal;overview=1;mask=false') AS r)
----
3 | 2 | 20 | -20 | 500000 | [100, 102, 104, 120, 122, 124]

query
SELECT RS_BandName(r, 2), RS_Tags(r)['source'], RS_Tags(r, 1)['unit']
FROM (SELECT RS_FromPath('{testdata}/gdal/rich.tif', 'format=gdal') AS r)
----
depth | made up | m

query
SELECT RS_Count(r), RS_SummaryStats(r, 'min'), RS_SummaryStats(r, 'sum')
FROM (SELECT RS_FromPath('{testdata}/gdal/signed.tif', options) AS r
      FROM (VALUES ('format=gdal'), ('format=gdal;unscale=true')) AS o(options))
----
23 | -19 | -40
23 | -19 | -40

# A variable of GRIB is the messages of one element. Humidity is 50 more.
query
SELECT RS_NumBands(r), RS_SummaryStats(r, 'sum', 1)
FROM (SELECT RS_FromPath('{testdata}/gdal/two.grib2', options) AS r
      FROM (VALUES (''), ('variable=RH'), ('variable=RH_2-HTGL')) AS o(options))
ORDER BY 2
----
2 | 420
1 | 1620
1 | 1620

query
SELECT RS_SummaryStats(RS_FromPath('NETCDF:"{testdata}/cubes/weather3.nc":t'), 'sum', 4)
----
3738

error InvalidQueryException
SELECT RS_FromPath('{testdata}/cubes/weather4.nc')
----
variable=
packed, t

error InvalidQueryException
SELECT RS_FromPath('{testdata}/gdal/two.grib2', 'variable=TMP')
----
'TMP'
PRES, RH

error InvalidQueryException
SELECT RS_FromPath('{testdata}/gdal/rich.tif', 'format=gdal;overview=2')
----
rich.tif
overview 2

error InvalidDataException
SELECT RS_FromPath('{testdata}/gdal/complex.bil')
----
complex.bil
pixel type

error InvalidDataException
SELECT RS_SummaryStats(RS_FromPath('{testdata}/gdal/cut.png'), 'sum', 1)
----
cut.png

# Twice, since GDAL reports a missing source only once for each opening.
error InvalidDataException
SELECT RS_SummaryStats(RS_FromPath('{testdata}/gdal/moved.vrt'), 'sum')
----
gone.asc

error InvalidDataException
SELECT RS_SummaryStats(RS_FromPath('{testdata}/gdal/moved.vrt'), 'sum')
----
gone.asc

# A URI may ask for real values. All but 35 sum to 385, and there are 23 of them.
query
SELECT RS_SummaryStats(RS_OutDb('{testdata}/gdal/rich.tif#band=1&unscale=true', 'gdal', 'float64', 6, 4), 'sum')
----
23192.5

error InvalidDataException
SELECT RS_Count(RS_OutDb('{testdata}/gdal/grid.asc#band=1', 'gdal', 'uint8', 6, 4))
----
INT32
UINT8

error InvalidDataException
SELECT RS_Count(RS_OutDb('{testdata}/gdal/grid.asc#band=1', 'gdal', 'int32', 4, 6))
----
[4, 6]
[6, 4]

error InvalidDataException
SELECT RS_Count(RS_OutDb('{testdata}/gdal/grid.asc#band=2', 'gdal', 'int32', 6, 4))
----
band 2

error InvalidDataException
SELECT RS_Count(RS_OutDb('{testdata}/gdal/grid.asc#band=one', 'gdal', 'int32', 6, 4))
----
band=one
