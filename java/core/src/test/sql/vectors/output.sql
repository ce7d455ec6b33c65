# 15 degrees east is the central meridian of UTM zone 33, whose easting is 500 km.
statement
CREATE TABLE t AS SELECT * FROM (VALUES
  (1, 'a "b"' || chr(10) || '北', 2.0, DATE '2024-06-01', ST_Point(500000, 0, 32633)),
  (2, NULL, 'NaN'::double, NULL, NULL)) v(id, name, area, day, spot)

query
COPY t TO '{tmp}/t.geojson'
----
2

query
SELECT id, replace(name, chr(10), '/'), area, day, round(ST_X(geometry), 9), ST_SRID(geometry) FROM read_vector('{tmp}/t.geojson') ORDER BY id
----
1 | a "b"/北 | 2.0 | 2024-06-01 | 15.0 | 4326
2 | NULL | NULL | NULL | NULL | NULL

# A shell runs counter-clockwise, and a second geometry becomes text.
statement
COPY (SELECT ST_Point(1, 2) AS centre, ST_GeomFromText('POLYGON ((0 0, 0 1, 1 1, 0 0))') AS geometry) TO '{tmp}/lines' STORED AS GEOJSONL

query
SELECT * FROM read_vector('{tmp}/lines')
----
POINT(1 2) | POLYGON ((0 0, 1 1, 0 1, 0 0))

statement
COPY (SELECT geometry FROM read_vector('{testdata}/vectors/kinds.geojson')) TO '{tmp}/kinds.geojson'

query
SELECT count(*) FROM (
  SELECT geometry FROM read_vector('{tmp}/kinds.geojson') INTERSECT SELECT geometry FROM read_vector('{testdata}/vectors/kinds.geojson'))
----
9

statement
COPY (SELECT * FROM t WHERE id = 0) TO '{tmp}/none.geojson'

statement
COPY (SELECT * FROM t WHERE id = 0) TO '{tmp}/none.parquet'

query
SELECT (SELECT count(*) FROM read_vector('{tmp}/none.geojson')), (SELECT count(geometry) FROM read_vector('{tmp}/none.parquet'))
----
0 | 0

query
COPY (SELECT * FROM t ORDER BY id DESC) TO '{tmp}/t.parquet' OPTIONS (compression 'snappy')
----
2

query
SELECT id, day, geometry, ST_SRID(geometry) FROM read_vector('{tmp}/t.parquet')
----
2 | NULL | NULL | NULL
1 | 2024-06-01 | POINT (500000 0) | 32633

statement
COPY t TO '{tmp}/by-id/' STORED AS PARQUET PARTITIONED BY (id)

query
SELECT ST_SRID(geometry) FROM read_vector('{tmp}/by-id/**/*.parquet') ORDER BY 1
----
32633
NULL

statement
COPY (SELECT id, spot FROM t) TO '{tmp}/t.csv'

query
SELECT * FROM '{tmp}/t.csv' ORDER BY id
----
1 | POINT(500000 0)
2 | NULL

# A failure leaves the earlier file as it was.
error InvalidQueryException
COPY (SELECT ST_Point(i, i / 100) AS g FROM generate_series(1, 20000) s(i)) TO '{tmp}/t.geojson'
----
ST_SetSRID

error
COPY (SELECT ST_Point(1 / (20000 - i), 0) AS g FROM generate_series(1, 20000) s(i)) TO '{tmp}/t.parquet'
----
divide by zero

query
SELECT (SELECT count(*) FROM read_vector('{tmp}/t.geojson')) AS json, (SELECT count(*) FROM read_vector('{tmp}/t.parquet'))
----
2 | 2

error InvalidQueryException
COPY (SELECT 1 AS one) TO '{tmp}/bad.geojson'
----
no column is a geometry

error InvalidQueryException
COPY (SELECT RS_Example() AS r, spot FROM t) TO '{tmp}/bad.geojson'
----
column r
raster

error InvalidQueryException
COPY (SELECT a.id, b.id, a.spot FROM t a, t b) TO '{tmp}/bad.geojson'
----
two columns are called id

error
SELECT * FROM read_vector('{tmp}/bad.geojson')
----
no such file
