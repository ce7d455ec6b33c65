only java

# What we write is read back by our own reader and by GDAL. In the rasters of testdata/output, of 35 by 21
# pixels, a pixel is 4 * column + 100 * row, and the first three columns are invalid: 672 pixels sum to 721728.
statement
CREATE TABLE readers AS SELECT * FROM (VALUES ('format=tiff'), ('format=gdal')) t(reader)

statement
CREATE TABLE sources AS SELECT name, RS_FromPath('{testdata}/output/' || name || '.tif') AS r
FROM (VALUES ('masked'), ('nodata'), ('palette'), ('alpha')) t(name)

statement
CREATE TABLE written AS
SELECT name, RS_Write(r, '{tmp}/new/' || name || '-' || codec || '.tif', 'blocksize=16;compression=' || codec ||
  CASE WHEN name = 'palette' THEN '' ELSE ';resampling=average' END) AS file
FROM sources, (VALUES ('none'), ('packbits'), ('lzw'), ('deflate'), ('zstd')) t(codec)

statement
CREATE TABLE files AS SELECT name, file, reader, RS_FromPath(file, reader) AS r FROM written, readers

query
SELECT DISTINCT name, RS_NumBands(r), RS_Count(r, 1), RS_SummaryStats(r, 'sum', 1), RS_BandNoDataValue(r, 1), RS_UpperLeftY(r)
FROM files ORDER BY name
----
alpha | 4 | 672 | 12432 | NULL | 21
masked | 1 | 672 | 721728 | NULL | 21
nodata | 1 | 672 | 721728 | -9999 | 21
palette | 1 | 735 | 1449 | 0 | 21

# Overviews halve, rounding up, and average the valid pixels: all four; only column 3; the one in the corner.
query
SELECT DISTINCT RS_Width(r), RS_Height(r), RS_Value(r, 3, 1, 1), RS_Value(r, 2, 1, 1), RS_Value(r, 1, 1, 1), RS_Value(r, 18, 11, 1)
FROM (SELECT RS_FromPath(file, reader || ';overview=1') AS r FROM files WHERE name IN ('masked', 'nodata'))
----
18 | 11 | 68 | 62 | NULL | 2136

query
SELECT DISTINCT RS_Width(r), RS_Height(r), RS_Value(r, 2, 2, 1)
FROM (SELECT RS_FromPath(file, reader || ';overview=2') AS r FROM files WHERE name IN ('masked', 'nodata'))
----
9 | 6 | 572

# The classes of a palette are not averaged: 1 and 3 never give 2.
query
SELECT DISTINCT RS_SummaryStats(RS_FromPath(file, reader || ';overview=1'), 'max') FROM files WHERE name = 'palette'
----
1

query
SELECT RS_Value(RS_FromPath(RS_Write(r, '{tmp}/nearest.tif', 'blocksize=16;resampling=nearest'), 'overview=1'), 3, 1, 1)
FROM sources WHERE name = 'nodata'
----
16

query
SELECT DISTINCT RS_BandName(r, 1), RS_SRID(r) FROM files WHERE name = 'masked'
----
R&D <höhe> | 32633

# A CRS without a code: its origin lies 1000 m east.
query absolute=1e-6
SELECT DISTINCT ST_X(ST_Transform(ST_Point(-93, 41, 4326), RS_CRS(r))) FROM files WHERE name = 'nodata'
----
1000

# A compound CRS: the origin of the Dutch grid.
query absolute=2
SELECT DISTINCT round(ST_X(ST_Transform(ST_Point(5.387204, 52.155172, 4326), RS_CRS(r)))) FROM files WHERE name = 'palette'
----
155000

# Every type, with three bands, through each predictor.
query
SELECT DISTINCT RS_BandPixelType(r, 1) = RS_BandPixelType(source, 1), RS_BandAsArray(r, 1) = RS_BandAsArray(source, 1),
  RS_BandAsArray(r, 3) = RS_BandAsArray(source, 3)
FROM (
  SELECT source, RS_FromPath(file, reader) AS r FROM readers, (
    SELECT source, RS_Write(source, '{tmp}/' || code || '.tif', 'blocksize=16') AS file FROM (
      SELECT code, RS_SetPixelType(RS_Band(RS_FromPath('{testdata}/output/alpha.tif', 'mask=false'), [1, 2, 3]), code) AS source
      FROM (VALUES ('B'), ('US'), ('S'), ('UI'), ('I'), ('U64'), ('I64'), ('F'), ('D')) t(code))))
