# The fixtures' pixels are spelled out in testdata/tiff/make.py; expected values are arithmetic on them.

statement
CREATE TABLE t AS SELECT RS_FromPath('{testdata}/tiff/read/described.tif', 'unscale=false') AS r

query
SELECT RS_Width(r), RS_Height(r), RS_NumBands(r), RS_BandPixelType(r), RS_BandNoDataValue(r), RS_SRID(r), RS_BandPath(r, 2) FROM t
----
3 | 1 | 2 | SIGNED_16BITS | -1 | 32632 | {testdata}/tiff/read/described.tif

query
SELECT RS_BandName(r), RS_BandName(r, 2), RS_BandName(r, 3), RS_BandName(RS_Example(), 1), RS_BandName(NULL, 1) FROM t
----
red | near <infrared> & more | NULL | NULL | NULL

query
SELECT RS_Tags(r)['PLATFORM'], RS_Tags(r)['NOTE'], RS_Tags(r)['TIFFTAG_ARTIST'], RS_Tags(r)['AREA_OR_POINT'],
  RS_Tags(r, 2)['WAVELENGTH'], cardinality(RS_Tags(r, 2)), cardinality(RS_Tags(r, 1)), cardinality(RS_Tags(RS_Example())), RS_Tags(NULL)
FROM t
----
made up | höhe & "tiefe" | nobody | Area | 842 | 1 | 0 | 0 | NULL

# Names and tags follow a band that is moved or loaded.
query
SELECT RS_BandName(RS_Band(r, [2]), 1), RS_Tags(RS_EnsureLoaded(RS_Band(r, [2])), 1)['WAVELENGTH'] FROM t
----
near <infrared> & more | 842

error
SELECT RS_Tags(r, 9) FROM t
----
band 9

# A file cannot give a band one of our own names, and an alpha band keeps its description.
query
SELECT RS_NumBands(r), RS_BandName(r, 1), RS_BandName(r, 2) FROM (SELECT RS_FromPath('{testdata}/tiff/read/named-alpha.tif') AS r)
----
2 | NULL | coverage

query
SELECT options, RS_BandPixelType(r), RS_SummaryStats(r, 'sum', 1), RS_SummaryStats(r, 'sum', 2), RS_SummaryStats(r, 'count', 2)
FROM (SELECT options, RS_FromPath('{testdata}/tiff/read/described.tif', options) AS r
      FROM (VALUES ('unscale=false'), (' Unscale = TRUE; format=tiff;'), (NULL)) AS o(options))
ORDER BY length(options)
----
unscale=false | SIGNED_16BITS | 3 | 80 | 2
 Unscale = TRUE; format=tiff; | REAL_64BITS | 21.5 | 20 | 2
NULL | NULL | NULL | NULL | NULL

# The mask hides 3 of 21 rows, and the alpha band more; it is itself valid everywhere.
query
SELECT RS_SummaryStats(r, 'count', 1) < 18 * 37, RS_SummaryStats(r, 'count', 4),
  RS_SummaryStats(RS_FromPath(RS_BandPath(r), 'mask=false'), 'count', 1)
FROM (SELECT RS_FromPath('{testdata}/tiff/read/mask-and-alpha.tif') AS r)
----
true | 777 | 777

# The sidecar's nodata is 3, its scale 2 and its offset 1, for the pixels 1 to 8.
query
SELECT RS_SRID(r), RS_BandName(r), RS_Tags(r)['SOURCE'], RS_SummaryStats(r, 'sum')
FROM (SELECT RS_FromPath('file://{testdata}/tiff/read/pam.tif', 'unscale=true') AS r)
----
32633 | depth | survey | 73

query
SELECT substr(path, length('{testdata}/tiff/read/') + 1), RS_Width(raster)
FROM read_raster('{testdata}/tiff/read/sidecars*', 'overview=1')
----
sidecars.tif | 19

query
SELECT count(*) = (SELECT count(*) FROM read_raster('{testdata}/tiff/read/*.tif')), min(RS_Width(raster))
FROM read_raster('{testdata}/tiff/read')
----
true | 3

# A glob that names a sidecar's extension gets it.
query
SELECT RS_Width(raster) FROM read_raster('{testdata}/tiff/read/*.tif.ovr')
----
19

query
SELECT RS_Width(raster) FROM read_raster('{testdata}/tiff/bad') WHERE path LIKE '%truncated.tif'
----
37

error
SELECT sum(RS_Width(raster)) FROM read_raster('{testdata}/tiff/bad/e*.tif')
----
empty.tif
is empty

error
SELECT * FROM read_raster('{testdata}/tiff/read/*.nothing')
----
no file matches

error
SELECT * FROM read_raster('{tmp}')
----
no raster file

error InvalidQueryException
SELECT path FROM read_raster('{testdata}/tiff/read', 'unscael=true')
----
unscael
unscale

error InvalidQueryException
SELECT RS_FromPath('{testdata}/tiff/read/mask.tif', 'overview=3')
----
mask.tif
no overview 3

error InvalidQueryException
SELECT RS_FromPath('{testdata}/tiff/read/mask.tif', 'variable=rain')
----
rain

error InvalidDataException
SELECT RS_FromPath('{testdata}/tiff/read/lost-directory.tif', 'overview=1')
----
overview 1
truncated

error InvalidDataException
SELECT RS_FromPath('{tmp}/absent.tif')
----
absent.tif
no such file

error InvalidDataException
SELECT RS_FromPath('{testdata}/tiff/bad/complex.tif')
----
complex.tif
complex numbers

error InvalidDataException
SELECT RS_FromPath('{testdata}/tiff/bad/codec.tif', 'format=tiff')
----
codec.tif
compression 60123

error InvalidDataException
SELECT RS_FromPath('{testdata}/tiff/bad/huge.tif')
----
huge.tif
limit

error InvalidDataException
SELECT RS_FromPath('{testdata}/tiff/bad/few-strips.tif')
----
needs 2 blocks

error InvalidDataException
SELECT RS_FromPath('{testdata}/tiff/bad/deep-xml.tif')
----
deep-xml.tif
nested

error InvalidDataException
SELECT RS_SummaryStats(RS_FromPath('{testdata}/tiff/bad/truncated.tif'), 'sum')
----
truncated.tif
is truncated

error InvalidDataException
SELECT RS_SummaryStats(RS_FromPath('{testdata}/tiff/bad/short-strip.tif'), 'sum')
----
short-strip.tif
row 1
2 bytes

error InvalidDataException
SELECT RS_SummaryStats(RS_FromPath('{testdata}/tiff/bad/garbage-strip.tif'), 'sum')
----
garbage-strip.tif
Deflate

# Damage in another strip does not matter.
query
SELECT RS_Value(RS_FromPath('{testdata}/tiff/bad/garbage-strip.tif'), ST_Point(2.5, -0.5))
----
3
