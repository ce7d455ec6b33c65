# A signature or a key shows in no name, definition, plan or message. Nothing here is fetched.

query
SELECT RS_BandPath(RS_OutDb('https://127.0.0.1/a.tif?sv=1&sig=hush', 'none', 'B', 4, 4)),
  RS_BandPath(RS_OutDb('https://127.0.0.1/a.tif?raw=true#band=2', 'none', 'B', 4, 4))
----
https://127.0.0.1/a.tif?*** | https://127.0.0.1/a.tif?raw=true

statement
CREATE TABLE t AS SELECT * FROM (SELECT RS_Width(RS_OutDb('https://127.0.0.1/a.tif?sv=1&sig=hush', 'none', 'B', 4, 4)),
  RS_Width(RS_OutDb('https://127.0.0.1/a.tif?sv=1&sig=hush2', 'none', 'B', 4, 4)), length('a' || '?' || 'sv=1&sig=hush'))

statement
CREATE VIEW v AS SELECT RS_OutDb('https://127.0.0.1/a.tif?sv=1&sig=hush', 'none', 'B', 4, 4)

query
SELECT count(*), count(*) FILTER (WHERE column_name LIKE '%hush%') FROM information_schema.columns WHERE table_name IN ('t', 'v')
----
4 | 0

contains
SHOW CREATE TABLE v
----
a.tif?***
!hush

contains
DESCRIBE SELECT RS_OutDb('https://127.0.0.1/a.tif?sv=1&sig=hush', 'none', 'B', 4, 4) IS NULL
----
a.tif?***
!hush

statement
COPY (SELECT RS_Width(RS_OutDb('https://127.0.0.1/a.tif?sv=1&sig=hush', 'none', 'B', 4, 4))) TO '{tmp}/names.csv'

contains
SELECT * FROM read_csv('{tmp}/names.csv', 'header=false')
----
a.tif?***
!hush

contains
EXPLAIN SELECT * FROM v
----
a.tif
!hush

contains
EXPLAIN VERBOSE SELECT * FROM v
----
a.tif
!hush

contains
EXPLAIN ANALYZE SELECT * FROM v
----
a.tif
!hush

contains
EXPLAIN FORMAT PGJSON SELECT * FROM v
----
a.tif
!hush

contains
EXPLAIN FORMAT GRAPHVIZ SELECT * FROM v
----
a.tif
!hush

contains
EXPLAIN FORMAT TREE SELECT 'https://127.0.0.1/scenes/of/the/year/a.tif?sig=hush-hush-hush-hush-hush-hush-hush-hush-hush' AS url
----
a.tif
!hush

contains
EXPLAIN VERBOSE SET sedona.s3.secret_access_key = 'hush'
----
secret_access_key
!hush
