# Cells that read pixels keep their rows, their order and their column's type. Expected values are by arithmetic.

query
SELECT id, n, RS_Width(r), ST_AsText(g), l FROM (VALUES
  (3, RS_Count(RS_MakeEmptyRaster(1, 'B', 2, 3, 0, 0, 1)), RS_EnsureLoaded(RS_Example()), ST_Point(1, 2), [1, 2]),
  (1, 0.5, NULL, NULL, NULL),
  (2, NULL, RS_MakeEmptyRaster(1, 'B', 5, 5, 0, 0, 1), ST_Point(3, 4, 4326), [3])) t(id, n, r, g, l)
----
3 | 6.0 | 64 | POINT (1 2) | [1, 2]
1 | 0.5 | NULL | NULL | NULL
2 | NULL | 5 | POINT (3 4) | [3]

statement
CREATE TABLE t AS VALUES (RS_Count(RS_MakeEmptyRaster(1, 'B', 2, 3, 0, 0, 1)), NULL, 'a')

statement
INSERT INTO t VALUES (RS_Count(RS_MakeEmptyRaster(1, 'B', 4, 4, 0, 0, 1)), NULL, 'b')

query
SELECT sum(column1), count(column2), max(column3) FROM t
----
22 | 0 | b

query
SELECT sum(n) FROM (VALUES (RS_Count(RS_MakeEmptyRaster(1, 'B', 2, 3, 0, 0, 1))), (1)) t(n)
----
7
