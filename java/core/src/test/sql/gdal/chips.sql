# Small, plain PNGs are read without GDAL, and must come out as through it. chips/make.py says what they hold.
query
SELECT regexp_replace(path, '.*/', ''), RS_NumBands(raster), RS_BandPixelType(raster, 1), RS_Count(raster, 1), RS_SummaryStats(raster, 'sum', 1),
  RS_SummaryStats(raster, 'sum', RS_NumBands(raster))
FROM read_raster('{testdata}/gdal/chips/*.png', 'format=png') ORDER BY 1
----
grey.png | 1 | UNSIGNED_8BITS | 12 | 66 | 66
grey_alpha16.png | 2 | UNSIGNED_16BITS | 11 | 16896 | 16896
palette.png | 1 | UNSIGNED_8BITS | 12 | 66 | 66
rgb16.png | 3 | UNSIGNED_16BITS | 12 | 16896 | 16896
rgba.png | 4 | UNSIGNED_8BITS | 11 | 66 | 66

query java
SELECT count(*) FROM (SELECT raster AS ours, RS_FromPath(path, 'format=gdal') AS theirs FROM read_raster('{testdata}/gdal/chips/*.png'))
WHERE RS_AsGeoTiff(ours) = RS_AsGeoTiff(theirs) AND RS_AsPNG(ours) = RS_AsPNG(theirs)
----
5

error
SELECT RS_SummaryStats(RS_FromPath('{testdata}/gdal/cut.png', 'format=png'), 'sum', 1)
----
cut.png
cut short
