statement
CREATE TABLE t AS SELECT RS_FromPath('{testdata}/derived/dem.tif') AS dem, RS_FromPath('{testdata}/derived/terrain.tif') AS gdal,
  'CASE WHEN b1 IS NULL AND b2 IS NULL THEN 0 WHEN abs(b1 - b2) < 1e-4 THEN 0 ELSE 1 END' AS differs

# Pixel by pixel against gdaldem.
query
SELECT RS_SummaryStats(RS_Calc(differs, RS_Slope(dem), RS_Band(gdal, [1])), 'sum'),
  RS_SummaryStats(RS_Calc(differs, RS_Aspect(dem), RS_Band(gdal, [2])), 'sum'),
  RS_SummaryStats(RS_Calc(differs, RS_Hillshade(dem), RS_Band(gdal, [3])), 'sum') FROM t
----
0 | 0 | 0

# Pixel by pixel against SciPy.
query
SELECT RS_SummaryStats(RS_Calc(differs, RS_Focal(dem, stat, 5), RS_Band(RS_FromPath('{testdata}/derived/focal.tif'), [band])), 'sum')
FROM t, (VALUES (1, 'sum'), (2, 'mean'), (3, 'min'), (4, 'max')) v(band, stat)
----
0
0
0
0

# On WGS 84 a degree of longitude at latitude 60 is 55,800 m, so Horn's 4 * 55.8 / 8 m a pixel rises at 1 in 2.
# The first column is the western one, so the ground faces east, also when rows run north.
query tolerance=1e-5
SELECT tan(radians(RS_Value(RS_Slope(r), 2, 2, 1))), RS_Value(RS_Aspect(r), 2, 2, 1)
FROM (SELECT RS_SetValue(RS_MakeEmptyRaster(1, 'D', 3, 3, 10, 60 - 1.5 * step, 0.001, step, 0, 0, 4326), 1, 2, 2 * 55.8) AS r
  FROM (VALUES (-0.001), (0.001)) v(step))
----
0.5 | 90.0
0.5 | 90.0

# pyproj's geodesic area of the first pixel, and the surface of WGS 84.
query tolerance=1e-7
SELECT RS_Value(RS_PixelArea(dem), 1, 1, 1),
  RS_SummaryStats(RS_PixelArea(RS_MakeEmptyRaster(1, 'B', 36, 18, -180, 90, 10, -10, 0, 0, 4326)), 'sum') FROM t
----
900.4991829902865 | 510065621724088.4

# The ends of Matplotlib's viridis are #440154 and #fde725.
query
SELECT RS_BandAsArray(r, 1), RS_BandAsArray(r, 2), RS_BandAsArray(r, 3), RS_BandAsArray(r, 4), RS_Count(r, 1), RS_Count(r, 4)
FROM (SELECT i, RS_Colorize(RS_SetBandNoDataValue(RS_SetValue(RS_SetValue(RS_MakeEmptyRaster(1, 'S', 3, 1, 0, 0, 1), 1, 1, -5), 2, 1, 20), 0), map, 1, 10) AS r
  FROM (VALUES (1, 'viridis'), (2, 'Viridis_r'), (3, '#000000, #ff000080')) v(i, map)) ORDER BY i
----
[68, 253, 0] | [1, 231, 0] | [84, 37, 0] | [255, 255, 0] | 2 | 3
[253, 68, 0] | [231, 1, 0] | [37, 84, 0] | [255, 255, 0] | 2 | 3
[0, 255, 0] | [0, 0, 0] | [0, 0, 0] | [255, 128, 0] | 2 | 3

query
SELECT RS_NumBands(r), RS_Count(r), RS_SummaryStats(r, 'max', 3) FROM (SELECT RS_Colorize(dem, ['#000010', '#000020'], 0, 1) AS r FROM t)
----
4 | 1896 | 32

error
SELECT RS_Colorize(dem, 'rainbow', 0, 1) FROM t
----
rainbow
viridis

error
SELECT RS_Colorize(dem, '#000000,#12', 0, 1) FROM t
----
#12

error
SELECT RS_Colorize(dem, 'gray', 1, 1) FROM t
----
rise

error
SELECT RS_Focal(dem, 'mean', 4) FROM t
----
odd

error
SELECT RS_PixelArea(RS_SetSRID(dem, 0)) FROM t
----
no CRS
