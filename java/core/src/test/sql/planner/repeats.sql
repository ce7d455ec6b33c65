# A result serves again only for the same arguments. Expected values are arithmetic.
statement
SET datafusion.execution.batch_size = 2

statement
CREATE VIEW sizes AS
SELECT value AS i, CASE WHEN value < 2 THEN 3 WHEN value < 4 THEN 5 WHEN value < 6 THEN 6 ELSE value END AS size FROM range(8)

# In a batch whose rows all take one branch, the size is a scalar, but no constant.
query
SELECT i, RS_Width(RS_MakeEmptyRaster(1, size, 2, 0, 0, 1)), RS_Count(RS_MakeEmptyRaster(1, size, 2, 0, 0, 1)) FROM sizes ORDER BY i
----
0 | 3 | 6
1 | 3 | 6
2 | 5 | 10
3 | 5 | 10
4 | 6 | 12
5 | 6 | 12
6 | 6 | 12
7 | 7 | 14

# Each pixel of day i is i.
statement
CREATE TABLE days AS
SELECT value AS i, RS_Calc('b1 * 0 + p1', RS_PixelArea(RS_MakeEmptyRaster(1, 'B', 2, 2, 0, 2, 1, -1, 0, 0, 4326)), value) AS r FROM range(1, 13)

# The days add up to 78, and so to 78 * 4 for four stations.
query
SELECT sum(RS_Value(r * 2, 1, 1, 1)), sum(RS_Value(r + value, 1, 1, 1)),
  sum(RS_Value(r * CASE WHEN value = 0 THEN 1 WHEN value = 1 THEN 10 WHEN value = 2 THEN 100 ELSE value END, 1, 1, 1))
FROM range(4), days
----
624 | 384 | 8892

query
SELECT sum(RS_Value(RS_SetBandNoDataValue(r, 1, 12), 1, 1, 1)), sum(RS_Value(RS_SetBandNoDataValue(r, 1, value), 1, 1, 1)) FROM range(4), days
----
264 | 306

# Other joins give a row again in later batches. Each day d meets the d numbers below it.
query
SELECT sum(RS_Value(r, 1, 1, 1)) FROM days JOIN range(12) ON value < i
----
650

# One side repeats a raster, which changes from batch to batch.
query
SELECT b.i, sum(RS_Value(a.r * b.r, 1, 1, 1)) FROM (SELECT * FROM days WHERE i <= 3) b, days a GROUP BY 1 ORDER BY 1
----
1 | 78
2 | 156
3 | 234

# The distances from 6.5 add up to 36.
query
SELECT sum(abs(RS_Value(r - m, 1, 1, 1))) FROM range(4), days, (SELECT avg(r) AS m FROM days)
----
144

# A spatial join regroups its pairs by raster, over many batches. Stations 0 to 3 are on the grid, and 4 and 5 are not.
statement
CREATE TABLE stations AS SELECT value AS s, ST_Point(0.25 + value * 0.5, 1.5, 4326) AS p FROM range(6)

query
SELECT s, count(*), sum(RS_Value(r * 2, p)) FROM stations LEFT JOIN days ON RS_Intersects(r, p) AND i > 4 * s GROUP BY s ORDER BY s
----
0 | 12 | 156
1 | 8 | 136
2 | 4 | 84
3 | 1 | NULL
4 | 1 | NULL
5 | 1 | NULL

statement
SET datafusion.execution.batch_size = 8192

# Groups and windows keep a few rows of a batch whose recipes each have a buffer.
statement
CREATE TABLE gappy AS
SELECT value AS i, CASE WHEN value % 5 > 0 THEN RS_Calc('b1 * 0 + p1', r, value) END AS r FROM range(1, 13), (SELECT r FROM days WHERE i = 1)

query
SELECT k, RS_Value(m, 1, 1, 1) FROM (SELECT i % 4 AS k, avg(r) AS m FROM gappy GROUP BY 1) ORDER BY k
----
0 | 8
1 | 5
2 | 4
3 | 7

query
SELECT i, RS_Value(m, 1, 1, 1) FROM (SELECT i, avg(r) OVER (ORDER BY i ROWS 1 PRECEDING) AS m FROM gappy) WHERE i BETWEEN 4 AND 7 ORDER BY i
----
4 | 3.5
5 | 4
6 | 6
7 | 6.5

# The rasters that a join holds come through it as they were, NULL ones and unmatched rows too.
query
SELECT count(*), count(r), sum(RS_Value(r, 1, 1, 1)), sum(RS_Width(r)) FROM gappy, range(100)
----
1200 | 1000 | 6300 | 2000

query
SELECT count(*), count(r), sum(RS_Value(r, 1, 1, 1)) FROM gappy FULL JOIN range(100) ON value > 10 * i + 70
----
119 | 36 | 97

contains
EXPLAIN SELECT RS_Value(r, 1, 1, value) FROM gappy, range(100000)
----
unwrap(r@
