# Subqueries that differ only in the arguments of a table function are different. Expected values are by arithmetic.

query
SELECT (SELECT count(*) FROM range(2)), (SELECT count(*) FROM range(5)), (SELECT count(*) FROM range(2))
----
2 | 5 | 2

statement
SELECT RS_Write(RS_MakeEmptyRaster(1, 'B', value, 1, 0, 0, 1), '{tmp}/' || value || '.tif') FROM range(3, 9)

query
SELECT (SELECT RS_Width(raster) FROM read_raster('{tmp}/8.tif') t) - (SELECT RS_Width(raster) FROM read_raster('{tmp}/3.tif') t)
----
5

query
SELECT count(*) FROM range(9) WHERE value IN (SELECT value FROM range(2)) OR value IN (SELECT value FROM range(5))
----
5

query
SELECT count(*) FROM range(9) WHERE value IN (SELECT value FROM range(5)) AND value IN (SELECT value FROM range(2))
----
2

statement
CREATE VIEW v AS SELECT (SELECT max(value) FROM range(2)) AS most

query
SELECT most, (SELECT max(value) FROM range(5)) FROM v
----
1 | 4
