only java

# GDAL decodes our PNGs. The rasters are those of testdata/output/make.py.
statement
CREATE TABLE pictures AS
SELECT name, RS_FromGDALRaster(RS_AsPNG(RS_FromPath('{testdata}/output/' || name || '.tif'))) AS r
FROM (VALUES ('masked'), ('nodata'), ('palette'), ('alpha')) t(name)

# Red, green and blue of the last pixel; red of the first that is valid in all; alpha of the very first.
query
SELECT name, RS_Value(r, 35, 21, 1), RS_Value(r, 35, 21, 2), RS_Value(r, 35, 21, 3), RS_Value(r, 4, 1, 1), RS_Value(r, 1, 1, 4)
FROM pictures ORDER BY name
----
alpha | 34 | 20 | 70 | 3 | 0
masked | 255 | 255 | 255 | 0 | 0
nodata | 255 | 255 | 255 | 0 | 0
palette | 10 | 20 | 30 | 200 | 255

# The palette survives a COG.
query
SELECT RS_Value(RS_FromGDALRaster(RS_AsPNG(RS_FromPath(RS_Write(RS_FromPath('{testdata}/output/palette.tif'), '{tmp}/p.tif')))), 2, 1, 2)
----
150

query
SELECT width, RS_Width(r), RS_Height(r) FROM (
  SELECT width, RS_FromGDALRaster(RS_AsPNG(RS_FromPath('{testdata}/output/masked.tif'), width)) AS r
  FROM (VALUES (1), (10), (1000), (NULL)) t(width)) ORDER BY width
----
1 | 1 | 1
10 | 10 | 6
1000 | 35 | 21
NULL | 35 | 21

error InvalidQueryException
SELECT RS_AsPNG(RS_Example(), 0)
----
maxWidth

error MemoryLimitException
SELECT RS_AsPNG(RS_OutDb('absent', 'tiff', 'uint8', 50000, 50000))
----
too large
