# Raster n is one pixel of value 10 n.
statement
CREATE TABLE t AS
SELECT value AS id, value % 2 AS odd, RS_SetValue(RS_MakeEmptyRaster(1, 'B', 1, 1, 0, 0, 1), 1, 1, value * 10) AS r FROM range(1, 5)

query
SELECT id FROM t WHERE RS_SummaryStats(r, 'max') > 20 ORDER BY RS_SummaryStats(r, 'min') DESC
----
4
3

query
SELECT RS_SummaryStats(r, 'max') > 10 AS high, count(*) FROM t GROUP BY RS_SummaryStats(r, 'max') > 10 ORDER BY 1
----
false | 1
true | 3

# Two calls in one aggregate must not share a column.
query
SELECT sum(RS_SummaryStats(r, 'max')), sum(RS_Count(r)), count(*) FILTER (WHERE RS_Value(r, 1, 1, 1) < 25) FROM t
----
100.0 | 4 | 2

query
SELECT id, sum(RS_Value(r, 1, 1, 1)) OVER (PARTITION BY odd ORDER BY RS_SummaryStats(r, 'max') DESC) FROM t ORDER BY id
----
1 | 40.0
2 | 60.0
3 | 30.0
4 | 40.0

query
SELECT a.id, b.id FROM t a JOIN t b ON RS_SummaryStats(a.r, 'max') * 2 = RS_SummaryStats(b.r, 'max') ORDER BY 1
----
1 | 2
2 | 4

query
SELECT a.id, b.id FROM t a LEFT JOIN t b ON a.odd = b.odd AND RS_Value(RS_Stack(a.r, b.r), 1, 1, 2) > a.id * 10 ORDER BY 1
----
1 | 3
2 | 4
3 | NULL
4 | NULL

query
SELECT id FROM t WHERE RS_SummaryStats(r, 'max') > (SELECT avg(RS_SummaryStats(r, 'max')) FROM t) ORDER BY 1
----
3
4

query
SELECT id FROM t a WHERE EXISTS (SELECT 1 FROM t b WHERE b.id = a.id + 1 AND RS_SummaryStats(b.r, 'max') = 30)
----
2

query
VALUES (RS_SummaryStats(RS_Example(), 'max', 3))
----
3.0

query
SELECT RS_SummaryStats(RS_SetValue(r, 1, 1, RS_SummaryStats(r, 'max') + 1), 'max') FROM t WHERE id = 2
----
21.0

query
SELECT id, RS_Value(loaded, 1, 1, 1) FROM (SELECT id, RS_EnsureLoaded(r) AS loaded FROM t ORDER BY RS_SummaryStats(RS_EnsureLoaded(r), 'max') DESC LIMIT 2)
----
4 | 40.0
3 | 30.0
