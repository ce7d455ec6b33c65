# What COPY replaces, and what it keeps out of a file. The numbers from 0 to 3 sum to 6.
statement
CREATE TABLE t AS SELECT value AS n, value % 2 AS k FROM range(4)

statement
COPY t TO '{tmp}/parts' STORED AS PARQUET PARTITIONED BY (k)

error InvalidQueryException
COPY t TO '{tmp}/parts/' STORED AS CSV
----
parts
overwrite true

error
COPY (SELECT 1 / (n - 3) AS n, k FROM t) TO '{tmp}/parts' STORED AS PARQUET PARTITIONED BY (k) OPTIONS (overwrite true)
----
zero

query
SELECT count(*), sum(n) FROM '{tmp}/parts'
----
4 | 6

# A folder may be replaced by what is read from it, and a partition without rows goes.
statement
COPY (SELECT n * 10 AS n, k FROM '{tmp}/parts' WHERE k = '1') TO '{tmp}/parts' STORED AS PARQUET PARTITIONED BY (k) OPTIONS (overwrite true)

query
SELECT count(*), sum(n) FROM '{tmp}/parts'
----
2 | 40

# A name without an extension is a folder.
statement
COPY t TO '{tmp}/plain' STORED AS JSON

error InvalidQueryException
COPY t TO '{tmp}/plain' STORED AS JSON
----
not empty

statement
COPY t TO '{tmp}/a.csv' OPTIONS (overwrite false)

statement
COPY t TO '{tmp}/a.csv'

error InvalidQueryException
COPY t TO '{tmp}/a.csv' OPTIONS (overwrite false)
----
exists already

error InvalidQueryException
COPY t TO '{tmp}/a.csv' OPTIONS (overwrite maybe)
----
maybe

statement
COPY (SELECT ST_Point(1, 2) AS geometry) TO '{tmp}/a.geojson' OPTIONS (overwrite true)

error InvalidQueryException
COPY (SELECT ST_Point(1, 2) AS geometry) TO '{tmp}/a.geojson' OPTIONS (overwrite false)
----
exists already

# Signed URLs, at any depth.
statement
CREATE TABLE signed AS SELECT RS_OutDb('https://127.0.0.1/a.tif?sig=hush', 'none', 'B', 4, 4) AS r

error InvalidQueryException
COPY signed TO '{tmp}/r.parquet'
----
column r
sedona.store_signed_urls

error InvalidQueryException
COPY (SELECT named_struct('all', [RS_Calc('b1 + 1', r)]) AS deep FROM signed) TO '{tmp}/r.arrow'
----
signed

error InvalidQueryException
COPY (SELECT map(['a'], [r]) AS deep FROM signed) TO '{tmp}/r.json'
----
signed

error InvalidQueryException
COPY (SELECT [r] AS deep, ST_Point(1, 2) AS geometry FROM signed) TO '{tmp}/r.geojson'
----
signed

error InvalidQueryException
COPY (SELECT r, ST_Point(1, 2) AS geometry FROM signed) TO '{tmp}/r.parquet'
----
signed

error InvalidDataException
SELECT * FROM '{tmp}/r.parquet'
----
no such file

statement
COPY (SELECT RS_OutDb('https://127.0.0.1/a.tif?raw=true', 'none', 'B', 4, 4) AS r) TO '{tmp}/rasters/' STORED AS PARQUET

statement
CREATE EXTERNAL TABLE rasters STORED AS PARQUET LOCATION '{tmp}/rasters/'

error InvalidQueryException
INSERT INTO rasters SELECT r FROM signed
----
signed

statement
SET sedona.store_signed_urls = true

statement
COPY signed TO '{tmp}/rasters/signed.parquet'

query
SELECT sum(RS_Width(r)) FROM rasters
----
8

# Equal Earth has no form in the WKT that a GeoPackage usually holds.
statement java
COPY (SELECT ST_Point(0, 0, 8857) AS geometry) TO '{tmp}/earth.gpkg'

query java
SELECT ST_SRID(geometry) FROM read_vector('{tmp}/earth.gpkg')
----
8857

# Rasters that the query writes into the folder stay, also when the job runs again.
statement
COPY (SELECT RS_Write(RS_Example(), '{tmp}/job/' || value || '.tif') AS path FROM range(3)) TO '{tmp}/job/' STORED AS PARQUET

statement
COPY (SELECT RS_Write(RS_Example(), '{tmp}/job/' || value || '.tif', 'overwrite=true') AS path FROM range(2))
TO '{tmp}/job/' STORED AS PARQUET OPTIONS (overwrite true)

query
SELECT (SELECT count(*) FROM read_raster('{tmp}/job/*.tif')), (SELECT count(*) FROM '{tmp}/job/*.parquet')
----
2 | 2

error
SELECT RS_Write(RS_Example(), '{tmp}/twice/' || value || '.tif') AS w FROM range(2) GROUP BY value HAVING w IS NOT NULL
----
HAVING
