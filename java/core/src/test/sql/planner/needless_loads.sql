# Loading raster 9 fails, so a query that succeeds has not loaded it.
statement
CREATE TABLE t AS SELECT * FROM (VALUES (1, RS_Example()), (9, RS_OutDb('nowhere', 'absent', 'B', 64, 32))) v(id, r)

error InvalidQueryException
SELECT RS_Count(r) FROM t
----
absent
tiff

query
SELECT id FROM t WHERE RS_Count(r) > 0 AND id < 9
----
1

query
SELECT id FROM t WHERE id = 9 OR RS_Count(r) > 0 ORDER BY id
----
1
9

query
SELECT CASE WHEN id < 9 THEN RS_Count(r) ELSE -1 END FROM t ORDER BY id
----
2047
-1

query
SELECT RS_Count(r) FROM t ORDER BY id LIMIT 1
----
2047

query
SELECT sum(RS_Count(r)) FILTER (WHERE id < 9) FROM t
----
2047

query
SELECT count(*) FROM (SELECT id, RS_EnsureLoaded(r) AS r FROM t)
----
2

query optimized
SELECT RS_Width(l.r) FROM (SELECT id, RS_EnsureLoaded(r) AS r FROM t) l JOIN (VALUES (1)) wanted(id) USING (id)
----
64

query optimized
SELECT t.id FROM t JOIN (VALUES (1)) wanted(id) ON t.id = wanted.id AND RS_Count(r) > 0
----
1

query
SELECT RS_Count(RS_SetValue(RS_Stack(r, RS_MakeEmptyRaster(1, 'B', 64, 32, 0, 0, 1)), 2, 1, 1, 5), 2) FROM t WHERE id = 9
----
2048

contains
EXPLAIN SELECT RS_SetValue(RS_EnsureLoaded(r), 1, 1, 1, 0), RS_EnsureLoaded(r) FROM t
----
EnsureLoadedExec
!AsyncFuncExec

# A raster that holds no point is not opened.
query
SELECT RS_Value(RS_OutDb('{tmp}/gone.tif', 'tiff', 'uint8', 2, 2), 3, 1, 1)
----
NULL
