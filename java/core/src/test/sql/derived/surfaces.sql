# Pixels of 10 m, in 5 columns and 3 rows: 1 in the three western columns but for a 9 at (2, 2), and 2 in the others.
# Expected values are arithmetic.
statement
CREATE TABLE t AS SELECT RS_SetValue(RS_SetPixelType(RS_Calc('if(b1 IS NULL, 2, 1)',
  RS_Clip(RS_MakeEmptyRaster(1, 'B', 5, 3, 0, 30, 10), 1, ST_MakeEnvelope(0, 0, 30, 30), false, 255, false)), 'uint8'), 2, 2, 9) AS r,
  ST_GeomFromText('MULTIPOINT ((5 25), (15 15), (25 15), (45 5))') AS spots

query
SELECT RS_Values(RS_Distance(r > 5), spots), RS_Values(RS_Distance(r > 5, 12), spots) FROM t
----
[14.142135623730951, 0, 10, 31.622776601683793] | [NULL, 0, 10, NULL]

query
SELECT RS_Values(RS_RegionSize(r), spots), RS_Values(RS_Sieve(r, 2), spots), RS_BandPixelType(RS_Sieve(r, 2)) FROM t
----
[8, 1, 8, 6] | [1, 1, 1, 2] | UNSIGNED_8BITS

# The kernel lies as written: the eastern neighbour less the western one.
query
SELECT RS_Values(RS_Convolve(r, [[-1, 0, 1]]), spots), RS_Values(RS_Focal(r, 'median', 3), spots), RS_Values(RS_Focal(r, 'mode', 3), spots) FROM t
----
[NULL, 0, -7, NULL] | [1, 1, 1, 2] | [1, 1, 1, 2]

query
SELECT RS_Values(RS_Reclassify(r, [1, 9], [10, 90]), spots), RS_Values(RS_Reclassify(r, [1], [10], 0), spots),
  RS_Values(RS_FillNoData(RS_SetBandNoDataValue(r, 9), 1), spots) FROM t
----
[10, 90, 10, NULL] | [10, 0, 10, 0] | [1, 1, 1, 2]

# Half way from the 9 to its four neighbours: a square with diagonals of 10 m.
query
SELECT c['value'], ST_Length(c['geom']), ST_IsClosed(c['geom']) FROM (SELECT unnest(RS_Contours(r, [5])) AS c FROM t)
----
5 | 28.284271247461902 | true

# At 10 m and 30 m, the weights are 9 to 1.
query
SELECT RS_Value(RS_Interpolate_Aggr(ST_Point(x, 15), v, r), ST_Point(15, 15)) FROM t, (VALUES (5, 0), (45, 100)) v(x, v)
----
10

query
SELECT count(*), sum(p['values'][1]), max(p['x']), min(p['y']) FROM (SELECT unnest(RS_Pixels(RS_SetBandNoDataValue(r, 9))) AS p FROM t)
----
14 | 20 | 45 | 5

# One region across many of the squares in which it is found, and a target in a far one.
query
SELECT RS_Value(RS_RegionSize(r), ST_Point(0.5, -0.5)), RS_Value(RS_Distance(r), ST_Point(0.5, -0.5))
FROM (SELECT RS_SetValue(RS_MakeEmptyRaster(1, 'B', 1300, 600, 0, 0, 1), 1201, 501, 1) AS r)
----
779999 | 1300

error InvalidQueryException
SELECT RS_Convolve(r, [[1, 1]]) FROM t
----
odd

error InvalidQueryException
SELECT RS_Reclassify(r, [1, 2], [1]) FROM t
----
RS_Reclassify
