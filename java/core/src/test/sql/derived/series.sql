# Four rows of two pixels. The first pixel is 1, 3, invalid, 7 at times 0 to 3; the second is 5, 5, 2, 2. Expected values are arithmetic.
statement
CREATE TABLE s AS SELECT t, RS_SetBandNoDataValue(RS_SetValue(RS_SetValue(RS_MakeEmptyRaster(1, 'S', 2, 1, 0, 0, 1), 1, 1, a), 2, 1, b), -1) AS r
FROM (VALUES (0, 1, 5), (1, 3, 5), (2, -1, 2), (3, 7, 2)) v(t, a, b)

statement
CREATE TABLE p AS SELECT ST_GeomFromText('MULTIPOINT ((0.5 -0.5), (1.5 -0.5))') AS pixels

query
SELECT RS_Values(r, pixels) FROM p, (SELECT n, RS_Calc_Aggr(e, r, t ORDER BY t) AS r FROM s, (VALUES
  (1, 'regr_slope(b1, t)'), (2, 'regr_intercept(b1, t)'), (3, 'regr_r2(b1, t)'), (4, 'arg_max(t, b1)'), (5, 'arg_min(t, b1)'),
  (6, 'median(b1)'), (7, 'quantile(b1, 0.75)'), (8, 'mode(b1)'), (9, 'var_pop(b1)'), (10, 'var(b1)'), (11, 'last(b1) - first(b1)'),
  (12, 'longest_run(b1 > 0)'), (13, 'sum(greatest(b1 - 2, 0))'), (14, 'avg(b1) FILTER (WHERE t > 2)'), (15, 'max(b1) FILTER (WHERE t = 2)'),
  (16, 'count(b1)')) v(n, e) GROUP BY n)
ORDER BY n
----
[2, -1.2]
[1, 5.3]
[1, 0.8]
[3, 0]
[0, 2]
[3, 3.5]
[5, 5]
[7, 5]
[6.222222222222222, 2.25]
[9.333333333333334, 3]
[6, -3]
[2, 4]
[6, 6]
[7, 2]
[NULL, 2]
[3, 4]

# A list gives bands, and a date counts in days since 1970.
query
SELECT RS_BandValues(RS_Calc_Aggr('[arg_max(t, b1), max(b1)]', r, DATE '1970-02-01' + t), ST_Point(0.5, -0.5)) FROM s
----
[34, 7]

query
SELECT RS_Values(r, pixels) FROM p, (SELECT t, RS_Calc_Aggr('sum(b1)', r) OVER (ORDER BY t ROWS 1 PRECEDING) AS r FROM s) ORDER BY t
----
[1, 5]
[4, 10]
[3, 7]
[7, 4]

query
SELECT RS_Values(mean, pixels), RS_Values(high, pixels), RS_Values(span, pixels), n
FROM p, (SELECT avg(r) AS mean, RS_Reduce_Aggr(r, 'p75') AS high, max(r) - min(r) AS span, count(r) AS n FROM s)
----
[3.6666666666666665, 3.5] | [5, 5] | [6, 3] | 4

query
SELECT RS_Values(2 * (r > 2) + 1, pixels), RS_Values(RS_Calc('if(b1 & 4, clamp(b1, p1, p2), -1)', r, 0, 4), pixels),
  RS_Values(RS_Calc('red / 2', RS_SetBandName(r, 1, 'red')), pixels), RS_SummaryStats(r, 'p50')
FROM s, p WHERE t = 0
----
[1, 3] | [-1, 4] | [0.5, 2.5] | 3

query
SELECT RS_Calc_Aggr('sum(b1)', r) IS NULL FROM s WHERE t > 9
----
true

error InvalidQueryException
SELECT RS_Calc_Aggr('summ(b1)', r) FROM s
----
summ
regr_slope

error InvalidQueryException
SELECT RS_Calc_Aggr('b1 + sum(b1)', r) FROM s
----
b1
aggregate

error InvalidQueryException
SELECT RS_Calc('sqrt(b1, 2)', r) FROM s
----
sqrt
2 arguments

# A deep stack, out of order: the values are -1000 to 1001, and a further row is invalid.
query
SELECT RS_SummaryStats(RS_Reduce_Aggr(r, 'median'), 'max'), RS_SummaryStats(RS_Reduce_Aggr(r, 'p10'), 'max')
FROM (SELECT RS_SetValue(RS_SetBandNoDataValue(RS_MakeEmptyRaster(1, 'D', 1, 1, 0, 0, 1), 1002), 1, 1, value * 37 % 2003 - 1000) AS r FROM range(2003))
----
0.5 | -799.9
