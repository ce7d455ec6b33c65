# What is computed from pixels above a sort keeps its order, in however many batches it comes. Raster n is n pixels wide.
statement
SET datafusion.execution.batch_size = 2

statement
CREATE TABLE t AS SELECT value AS n, RS_MakeEmptyRaster(1, 'B', value, 1, 0, 0, 1) AS r FROM generate_series(1, 20)

query
SELECT RS_Width(RS_EnsureLoaded(r)) * 10 FROM t ORDER BY -n LIMIT 12
----
200
190
180
170
160
150
140
130
120
110
100
90

statement
COPY (SELECT RS_Width(RS_EnsureLoaded(r)) AS width FROM t ORDER BY -n LIMIT 18) TO '{tmp}/widths.csv'

query
SELECT array_agg(width) FROM read_csv('{tmp}/widths.csv')
----
[20, 19, 18, 17, 16, 15, 14, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3]

query
SELECT RS_Width(RS_EnsureLoaded(r)) * (SELECT max(n) FROM t) FROM t ORDER BY -n LIMIT 9
----
400
380
360
340
320
300
280
260
240
