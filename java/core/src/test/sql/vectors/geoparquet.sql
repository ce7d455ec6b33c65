# GeoPandas wrote six squares of 100 m, 1 km apart, in a column called shape; see testdata/vectors/make.py.
query
SELECT n, name, ST_XMin(geometry), ST_Area(geometry), ST_SRID(geometry)
FROM read_vector('{testdata}/vectors/plots.parquet') WHERE n IN (0, 5) ORDER BY n
----
0 | a | 500000.0 | 10000.0 | 32633
5 | f | 505000.0 | 10000.0 | 32633

query
SELECT count(*) FROM read_vector('{testdata}/vectors/plots.parquet')
----
6

query
SELECT sum(ST_Area(geometry)), max(ST_XMin(geometry)), min(ST_SRID(geometry)) FROM read_vector('{testdata}/vectors/native.parquet')
----
60000.0 | 505000.0 | 32633

# A filter reads only the row groups whose covering boxes it meets.
contains
EXPLAIN SELECT n FROM read_vector('{testdata}/vectors/plots.parquet') WHERE ST_Intersects(geometry, ST_Point(503050, 5200050))
----
parts=1

query
SELECT n FROM read_vector('{testdata}/vectors/plots.parquet') WHERE ST_Intersects(geometry, ST_Transform(ST_Point(503050, 5200050, 32633), 4326))
----
3

query
SELECT n FROM read_vector('{testdata}/vectors/plots.parquet') WHERE ST_Within(ST_Transform(ST_Point(503050, 5200050, 32633), 4326), geometry)
----
3

query
SELECT count(*) FROM read_vector('{testdata}/vectors/plots.parquet') WHERE ST_Intersects(geometry, ST_Point(0, 0))
----
0

query
SELECT count(*) FROM read_vector('{testdata}/vectors/plots.parquet') WHERE ST_Disjoint(geometry, ST_Point(0, 0))
----
6

# Files of a folder may differ in CRS, columns and types.
query
SELECT n, name, ST_SRID(geometry) FROM read_vector('{testdata}/vectors/parts') ORDER BY n
----
0 | a | 32633
1 | NULL | 4326

# As plain tables, files keep their CRS too.
query
SELECT DISTINCT ST_SRID(shape), ST_Area(p.shape) FROM '{testdata}/vectors/plots.parquet' p
----
32633 | 10000.0

query
SELECT DISTINCT ST_SRID(shape), ST_Area(shape) FROM '{testdata}/vectors/native.parquet'
----
32633 | 10000.0

query
SELECT DISTINCT ST_SRID(CASE WHEN n > 2 THEN shape ELSE ST_Centroid(shape) END) FROM '{testdata}/vectors/plots.arrow'
----
32633

statement
CREATE EXTERNAL TABLE plots STORED AS PARQUET LOCATION '{testdata}/vectors/plots.parquet'

query
SELECT ST_SRID(coalesce(plots.shape, ST_Point(0, 0))) FROM plots WHERE n = 1
----
32633

query
WITH plots AS (SELECT 1 AS one) SELECT * FROM plots
----
1

query
SELECT RS_Width(r), RS_SummaryStats(r, 'count', 1) = RS_SummaryStats(RS_Example(), 'count', 1), g, ST_SRID(g) FROM '{testdata}/vectors/sedonadb.parquet'
----
64 | true | POINT (1 2) | 3857

query
SELECT RS_Width(r) FROM (SELECT r FROM '{testdata}/vectors/sedonadb.parquet' UNION ALL SELECT RS_MakeEmptyRaster(1, 4, 3, 0, 0, 1)) ORDER BY 1
----
4
64

statement
COPY (SELECT ST_Point(1, 2, 3857) AS geometry) TO '{tmp}/mixed/a.parquet'

statement
COPY (SELECT ST_Point(1, 2, 32633) AS geometry) TO '{tmp}/mixed/b.parquet'

error InvalidDataException
SELECT * FROM '{tmp}/mixed/*.parquet'
----
different CRSs
read_vector

error InvalidDataException
SELECT * FROM read_vector('{testdata}/vectors/bad/plain.parquet')
----
plain.parquet
geometry

error InvalidDataException
SELECT * FROM read_vector('{testdata}/vectors/bad/cut.parquet')
----
cut.parquet

error InvalidDataException
SELECT * FROM read_vector('{testdata}/vectors/bad/cut.*')
----
cut.
