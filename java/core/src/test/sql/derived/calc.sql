# Three pixels of two bands: (7, 2), (-7.5, 0) and (invalid, 4). Expected values are arithmetic.
statement
CREATE TABLE t AS SELECT RS_Stack(
  RS_SetBandNoDataValue(RS_SetValue(RS_SetValue(RS_MakeEmptyRaster(1, 'D', 3, 1, 0, 0, 1), 1, 1, 7), 2, 1, -7.5), 0),
  RS_SetValue(RS_SetValue(RS_MakeEmptyRaster(1, 'B', 3, 1, 0, 0, 1), 1, 1, 2), 3, 1, 4)) AS r

query
SELECT RS_Values(RS_Calc(e, r), ST_GeomFromText('MULTIPOINT ((0.5 -0.5), (1.5 -0.5), (2.5 -0.5))'))
FROM t, (VALUES
  (1, 'b1 + 2 * B2'), (2, 'b1 / b2'), (3, '-b2 % 3'), (4, 'coalesce(b1, b2)'), (5, '7 / 2 + 7 / 2.0'),
  (6, 'CAST(b1 AS INT) / 2'), (7, 'CAST(b1 AS TINYINT UNSIGNED)'), (8, '(b2::BIGINT >> 1) & 1 | 8'),
  (9, 'b1 > 0 OR b2 = 4'), (10, 'b1 > 0 AND b2 = 0'), (11, 'b1 IS NULL'), (12, 'b2 NOT IN (0, 1, NULL)'),
  (13, 'CASE b2 WHEN 2 THEN 20 WHEN 4 THEN 40 END'), (14, 'CASE WHEN b1 BETWEEN 0 AND 7 THEN 1 ELSE -1 END'),
  (15, 'sqrt(b1 + 2)'), (16, 'greatest(b1, b2, 1)'), (17, 'round(b1 / 3, 2)'), (18, 'nullif(b2, 0)'),
  (19, 'floor(b1) + ceil(b1)'), (20, 'power(b1, 0)'), (21, 'log(2, b2)'), (22, 'b1 IS DISTINCT FROM 7'),
  (23, 'NULL')) v(i, e)
ORDER BY i
----
[11, -7.5, NULL]
[3.5, NULL, NULL]
[-2, 0, -1]
[7, -7.5, 4]
[7, 7, 7]
[3.5, -3.5, NULL]
[7, NULL, NULL]
[9, 8, 8]
[1, 0, 1]
[0, 0, 0]
[0, 0, 1]
[NULL, 0, NULL]
[20, NULL, 40]
[1, -1, NULL]
[3, NULL, NULL]
[7, 1, NULL]
[2.33, -2.5, NULL]
[2, NULL, 4]
[14, -15, NULL]
[1, 1, NULL]
[1, NULL, 2]
[0, 1, 1]
[NULL, NULL, NULL]

# Every function means what it does in SQL.
query
SELECT RS_Value(RS_Calc('acos(b1 / 9) + acosh(b1) + asin(b1 / 9) * 2 + asinh(b1) + atan(b1) + atanh(b1 / 9) + cbrt(b1)
    + cos(b1) + cosh(b2) + cot(b1) + degrees(b1) + exp(b2) + ln(b1) + log(b1) + log10(b2) + log2(b1) + radians(b1)
    + signum(-b1) + sin(b1) + sinh(b2) + tan(b1) + tanh(b2) + atan2(b1, b2) + abs(-b1) + trunc(b1 / 3, 1) + pi()', r), 1, 1, 1)
  / (acos(b1 / 9) + acosh(b1) + asin(b1 / 9) * 2 + asinh(b1) + atan(b1) + atanh(b1 / 9) + cbrt(b1)
    + cos(b1) + cosh(b2) + cot(b1) + degrees(b1) + exp(b2) + ln(b1) + log(b1) + log10(b2) + log2(b1) + radians(b1)
    + signum(-b1) + sin(b1) + sinh(b2) + tan(b1) + tanh(b2) + atan2(b1, b2) + abs(-b1) + trunc(b1 / 3, 1) + pi())
FROM t, (SELECT 7.0 AS b1, 2.0 AS b2)
----
1.0

query
SELECT RS_Value(RS_Calc('b2' || repeat(' + b2', 999), r), 1, 1, 1), RS_Calc(NULL, r), RS_Calc('b1', r, NULL) FROM t
----
2000 | NULL | NULL

# A file stays unloaded. NumPy: 1896 valid heights, which add up to 1034946.5.
query
SELECT RS_BandPath(r) LIKE 'derived:%', RS_BandPixelType(r), RS_Count(r), RS_SummaryStats(r, 'sum')
FROM (SELECT RS_Calc('b1 * 2', RS_FromPath('{testdata}/derived/dem.tif')) AS r)
----
true | REAL_64BITS | 1896 | 2069893

# Loaded and unloaded inputs mix, and one input may be derived from the other.
query
SELECT RS_SummaryStats(RS_Calc('b1 + b2', r, RS_EnsureLoaded(r)), 'sum'),
       RS_SummaryStats(RS_Calc('b1 + b2', RS_Focal(RS_Calc('b1', r), 'max', 1), RS_Calc('b1', r)), 'sum')
FROM (SELECT RS_FromPath('{testdata}/derived/dem.tif') AS r)
----
2069893 | 2069893

# A coarser raster over part of the first is aligned, and NULL beyond its edge, though it has no nodata.
query
SELECT RS_Count(r), RS_SummaryStats(r, 'sum') FROM (SELECT RS_Calc('b2 + 1',
  RS_MakeEmptyRaster(1, 'B', 10, 10, 0, 0, 1), RS_SetValue(RS_MakeEmptyRaster(1, 'B', 2, 3, 0, 0, 2), 2, 1, 5)) AS r)
----
24 | 44

# The mask hides 8 of 48 columns, and is not a band.
query
SELECT RS_Count(r), RS_SummaryStats(r, 'mean') FROM (SELECT RS_Calc('b2 - b1', RS_FromPath('{testdata}/derived/masked.tif')) AS r)
----
1600 | 10

# Only the window that is asked for is computed.
query
SELECT RS_Value(RS_Calc('b1 + 1', RS_Resample(r, 1000000, 1000000, false, 'Nearest')), 1, 1, 1) FROM t
----
8

error
SELECT RS_Calc('b1 + (2 oops)', r) FROM t
----
oops
Column: 9

error
SELECT RS_Calc('b1) + (b1', r) FROM t
----
malformed

error
SELECT RS_Calc('b1 + red', r) FROM t
----
'red' at line 1, column 6

error
SELECT RS_Calc('b3', r) FROM t
----
b3
only 2 bands

error
SELECT RS_Calc('b1 ^ 2', r) FROM t
----
power(x, y)

error
SELECT RS_Calc('CASE WHEN b1 THEN 1 END', r) FROM t
----
must be a condition

error
SELECT RS_Calc('random()', r) FROM t
----
random()
sqrt

error
SELECT RS_Calc('(SELECT 1)', r) FROM t
----
not allowed

error
SELECT RS_Calc('b1' || repeat(' + b1', 5000), r) FROM t
----
more than 4000