----
true | true | true

# Bands that differ in type, nodata and mask keep their values and their invalid pixels.
query
SELECT RS_BandPixelType(r, 1), RS_Count(r, 1), RS_SummaryStats(r, 'sum', 1), RS_Count(r, 2), RS_Count(r, 3), RS_SummaryStats(r, 'sum', 3)
FROM (
  SELECT RS_FromGDALRaster(RS_AsGeoTiff(RS_Stack_Aggr(RS_SetSRID(r, 32633), strpos('mnp', left(name, 1))))) AS r FROM sources WHERE name <> 'alpha')
----
SIGNED_32BITS | 672 | 721728 | 672 | 735 | 1449

query
SELECT DISTINCT RS_Count(r, 1), RS_SummaryStats(r, 'sum', 1) FROM (
  SELECT RS_FromGDALRaster(unnest([RS_AsGeoTiff(r), RS_AsGeoTiff(r, 16), RS_AsGeoTiff(r, 'LZW', 1, 32, 16), RS_AsCOG(r, NULL)])) AS r
  FROM sources WHERE name IN ('masked', 'nodata'))
----
672 | 721728

# JPEG is lossy. The mean row is 10.
query absolute=0.6
SELECT RS_SummaryStats(RS_FromGDALRaster(RS_AsGeoTiff(r, 'JPEG', 0.95)), 'mean', 2),
  RS_SummaryStats(RS_FromPath(RS_Write(RS_Band(r, [1, 2, 3]), '{tmp}/jpeg.tif', 'compression=jpeg;level=95'), 'format=gdal'), 'mean', 2)
FROM sources WHERE name = 'alpha'
----
10.0 | 10.0

query
SELECT RS_UpperLeftX(r), RS_ScaleY(r), RS_SkewX(r), RS_SRID(r)
FROM (SELECT RS_FromPath(RS_Write(RS_Example(), '{tmp}/skewed.tif'), 'format=gdal') AS r)
----
43.08 | 2 | 1 | 4326

error InvalidQueryException
SELECT RS_Write(r, '{tmp}/skewed.tif') FROM sources WHERE name = 'masked'
----
skewed.tif
overwrite=true

# A file may be replaced by what is made from it.
statement
SELECT RS_Write(RS_Band(RS_FromPath('{tmp}/skewed.tif'), [2]), '{tmp}/skewed.tif', 'overwrite=true')

query
SELECT RS_NumBands(RS_FromPath('{tmp}/skewed.tif'))
----
1

query
SELECT RS_Write(NULL, '{tmp}/a.tif'), RS_Write(RS_Example(), NULL), RS_AsCOG(NULL), RS_AsPNG(NULL)
----
NULL | NULL | NULL | NULL

error InvalidQueryException
SELECT RS_Write(r, '{tmp}/same.tif') FROM sources
----
exists already

error
SELECT RS_Write(RS_Example(), '{tmp}/skewed.tif/a.tif')
----
skewed.tif is a file

error InvalidQueryException
SELECT RS_Write(RS_Example(), '{tmp}/a.tif', 'compresion=zstd')
----
compresion

error InvalidQueryException
SELECT RS_Write(RS_Example(), '{tmp}/a.tif', 'compression=zstd;level=99')
----
99

error InvalidQueryException
SELECT RS_AsGeoTiff(RS_Example(), 20)
----
multiple of 16

error InvalidQueryException
SELECT RS_AsGeoTiff(r, 'JPEG', 0.5) FROM sources WHERE name = 'nodata'
----
int16

error InvalidQueryException
SELECT RS_AsCOG(RS_MakeEmptyRaster(0, 2, 2, 0, 0, 1))
----
no bands

error MemoryLimitException
SELECT RS_AsCOG(RS_OutDb('absent', 'tiff', 'uint8', 50000, 50000))
----
RS_Write

error MemoryLimitException
SELECT RS_Write(RS_OutDb('absent', 'tiff', 'uint8', 2000000000, 2000000000), '{tmp}/a.tif')
----
too large
