# Columns 1 to 3 hold 1, 2, 3 in the first row and 4, 5, nodata in the second; the grid spans (0, 0) to (3, 2).
statement
CREATE TABLE ramp AS SELECT RS_SetBandNoDataValue(RS_SetValue(RS_SetValue(RS_SetValue(RS_SetValue(RS_SetValue(
  RS_MakeEmptyRaster(1, 'int32', 3, 2, 0, 2, 1), 1, 1, 1), 2, 1, 2), 3, 1, 3), 1, 2, 4), 2, 2, 5), 0) AS r

query
SELECT RS_SummaryStatsAll(r), RS_SummaryStats(r, 'Mean', 1, false), RS_Count(r), RS_BandIsNoData(r) FROM ramp
----
{count: 5, sum: 15, mean: 3, stddev: 1.4142135623731, min: 1, max: 5} | 2.5 | 5 | false

query unordered
SELECT stat, RS_SummaryStats(r, stat) FROM ramp, (VALUES ('min'), ('max'), ('sum'), (NULL)) t(stat)
----
NULL | NULL
max | 5
min | 1
sum | 15

query
SELECT RS_SummaryStatsAll(r), RS_BandIsNoData(r), RS_MinConvexHull(r), RS_Quantiles(r, [0.5]), RS_ValueCounts(r), RS_Histogram(r, [0, 1])
FROM (SELECT RS_SetBandNoDataValue(RS_MakeEmptyRaster(1, 2, 2, 0, 0, 1), 0) AS r)
----
{count: 0, sum: 0, mean: NaN, stddev: NaN, min: NaN, max: NaN} | true | NULL | NULL | [] | [0]

query
SELECT RS_SummaryStatsAll(NULL), RS_SummaryStats(r, 'sum', NULL), RS_Count(r, 1, NULL), RS_MinConvexHull(r, NULL) FROM ramp
----
NULL | NULL | NULL | NULL

query
SELECT RS_MinConvexHull(a), RS_MinConvexHull(RS_Stack(a, b)), RS_MinConvexHull(RS_Stack(a, b), 2) FROM (
  SELECT RS_SetValue(blank, 2, 1, 7) AS a, RS_SetValue(blank, 3, 3, 7) AS b
  FROM (SELECT RS_SetBandNoDataValue(RS_MakeEmptyRaster(1, 4, 4, 0, 4, 1), 0) AS blank))
----
POLYGON ((1 4, 2 4, 2 3, 1 3, 1 4)) | POLYGON ((1 4, 3 4, 3 1, 1 1, 1 4)) | POLYGON ((2 2, 3 2, 3 1, 2 1, 2 2))

query
SELECT RS_Quantiles(r, [0, 0.375, 1]), RS_Histogram(r, [2, 4, 5]), RS_ValueCounts(r, ST_Point(1.5, 0.5)), RS_ValueCounts(r, NULL) FROM ramp
----
[1, 2.5, 5] | [2, 2] | [{value: 5, count: 1}] | NULL

error InvalidQueryException
SELECT RS_SummaryStats(r, 'middle') FROM ramp
----
middle
stddev

error InvalidQueryException
SELECT RS_Count(r, 2) FROM ramp
----
band 2

error InvalidQueryException
SELECT RS_Quantiles(r, [0.5, 50]) FROM ramp
----
50 is not between 0 and 1

error InvalidQueryException
SELECT RS_Histogram(r, [0, 2, 1]) FROM ramp
----
1 follows 2

error InvalidQueryException
SELECT RS_Histogram(r, [0, 'NaN'::double]) FROM ramp
----
NaN

error InvalidQueryException
SELECT RS_Count(RS_BandToDim(RS_Example(), 'time'))
----
RS_Slice

error InvalidQueryException
SELECT RS_Count(RS_OutDb('nowhere', 'none', 'uint8', 2000000000, 2000000000))
----
limit

# 2^62, which has neighbours that no double tells apart.
statement
CREATE TABLE huge AS SELECT RS_AsRaster(ST_Point(0.5, 0.5), RS_MakeEmptyRaster(1, 1, 1, 0, 1, 1), 'int64', false, 4611686018427387904.0) AS r

error InvalidDataException
SELECT RS_SummaryStats(r, 'max') FROM huge
----
2^53

error InvalidDataException
SELECT RS_ValueCounts(r) FROM huge
----
2^53

query
SELECT RS_Count(r), RS_ZonalStats(r, ST_Point(0.5, 0.5), 'max') FROM huge
----
1 | 4.611686018427388e18
