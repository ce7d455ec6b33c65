# Columns 1 to 3 hold 1, 2, 3 in the first row and 4, 5, nodata in the second; the grid spans (0, 0) to (3, 2).
statement
CREATE TABLE ramp AS SELECT RS_SetBandNoDataValue(RS_SetValue(RS_SetValue(RS_SetValue(RS_SetValue(RS_SetValue(
  RS_MakeEmptyRaster(1, 'int32', 3, 2, 0, 2, 1), 1, 1, 1), 2, 1, 2), 3, 1, 3), 1, 2, 4), 2, 2, 5), 0) AS r

query
SELECT RS_BandAsArray(r, 1), RS_BandAsArray(r, NULL), cardinality(RS_PixelAsPoints(r, 1)), RS_PixelAsPolygons(r, 1)[4] FROM ramp
----
[1, 2, 3, 4, 5, 0] | NULL | 5 | {geom: POLYGON ((0 1, 1 1, 1 0, 0 0, 0 1)), value: 4, x: 1, y: 2}

query
SELECT unnest(RS_PixelAsCentroids(r, 1)) FROM ramp
----
{geom: POINT (0.5 1.5), value: 1, x: 1, y: 1}
{geom: POINT (1.5 1.5), value: 2, x: 2, y: 1}
{geom: POINT (2.5 1.5), value: 3, x: 3, y: 1}
{geom: POINT (0.5 0.5), value: 4, x: 1, y: 2}
{geom: POINT (1.5 0.5), value: 5, x: 2, y: 2}

query
SELECT band, count(*), min(p['value']), min(ST_SRID(p['geom']))
FROM (SELECT band, unnest(RS_PixelAsPoints(RS_Example(), band)) AS p FROM (VALUES (3), (NULL), (1)) t(band))
GROUP BY band ORDER BY band
----
1 | 2047 | 1 | 4326
3 | 2047 | 3 | 4326

# Under unnest a raster is listed in parts: of whole rows, or of pieces of a long one.
query
SELECT count(*), count(DISTINCT p['x'] * 1000 + p['y']), max(p['x']), max(p['y']), min(ST_Y(p['geom']))
FROM (SELECT unnest(RS_PixelAsPoints(RS_MakeEmptyRaster(1, 'uint8', w, h, 0, 0, 1), 1)) AS p, w FROM (VALUES (300, 250), (66000, 2)) t(w, h))
GROUP BY w ORDER BY w
----
75000 | 75000 | 300 | 250 | -249
132000 | 132000 | 66000 | 2 | -1

# As one list, these pixels would be refused.
statement
CREATE TABLE wide AS SELECT RS_MakeEmptyRaster(1, 'uint8', 6000, 6000, 0, 0, 1) AS r

error MemoryLimitException
SELECT cardinality(RS_PixelAsPoints(r, 1)) FROM wide
----
6000 by 6000

statement
SET sedona.raster.max_batch_bytes = 1000

query optimized
SELECT count(*) FROM (SELECT unnest(RS_PixelAsPoints(r, 1)) FROM wide LIMIT 3)
----
3

error InvalidQueryException
SELECT unnest(RS_PixelAsPoints(r, 2)) FROM ramp
----
band 2
