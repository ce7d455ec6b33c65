statement
CREATE TABLE scenes AS SELECT b, RS_Band(RS_FromPath('{testdata}/derived/scenes.tif'), [b]) AS r FROM generate_series(1, 7) s(b)

# Pixel by pixel against NumPy, whose results are the bands of one file.
query
SELECT stat, RS_SummaryStats(RS_Calc('CASE WHEN b1 IS NULL AND b2 IS NULL THEN 0 WHEN abs(b1 - b2) < 1e-9 THEN 0 ELSE 1 END',
  r, RS_Band(RS_FromPath('{testdata}/derived/composites.tif'), [band])), 'sum')
FROM (SELECT band, stat, RS_Reduce_Aggr(r, stat) AS r FROM scenes,
  (VALUES (1, 'count'), (2, 'sum'), (3, 'mean'), (4, 'median'), (5, 'min'), (6, 'max'), (7, 'stddev')) v(band, stat) GROUP BY 1, 2)
ORDER BY band
----
count | 0
sum | 0
mean | 0
median | 0
min | 0
max | 0
stddev | 0

# The first valid pixel wins, in either order.
query
SELECT RS_SummaryStats(RS_Calc('b1 IS DISTINCT FROM coalesce(b2, b3, b4, b5, b6, b7, b8)', up, stacked), 'sum'),
  RS_SummaryStats(RS_Calc('b1 IS DISTINCT FROM coalesce(b8, b7, b6, b5, b4, b3, b2)', down, stacked), 'sum'), RS_BandPixelType(up), RS_BandNoDataValue(up)
FROM (SELECT RS_Mosaic_Aggr(r ORDER BY b) AS up, RS_Mosaic_Aggr(r ORDER BY b DESC) AS down, RS_Stack_Aggr(r, b * 10) AS stacked FROM scenes)
----
0 | 0 | UNSIGNED_16BITS | 0

# The mosaic of a raster's tiles is the raster, mask and all.
query
SELECT RS_MetaData(m)['gridWidth'], RS_UpperLeftX(m), RS_UpperLeftY(m), RS_NumBands(m), RS_Count(m, 2),
  RS_SummaryStats(m, 'sum', 2) = RS_SummaryStats(RS_FromPath('{testdata}/derived/masked.tif'), 'sum', 2)
FROM (SELECT RS_Mosaic_Aggr(t['tile'] ORDER BY t['x'] DESC, t['y'] DESC) AS m
  FROM (SELECT unnest(RS_Tile(RS_FromPath('{testdata}/derived/masked.tif'), 13, 17)) AS t))
----
48 | 400000 | 5500000 | 2 | 1600 | true

# A gap between rasters without nodata is invalid, and 0 stays a value. Types widen, and a coarser grid is aligned.
query
SELECT RS_Width(m), RS_BandPixelType(m), RS_Count(m), RS_SummaryStats(m, 'sum') FROM (SELECT RS_Mosaic_Aggr(r ORDER BY i) AS m FROM (
  SELECT 1 AS i, RS_SetValue(RS_MakeEmptyRaster(1, 'B', 2, 2, 0, 0, 1), 1, 1, 200) AS r
  UNION ALL SELECT 2, RS_SetValue(RS_MakeEmptyRaster(1, 'I8', 1, 1, 4, 0, 2), 1, 1, -5)
  UNION ALL SELECT 3, NULL))
----
6 | SIGNED_16BITS | 8 | 180

# One raster's nodata is a value of the other.
query
SELECT RS_Count(m), RS_SummaryStats(m, 'sum') FROM (SELECT RS_Mosaic_Aggr(
  RS_SetBandNoDataValue(RS_SetValue(RS_MakeEmptyRaster(1, 'B', 2, 1, x, 0, 1), 1, 1, 9), nodata) ORDER BY x) AS m FROM (VALUES (0, 0), (2, 9)) v(x, nodata))
----
2 | 9

# A raster in another CRS is warped onto the first.
query
SELECT RS_SRID(m), RS_ScaleX(m), RS_Count(m) >= 1896 FROM (SELECT RS_Mosaic_Aggr(RS_Transform(RS_FromPath('{testdata}/derived/dem.tif'), srid) ORDER BY srid DESC) AS m
  FROM (VALUES (32633), (4326)) v(srid))
----
32633 | 30 | true

# What is covered, or not under the window, is never opened.
query
SELECT RS_Value(RS_Mosaic_Aggr(r ORDER BY i), 2, 2, 1) FROM (
  SELECT 0 AS i, RS_MakeEmptyRaster(1, 'B', 4, 4, 0, 0, 1) AS r
  UNION ALL SELECT i, RS_SetGeoReference(RS_OutDb('nowhere', 'no-such-format', 'B', 4, 4), '1 0 0 -1 ' || ((i - 1) * 4) || ' 0') FROM generate_series(1, 500) s(i))
----
0

query
SELECT RS_Mosaic_Aggr(r), RS_Reduce_Aggr(r, 'mean'), RS_Stack_Aggr(r, b) FROM scenes WHERE b > 9
----
NULL | NULL | NULL

# A running composite.
query
SELECT b, RS_SummaryStats(RS_Reduce_Aggr(r, 'count') OVER (ORDER BY b), 'max') FROM scenes WHERE b < 3 ORDER BY b
----
1 | 1
2 | 2

# Squares of 3 by 3 and 2 by 2 pixels share one pixel, which the last takes.
query
SELECT RS_Count(up), RS_SummaryStats(up, 'sum'), RS_SummaryStats(down, 'sum') FROM (
  SELECT RS_Rasterize_Aggr(zone, v, r ORDER BY v) AS up, RS_Rasterize_Aggr(zone, v, r ORDER BY v DESC) AS down
  FROM (SELECT v, ST_GeomFromText(wkt) AS zone, RS_MakeEmptyRaster(1, 'B', 5, 5, 0, 5, 1) AS r FROM (VALUES
    (1, 'POLYGON ((0 0, 3 0, 3 3, 0 3, 0 0))'), (10, 'POLYGON ((2 2, 4 2, 4 4, 2 4, 2 2))'), (5, NULL)) z(v, wkt)))
----
12 | 48 | 39

error
SELECT RS_Reduce_Aggr(r, 'typical') FROM scenes
----
typical
median

error
SELECT RS_Mosaic_Aggr(CASE WHEN b = 3 THEN RS_Stack(r, r) ELSE r END) FROM scenes
----
bands

error
SELECT RS_Stack_Aggr(r, b / 2) FROM scenes
----
not unique

error
SELECT RS_Stack_Aggr(r, b) FROM scenes WHERE b <> 3
----
evenly spaced
