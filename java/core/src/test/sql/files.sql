# Tables in files. The numbers from 0 to 99 sum to 4950.
statement
CREATE TABLE t AS SELECT value AS n, CAST(value % 3 AS VARCHAR) AS part FROM range(100)

statement
COPY t TO '{tmp}/new/größe #1 %20 [a].parquet'

statement
COPY t TO '{tmp}/t.arrow'

statement
COPY t TO 'file://{tmp}/a%20b.csv'

statement
COPY t TO '{tmp}/no-ending.bin' STORED AS PARQUET

query
SELECT sum(n) FROM '{tmp}/new/größe #1 %20 [a].parquet' UNION ALL SELECT sum(n) FROM '{tmp}/t.arrow'
UNION ALL SELECT sum(n) FROM '{tmp}/a b.csv' UNION ALL SELECT sum(n) FROM '{tmp}/no-ending.bin'
----
4950
4950
4950
4950

# A folder is listed by each query, and a glob has the columns of all its files.
statement
CREATE EXTERNAL TABLE folder STORED AS PARQUET LOCATION '{tmp}/new'

query
SELECT count(*) FROM folder
----
100

statement
COPY (SELECT 50 AS n, true AS extra) TO '{tmp}/new/more.parquet'

statement
COPY (SELECT 1) TO '{tmp}/new/_SUCCESS.parquet'

query
SELECT (SELECT count(*) FROM folder), sum(n), count(extra) FROM '{tmp}/n*/*.parquet'
----
101 | 5000 | 1

# A file of the same size, written within the same second, is not served stale.
statement
COPY (SELECT 51 AS n, true AS extra) TO '{tmp}/new/more.parquet'

query
SELECT max(n) FROM '{tmp}/new/more.parquet'
----
51

statement
COPY t TO '{tmp}/parquet-parts' STORED AS PARQUET PARTITIONED BY (part)

statement
COPY t TO '{tmp}/csv-parts/' STORED AS CSV PARTITIONED BY (part)

query
SELECT count(*) FROM '{tmp}/parquet-parts' WHERE part = '0' UNION ALL SELECT count(*) FROM '{tmp}/csv-parts/' WHERE part = '0'
----
34
34

statement
CREATE EXTERNAL TABLE growing (n BIGINT) STORED AS CSV LOCATION '{tmp}/growing/'

statement
INSERT INTO growing SELECT n FROM t

error
INSERT INTO growing SELECT 1 / (n - 99) FROM t
----
zero

query
SELECT count(*) FROM growing
----
100

statement
CREATE TABLE "a.b" AS SELECT 1 AS n

query
SELECT n FROM "a.b"
----
1

error InvalidDataException
SELECT * FROM '{tmp}/absent.parquet'
----
absent.parquet: no such file

error InvalidDataException
SELECT * FROM '{tmp}/absent*.csv'
----
no file matches

error InvalidQueryException
SELECT * FROM '{root}/examples/dem.tif'
----
read_raster

statement
COPY t TO '{tmp}/text.parquet' STORED AS CSV

error InvalidDataException
SELECT * FROM '{tmp}/text.parquet'
----
text.parquet

error InvalidQueryException
SELECT * FROM 'ftp://host/a.csv'
----
ftp
