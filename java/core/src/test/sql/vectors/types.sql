# A geometry keeps its CRS, and a raster stays one, wherever a value can go.
statement
CREATE TABLE t AS SELECT * FROM (VALUES
  (1, ST_Point(1, 2, 3857), RS_MakeEmptyRaster(1, 4, 3, 0, 0, 1)),
  (2, ST_Point(3, 4, 32633), RS_Example()),
  (3, NULL, NULL)) v(id, g, r)

query
SELECT id, g, ST_SRID(g), RS_Width(r) FROM t ORDER BY id
----
1 | POINT (1 2) | 3857 | 4
2 | POINT (3 4) | 32633 | 64
3 | NULL | NULL | NULL

query
SELECT ST_SRID(CASE WHEN id = 1 THEN g WHEN id = 2 THEN ST_Point(0, 0, 4326) END), RS_Width(CASE id WHEN 1 THEN NULL WHEN 2 THEN r ELSE RS_Example() END)
FROM t ORDER BY id
----
3857 | NULL
4326 | 64
NULL | 64

query
SELECT coalesce(g, ST_Point(5, 6, 4326)), ST_SRID(nvl(g, ST_Point(5, 6, 4326))), RS_Height(coalesce(NULL, r, RS_MakeEmptyRaster(1, 1, 9, 0, 0, 1))) FROM t ORDER BY id
----
POINT (1 2) | 3857 | 3
POINT (3 4) | 32633 | 32
POINT (5 6) | 4326 | 9

query
SELECT ST_SRID(g), count(*), max(RS_Width(r)) FROM (
  SELECT g, r FROM t UNION ALL SELECT RS_Envelope(RS_Example()), RS_Example() UNION ALL SELECT NULL, NULL) GROUP BY 1 ORDER BY 1
----
3857 | 1 | 4
4326 | 1 | 64
32633 | 1 | 64
NULL | 2 | NULL

query unordered
SELECT g, ST_SRID(g) FROM (SELECT g FROM t UNION SELECT ST_Point(1, 2, 3857) UNION SELECT ST_Point(1, 2, 4326))
----
POINT (1 2) | 3857
POINT (1 2) | 4326
POINT (3 4) | 32633
NULL | NULL

query
SELECT RS_Width(r), count(*) FROM (SELECT r FROM t UNION ALL SELECT r FROM t) GROUP BY r ORDER BY 1
----
4 | 2
64 | 2
NULL | 2

query
SELECT ST_SRID(g), RS_Width(r) FROM (SELECT unnest([g, ST_Point(0, 0, 4326)]) AS g, unnest([r, RS_Example()]) AS r FROM t WHERE id = 1) ORDER BY 1
----
3857 | 4
4326 | 64

query
SELECT ST_SRID(gs[2]), RS_Width(rs[1]), gs[1] FROM (SELECT array_agg(g ORDER BY id) AS gs, array_agg(r ORDER BY id) AS rs FROM t)
----
32633 | 4 | POINT (1 2)

query
SELECT id % 2, ST_SRID(first_value(g ORDER BY id)), RS_Width(first_value(r ORDER BY id)), count(DISTINCT g), count(r) FROM t GROUP BY 1 ORDER BY 1
----
0 | 32633 | 64 | 1 | 1
1 | 3857 | 4 | 1 | 1

query
SELECT ST_SRID(lag(g) OVER (ORDER BY id)), RS_Width(lead(r) OVER (ORDER BY id)) FROM t ORDER BY id
----
NULL | 64
3857 | NULL
32633 | NULL

query
SELECT ST_SRID((SELECT g FROM t WHERE id = 2)), RS_Width((SELECT r FROM t WHERE id = 2)), ST_SRID(named_struct('g', g)['g']), RS_Width(named_struct('r', r)['r'])
FROM t WHERE id = 1
----
32633 | 64 | 3857 | 4

query
SELECT ST_SRID(b.g), RS_Width(b.r) FROM t a LEFT JOIN t b ON a.id = b.id + 2 ORDER BY a.id
----
NULL | NULL
NULL | NULL
3857 | 4

statement
INSERT INTO t VALUES (4, ST_Point(7, 8, 2154), RS_Example()), (5, NULL, NULL)

query
SELECT ST_SRID(g), RS_Width(r) FROM t WHERE id = 4
----
2154 | 64

# Round trips, with one CRS in a column and with several.
statement
CREATE VIEW wide AS SELECT id, g, ST_SetSRID(g, 3035) AS one, CASE WHEN id < 5 THEN r END AS r FROM t

statement
COPY wide TO '{tmp}/wide.parquet'

statement
COPY (SELECT * FROM wide) TO '{tmp}/wide.arrow'

query
SELECT id, g, ST_SRID(g), one, ST_SRID(one), RS_SummaryStats(r, 'sum', 1) = RS_SummaryStats(RS_Example(), 'sum', 1), count(*) FROM (
  SELECT * FROM '{tmp}/wide.parquet' UNION ALL SELECT * FROM '{tmp}/wide.arrow' UNION ALL SELECT * FROM wide)
GROUP BY 1, 2, 3, 4, 5, 6 ORDER BY id
----
1 | POINT (1 2) | 3857 | POINT (1 2) | 3035 | false | 3
2 | POINT (3 4) | 32633 | POINT (3 4) | 3035 | true | 3
3 | NULL | NULL | NULL | NULL | NULL | 3
4 | POINT (7 8) | 2154 | POINT (7 8) | 3035 | true | 3
5 | NULL | NULL | NULL | NULL | NULL | 3

# An unloaded raster stays a reference to its file.
statement
COPY (SELECT RS_FromPath('{root}/examples/dem.tif') AS r) TO '{tmp}/reference.parquet'

query
SELECT RS_BandPath(r, 1) LIKE '%dem.tif', RS_SRID(r), RS_SummaryStats(r, 'max') = RS_SummaryStats(RS_FromPath('{root}/examples/dem.tif'), 'max')
FROM '{tmp}/reference.parquet'
----
true | 32633 | true
