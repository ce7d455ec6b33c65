only java

# Each file stores 10 y + x on 3 rows and 4 columns, which sums to 138; see testdata/values/make.py.
statement
CREATE VIEW scaled AS
SELECT * FROM (VALUES ('{testdata}/values/scaled.tif', ''), ('{testdata}/values/scaled.tif', 'format=gdal;'),
                      ('{testdata}/values/scaled.bil', ''), ('{testdata}/values/scaled.tif.gz', '')) AS f(file, options)

# The first band is 0.5 times those plus 100, without its first cell. The second has no scale.
query
SELECT RS_BandPixelType(r, 1), RS_Count(r, 1), RS_SummaryStats(r, 'sum', 1), RS_BandPixelType(r, 2), count(*)
FROM (SELECT RS_FromPath(file, options || choice) AS r
      FROM scaled, (VALUES (''), ('unscale=false'), ('unscale=true')) AS c(choice))
GROUP BY 1, 2, 3, 4 ORDER BY 1, 4
----
REAL_64BITS | 11 | 1169 | REAL_64BITS | 4
REAL_64BITS | 11 | 1169 | SIGNED_16BITS | 4
SIGNED_16BITS | 11 | 138 | SIGNED_16BITS | 4

# A MODIS scale of 10000 divides, also in a TIFF that GDAL made of the HDF file.
query
SELECT RS_SummaryStats(RS_FromPath('{testdata}/values/of-modis.tif'), 'sum'),
       RS_SummaryStats(RS_FromPath('{testdata}/values/of-modis.tif', 'format=gdal'), 'sum')
----
0.0138 | 0.0138

# A stored URI without rules=2 multiplies whatever the tags say.
query
SELECT RS_SummaryStats(RS_OutDb('{testdata}/values/of-modis.tif#band=1&unscale=true', 'tiff', 'float64', 4, 3), 'sum')
----
1380000

# With a vertical CRS, GDAL keeps scale and offset in the pixel scale and the tie point.
query
SELECT RS_SummaryStats(RS_FromPath('{testdata}/values/heights.tif'), 'sum')
----
1269

# GDAL's mask hides the first cell of each. In widened.tif the second, -9999.8, is a value.
query
SELECT file, RS_BandPixelType(r, 1), RS_Count(r), RS_SummaryStats(r, 'sum'), count(*)
FROM (SELECT file, RS_FromPath('{testdata}/values/' || file, options) AS r
      FROM (VALUES ('lowest.tif'), ('widened.tif')) AS f(file),
           (VALUES (''), ('format=gdal'), ('unscale=true'), ('format=gdal;unscale=true')) AS o(options))
GROUP BY 1, 2, 3, 4 ORDER BY 1, 2
----
lowest.tif | REAL_32BITS | 11 | 138 | 2
lowest.tif | REAL_64BITS | 11 | 138 | 2
widened.tif | REAL_64BITS | 11 | -9862.8 | 4

# NODATA_VALUES: the first cell is 0 in all bands, and the second only in two.
query
SELECT RS_Count(r, 1), RS_Count(r, 2), RS_Count(r, 3)
FROM (SELECT RS_FromPath('{testdata}/values/collar.tif', options) AS r
      FROM (VALUES (''), ('format=gdal'), ('mask=false')) AS o(options))
ORDER BY 1
----
11 | 11 | 11
11 | 11 | 11
12 | 12 | 12

# The sidecar has a bare &, a control character, an unquoted attribute and an undeclared prefix. Its nodata is 23.
query
SELECT RS_SummaryStats(r, 'sum'), left(RS_BandName(r, 1), 3) FROM (SELECT RS_FromPath('{testdata}/values/loose.tif') AS r)
----
115 | R&D

error InvalidDataException
SELECT RS_FromPath('{testdata}/values/cut.tif')
----
cut.tif.aux.xml
cut short

error InvalidDataException
SELECT RS_FromPath('{testdata}/values/cut.png')
----
cut.png.aux.xml
cut short

# A TIFF of stored numbers keeps their scale, whichever reader gave them.
query
SELECT RS_SummaryStats(RS_FromGDALRaster(RS_AsGeoTiff(RS_FromPath('{testdata}/values/' || file, options))), 'sum', 1)
FROM (VALUES ('scaled.bil', 'unscale=false'), ('scaled.bil', ''), ('of-modis.tif', 'unscale=false'),
             ('fills.nc', 'variable=flags;unscale=false'), ('calibrated.hdf', 'variable=subtracts;unscale=false')) AS f(file, options)
ORDER BY 1
----
0.0138
68.5
1169
1169
1269

query
SELECT RS_SummaryStats(r, 'sum', 1), RS_SummaryStats(r, 'sum', 2) FROM (SELECT RS_FromPath('{testdata}/values/bitmaps.grib2') AS r)
----
138 | 138
