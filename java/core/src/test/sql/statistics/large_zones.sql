# Zones of thousands of vertices, which a join repeats for every tile or plane.
# The raster has 60 x 40 unit pixels of value 1. Zone k is the diamond |x - 30| + |y - 20| <= k + 0.25, with 2,000
# vertices along its four edges. Its area is 2 (k + 0.25)^2, and it holds 2 k (k + 1) centres.

statement
CREATE TABLE zones AS
SELECT k, ST_GeomFromText('POLYGON ((' || string_agg(
    (30 + (k + 0.25) * (abs(i / 500.0 - 2) - 1)) || ' ' || (20 + (k + 0.25) * (abs((i + 1500) % 2000 / 500.0 - 2) - 1)),
    ', ' ORDER BY i) || '))') AS zone
FROM generate_series(0, 2000) vertices(i), (VALUES (5), (18)) sizes(k) GROUP BY k

statement
CREATE TABLE whole AS SELECT RS_Calc('b1 + 1', RS_MakeEmptyRaster(1, 60, 40, 0, 40, 1)) AS r

statement
CREATE TABLE tiles AS SELECT t['tile'] AS r FROM (SELECT unnest(RS_Tile(r, 7, 6)) AS t FROM whole)

query
SELECT k, sum(RS_ZonalStats(r, zone, 'sum')), sum(RS_CoverageStats(r, zone)['sum']),
  sum(RS_SummaryStats(RS_Clip(r, 1, zone), 'sum')), sum(RS_SummaryStats(RS_AsRaster(zone, r, 'uint8', false, 1, NULL, false), 'sum'))
FROM tiles CROSS JOIN zones GROUP BY k ORDER BY k
----
5 | 60.0 | 55.125 | 60.0 | 60.0
18 | 684.0 | 666.125 | 684.0 | 684.0

# The edges reach into one more ring of pixels: 2 (k + 1) (k + 2) in all. As a line, they touch the outer two rings.
query
SELECT k, sum(RS_ZonalStats(r, zone, 1, 'sum', true)), sum(RS_Count(RS_Clip(r, 1, zone, true))),
  sum(RS_Count(RS_Clip(r, 1, ST_GeomFromText(replace(replace(ST_AsText(zone), 'POLYGON((', 'LINESTRING('), '))', ')')), true)))
FROM tiles JOIN zones ON RS_Intersects(r, zone) GROUP BY k ORDER BY k
----
5 | 84.0 | 84 | 44
18 | 760.0 | 760 | 148

# Rows on one grid, and functions that are computed once for the rows that share their arguments.
query
SELECT k, count(*), sum(RS_ZonalStats(r, zone, 'sum')), sum(ST_Area(zone)), sum(ST_SRID(ST_SetSRID(zone, 3857 + day % 2 * 469)))
FROM whole, zones, range(100) days(day) GROUP BY k ORDER BY k
----
5 | 100 | 6000.0 | 5512.5 | 409150
18 | 100 | 68400.0 | 66612.5 | 409150

# Of the points (30 + x, 20), k + 1 are inside. Every third zone is NULL.
query
SELECT k, count(*) FILTER (WHERE inside), count(inside)
FROM (SELECT k, ST_Contains(CASE WHEN copy < 2 THEN zone END, ST_Point(30 + x, 20)) AS inside
  FROM (SELECT * FROM range(30) xs(x), zones, range(3) copies(copy) ORDER BY x, copy LIMIT 1000))
GROUP BY k ORDER BY k
----
5 | 12 | 60
18 | 38 | 60

# An index of rows that repeat their zones, as either argument.
query
SELECT k, count(*) FROM (SELECT * FROM zones, range(3)) JOIN range(30) xs(x) ON ST_Contains(zone, ST_Point(30 + x, 20))
GROUP BY k ORDER BY k
----
5 | 18
18 | 57

query
SELECT k, count(*) FROM (SELECT * FROM zones, range(3)) JOIN range(30) xs(x) ON ST_Within(ST_Point(30 + x, 20), zone)
GROUP BY k ORDER BY k
----
5 | 18
18 | 57

# The same zones in another CRS than the tiles.
query tolerance=1e-6
SELECT k, sum(RS_ZonalStats(r, zone, 'sum')), sum(RS_CoverageStats(r, zone)['sum'])
FROM (SELECT RS_SetSRID(r, 3857) AS r FROM tiles),
  (SELECT k, ST_Transform(ST_SetSRID(zone, 3857), 4326) AS zone FROM zones)
GROUP BY k ORDER BY k
----
5 | 60.0 | 55.125
18 | 684.0 | 666.125
