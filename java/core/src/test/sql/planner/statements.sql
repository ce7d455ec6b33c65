statement
SET sedona.raster.max_batch_bytes = '1.5k'

query
SHOW sedona.raster.max_batch_bytes
----
sedona.raster.max_batch_bytes | 1536

statement
RESET sedona.raster.max_batch_bytes

# The default follows the machine's memory.
query
SELECT value::bigint BETWEEN 1048576 AND 268435456 FROM information_schema.df_settings WHERE name = 'sedona.raster.max_batch_bytes'
----
true

error InvalidQueryException
SET sedona.raster.max_batch_bytes = 'plenty'
----
plenty

error InvalidQueryException
SET sedona.raster.max_bytes = 1
----
sedona.raster.max_batch_bytes

error InvalidQueryException
SET datafusion.runtime.memory_limit = '100G'
----
memory limit

statement
CREATE TABLE places AS SELECT 'Graz' AS "NAME", 1 AS "Id", 2 AS "aB", 3 AS "Ab"

query
SELECT name, p.id FROM places p WHERE NAME = 'Graz' ORDER BY Name
----
Graz | 1

error InvalidQueryException
SELECT ab FROM places
----
ab

# A replacement that fails leaves the old table.
error
CREATE OR REPLACE TABLE places AS SELECT RS_Count(RS_OutDb('nowhere', 'absent', 'B', 4, 4))
----
absent

query
SELECT count(*) FROM places
----
1

contains
SHOW FUNCTIONS LIKE 'RS_%'
----
rs_width
RS_Width(RS_Example())
rs_mosaic_aggr
!st_area

contains
SHOW FUNCTIONS
----
read_vector
date_trunc
st_extent

query
FROM (VALUES (1, 'a'))
----
1 | a

# Steps that read alike are each taken.
query
SELECT x * 2 AS x FROM (SELECT x * 2 AS x FROM (SELECT x * 2 AS x FROM (SELECT value AS x FROM range(1, 2))))
----
8

query
SELECT x * x AS x FROM (SELECT x * x AS x, y FROM (SELECT x * x AS x, y FROM (SELECT value AS x, 0 AS y FROM range(2, 3))))
----
256

query
SELECT a AS b, b AS a FROM (SELECT a AS b, b AS a FROM (SELECT value AS a, 7 AS b FROM range(1)))
----
7 | 0
