# Columns 1 to 3 hold 1, 2, 3 in the first row and 4, 5, nodata in the second; the grid spans (0, 0) to (3, 2).
statement
CREATE TABLE ramp AS SELECT RS_SetBandNoDataValue(RS_SetValue(RS_SetValue(RS_SetValue(RS_SetValue(RS_SetValue(
  RS_MakeEmptyRaster(1, 'int32', 3, 2, 0, 2, 1), 1, 1, 1), 2, 1, 2), 3, 1, 3), 1, 2, 4), 2, 2, 5), 0) AS r

# A pixel owns its upper and its left edge.
query
SELECT RS_Value(r, ST_Point(0, 2)), RS_Value(r, ST_Point(1, 1)), RS_Value(r, ST_Point(3, 1.5)), RS_Value(r, ST_Point(0.5, 0)),
  RS_Value(r, ST_Point(2.5, 0.5)), RS_Value(r, ST_GeomFromText('POINT EMPTY')), RS_Value(r, NULL) FROM ramp
----
1 | 5 | NULL | NULL | NULL | NULL | NULL

query
SELECT RS_Value(r, 3, 1, 1), RS_Value(r, 0, 1, 1), RS_Value(r, 1, 3, 1), RS_Value(r, NULL, 1, 1) FROM ramp
----
3 | NULL | NULL | NULL

# Between four pixels; beside nodata, whose weight the others share; beyond the outermost centres.
query
SELECT RS_Values(r, ST_GeomFromText('MULTIPOINT(1 1, 1.75 1.25, 0.1 1.9)'), 1, 'bilinear') FROM ramp
----
[3, 2.8, 1]

query
SELECT RS_Values(r, ST_GeomFromText(wkt)) FROM ramp, (VALUES
  (1, 'MULTIPOINT(2.5 1.5, 9 9, 0.5 0.5)'), (2, NULL), (3, 'MULTIPOINT EMPTY'),
  (4, 'GEOMETRYCOLLECTION(POINT EMPTY, MULTIPOINT(0.5 1.5))')) t(id, wkt) ORDER BY id
----
[3, NULL, 4]
NULL
[]
[NULL, 1]

query
SELECT RS_Value(RS_Example(), 2, 1, value) FROM range(1, 4) ORDER BY value
----
1
2
3

error
SELECT RS_Value(r, ST_GeomFromText('MULTIPOINT(1 1)')) FROM ramp
----
point

error InvalidQueryException
SELECT RS_Values(r, ST_GeomFromText('GEOMETRYCOLLECTION(POINT(1 1), LINESTRING(0 0, 1 1))')) FROM ramp
----
LineString

error InvalidQueryException
SELECT RS_Value(r, ST_Point(1, 1), 1, 'cubic') FROM ramp
----
cubic
bilinear

# A join spreads the points of one raster over its batches, and one raster here has more points than a task takes.
# The pixel at column c of the raster k is 10 k + c, so each k gives 5,000 × (40 k + 10), and the last raster is NULL.
query
WITH rasters AS (SELECT value AS k, CASE WHEN value < 4 THEN RS_Calc('b1 + p1', RS_SetValue(RS_SetValue(RS_SetValue(RS_SetValue(
    RS_MakeEmptyRaster(1, 'D', 4, 1, 0, 1, 1), 1, 1, 1), 2, 1, 2), 3, 1, 3), 4, 1, 4), 10 * value) END AS r FROM range(1, 5)),
  points AS (SELECT value % 5 + 1 AS c, ST_Point(value % 5 + 0.5, 0.5) AS p FROM range(25000))
SELECT k, count(v), sum(v), count(*) FILTER (WHERE v = 10 * k + c AND w = v AND list[1] = v)
FROM (SELECT k, c, RS_Value(r, p) AS v, RS_Value(r, c::int, 1, 1) AS w, RS_BandValues(r, p) AS list FROM rasters, points)
GROUP BY k ORDER BY k
----
1 | 20000 | 250000 | 20000
2 | 20000 | 450000 | 20000
3 | 20000 | 650000 | 20000
4 | 0 | NULL | 0
