# Columns 1 to 3 hold 1, 2, 3 in the first row and 4, 5, nodata in the second; the grid spans (0, 0) to (3, 2).
statement
CREATE TABLE ramp AS SELECT RS_SetBandNoDataValue(RS_SetValue(RS_SetValue(RS_SetValue(RS_SetValue(RS_SetValue(
  RS_MakeEmptyRaster(1, 'int32', 3, 2, 0, 2, 1), 1, 1, 1), 2, 1, 2), 3, 1, 3), 1, 2, 4), 2, 2, 5), 0) AS r

query
SELECT RS_ZonalStatsAll(r, ST_GeomFromText('POLYGON((0 0, 2 0, 2 2, 0 2, 0 0))')) FROM ramp
----
{count: 4, sum: 12, mean: 3, median: 3, mode: 5, stddev: 1.8257418583506, variance: 3.3333333333333, min: 1, max: 5}

# Beside the raster; empty; between pixel centres; on nodata; in a hole that holds the whole raster.
query
SELECT RS_ZonalStats(r, zone, 'count'), RS_ZonalStats(r, zone, 'sum'), RS_CoverageStats(r, zone)['count'], RS_CoverageStats(r, zone)['mean']
FROM ramp, (SELECT id, ST_GeomFromText(wkt) AS zone FROM (VALUES
  (1, 'POLYGON((8 8, 9 8, 9 9, 8 8))'), (2, 'POLYGON EMPTY'), (3, 'POLYGON((0 0, 0.2 0, 0 0.2, 0 0))'), (4, 'POINT(2.5 0.5)'),
  (5, 'POLYGON((-9 -9, 9 -9, 9 9, -9 9, -9 -9), (-5 -5, 5 -5, 5 5, -5 5, -5 -5))'), (6, NULL)) t(id, wkt))
ORDER BY id
----
NULL | NULL | 0 | NULL
NULL | NULL | 0 | NULL
0 | NULL | 0.02 | 4
0 | NULL | 0 | NULL
NULL | NULL | 0 | NULL
NULL | NULL | NULL | NULL

error InvalidQueryException
SELECT RS_ZonalStats(r, ST_Point(9, 9), 1, 'sum', false, true, false) FROM ramp
----
does not intersect

error InvalidQueryException
SELECT RS_ZonalStats(RS_Example(), ST_Point(120, 140), 'sum')
----
3 bands

# Half of 1, all of 2 and a quarter of 3; then weighted by the values themselves.
statement
CREATE TABLE strip AS SELECT ST_GeomFromText('POLYGON((0.5 1, 2.25 1, 2.25 2, 0.5 2, 0.5 1))') AS zone

query
SELECT RS_CoverageStats(r, zone)['sum'], RS_CoverageStats(r, zone, 1, r)['count'], RS_CoverageStats(r, zone, 1, r)['sum'],
  RS_CoverageStats(r, zone, 1, NULL), RS_CoverageCounts(r, zone)
FROM ramp, strip
----
3.25 | 3.25 | 6.75 | NULL | [{value: 1, count: 0.5}, {value: 2, count: 1}, {value: 3, count: 0.25}]

# One weight of 10, in a pixel twice as large that misses the third column.
query
SELECT RS_CoverageStats(r, zone, 1, RS_SetValue(RS_MakeEmptyRaster(1, 'uint8', 1, 1, 0, 2, 2), 1, 1, 10))['sum'] FROM ramp, strip
----
25

# On a grid from 0 to 360 degrees, a zone across the prime meridian meets both ends.
query
SELECT RS_ZonalStats(r, zone, 'count'), RS_CoverageStats(r, zone)['count']
FROM (SELECT RS_MakeEmptyRaster(1, 'uint8', 36, 18, 0, 90, 10, -10, 0, 0, 4326) AS r,
  ST_GeomFromText('POLYGON((-20 0, 12 0, 12 10, -20 10, -20 0))', 4326) AS zone)
----
3 | 3.2

# The pixels 0, 0, 0 and 8 have the sample variance (3 * 4 + 36) / 3.
query
SELECT RS_ZonalMoments(RS_SetValue(RS_MakeEmptyRaster(1, 2, 2, 0, 2, 1), 1, 1, 8), ST_MakeEnvelope(0, 0, 2, 2))
----
{count: 4, sum: 8, variance: 16, min: 0, max: 8}
