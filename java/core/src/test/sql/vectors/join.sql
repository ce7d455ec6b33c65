# Shapely's answers, from testdata/vectors/make.py: 60 zones in degrees, and 500 sites in UTM.
statement
CREATE TABLE zones AS SELECT zone, geometry AS shape FROM read_vector('{testdata}/vectors/zones.parquet')

statement
CREATE TABLE sites AS SELECT site, geometry AS spot FROM read_vector('{testdata}/vectors/sites.parquet')

contains optimized
EXPLAIN SELECT zone, site FROM sites, zones WHERE ST_Contains(shape, spot) AND zone < site
----
SpatialJoinExec
indexed=right
!NestedLoopJoinExec

query
SELECT count(*), sum(zone * site) FROM zones JOIN sites ON ST_Contains(shape, spot)
----
557 | 4100002

query
SELECT count(*), count(zone), count(site) FROM zones LEFT JOIN sites ON ST_Intersects(shape, spot)
----
562 | 562 | 557

query
SELECT count(*), count(zone), count(site) FROM zones RIGHT JOIN sites ON ST_Covers(shape, spot)
----
708 | 557 | 708

query
SELECT count(*), count(zone), count(site) FROM sites FULL JOIN zones ON ST_Within(ST_Transform(spot, 4326), shape)
----
713 | 562 | 708

query
SELECT
  (SELECT count(*) FROM zones WHERE EXISTS (SELECT 1 FROM sites WHERE ST_Contains(shape, spot))) AS a,
  (SELECT count(*) FROM zones WHERE NOT EXISTS (SELECT 1 FROM sites WHERE ST_Contains(shape, spot))) AS b,
  (SELECT count(*) FROM sites WHERE EXISTS (SELECT 1 FROM zones WHERE ST_Contains(shape, spot))) AS c,
  (SELECT count(*) FROM sites WHERE NOT EXISTS (SELECT 1 FROM zones WHERE ST_Contains(shape, spot))) AS d,
  (SELECT count(*) FROM sites WHERE site < 0 OR EXISTS (SELECT 1 FROM zones WHERE ST_Contains(shape, spot))) AS e
----
55 | 5 | 349 | 151 | 349

query
SELECT count(*) FROM zones a JOIN zones b ON ST_Overlaps(a.shape, b.shape)
----
174

query
SELECT count(*) FROM sites a JOIN sites b ON ST_DWithin(a.spot, b.spot, 3000)
----
936

# A pair that fails the rest of the condition is no match.
query
SELECT count(*), count(site) FROM zones LEFT JOIN sites ON ST_Contains(shape, spot) AND zone + site < 0
----
60 | 0

query
SELECT count(*), count(site) FROM zones LEFT JOIN (SELECT * FROM sites WHERE site < 0) ON ST_Contains(shape, spot)
----
60 | 0

statement
SET datafusion.execution.batch_size = 7

query
SELECT count(*), sum(zone * site) FROM sites FULL JOIN zones ON ST_Contains(shape, spot)
----
713 | 4100002

statement
RESET datafusion.execution.batch_size

# From here on the oracle is the scalar function over all pairs, which a cast hides from the join.
# The rasters lie in UTM zones, across the antimeridian, from 0 to 360 degrees, on the pole and in no CRS.
statement
CREATE TABLE scenes AS
SELECT i AS scene, RS_SetSRID(RS_MakeEmptyRaster(1, 10, 10, 200000, 1000000 + i * 700000, 60000), 32601 + i * 59 / 9) AS r FROM generate_series(0, 9) t(i)
UNION ALL SELECT 10, RS_SetSRID(RS_MakeEmptyRaster(1, 30, 30, 165, 40, 1), 4326)
UNION ALL SELECT 11, RS_SetSRID(RS_MakeEmptyRaster(1, 360, 20, 0, 20, 1), 4326)
UNION ALL SELECT 12, RS_SetSRID(RS_MakeEmptyRaster(1, 40, 40, -2000000, 2000000, 100000), 3413)
UNION ALL SELECT 13, RS_MakeEmptyRaster(1, 50, 50, 150, 60, 1)
UNION ALL SELECT 14, RS_SetSRID(RS_MakeEmptyRaster(1, 40, 40, -2000000, 6000000, 100000), 3857)
UNION ALL SELECT 15, NULL

statement
CREATE TABLE places AS
WITH spots AS (SELECT i, ST_Point((i * 7919 % 3570) / 10.0 - 178.45, (i * 104729 % 830) / 10.0 + 1.05, 4326) AS g FROM generate_series(1, 1200) t(i))
SELECT i AS place, CASE WHEN i % 4 = 0 THEN ST_Envelope(ST_Buffer(g, 1.5)) WHEN i % 4 = 1 THEN ST_Transform(g, 3857) WHEN i % 100 != 2 THEN g END AS g FROM spots
UNION ALL SELECT 0, ST_GeomFromText('POLYGON EMPTY', 4326)
UNION ALL SELECT -1, ST_MakeEnvelope(-179, 5, 179, 80, 4326)

contains optimized
EXPLAIN SELECT scene, place FROM places JOIN scenes ON RS_Intersects(g, r)
----
SpatialJoinExec

contains
EXPLAIN SELECT scene, place FROM places JOIN scenes ON RS_Intersects(g, r)::int = 1
----
!SpatialJoinExec

query
SELECT count(*) > 100, count(*) = count(a.place), count(*) = count(b.place), count(*) = count(DISTINCT (a.scene, a.place))
FROM (SELECT scene, place FROM places JOIN scenes ON RS_Intersects(g, r)) a
FULL JOIN (SELECT scene, place FROM places JOIN scenes ON RS_Intersects(g, r)::int = 1) b ON a.scene = b.scene AND a.place = b.place
----
true | true | true | true

query
SELECT count(*) > 100, count(*) = count(a.place), count(*) = count(b.place)
FROM (SELECT scene, place FROM scenes JOIN places ON RS_Contains(r, g)) a
FULL JOIN (SELECT scene, place FROM scenes JOIN places ON RS_Within(g, r)::int = 1) b ON a.scene = b.scene AND a.place = b.place
----
true | true | true

query
SELECT
  (SELECT sum(a.scene * 100 + b.scene) FROM scenes a JOIN scenes b ON RS_Intersects(a.r, b.r)) =
  (SELECT sum(a.scene * 100 + b.scene) FROM scenes a JOIN scenes b ON RS_Intersects(a.r, b.r)::int = 1)
----
true

# With few CRSs a batch's points are moved together. Among them are polygons, NULLs and points of another CRS.
query
WITH few AS (SELECT * FROM scenes WHERE scene IN (10, 11, 12))
SELECT count(*) > 100, count(*) = count(a.place), count(*) = count(b.place)
FROM (SELECT scene, place FROM places JOIN few ON RS_Intersects(g, r)) a
FULL JOIN (SELECT scene, place FROM places JOIN few ON RS_Intersects(g, r)::int = 1) b ON a.scene = b.scene AND a.place = b.place
----
true | true | true

# Nine points on the corners, edges and centre of each of four footprints; only the centres are inside.
query
WITH tiles AS (SELECT RS_MakeEmptyRaster(1, 2, 2, value % 2 * 2, value / 2 * 2 + 2, 1) AS r FROM range(4)),
  lattice AS (SELECT ST_Point(value % 7 - 1, value / 7 - 1) AS g FROM range(49))
SELECT (SELECT count(*) FROM lattice JOIN tiles ON RS_Intersects(r, g)) AS a, (SELECT count(*) FROM lattice JOIN tiles ON RS_Contains(r, g)) AS b
----
36 | 4
