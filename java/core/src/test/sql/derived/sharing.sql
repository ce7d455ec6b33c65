# Inside a plan, rows share long lists of bands and long recipes. Nothing shows it. Expected values are arithmetic.
statement
CREATE TABLE numbers AS SELECT i FROM generate_series(1, 100) t(i)

# Each pixel of day i is i.
statement
CREATE TABLE days AS
SELECT i, RS_Calc('b1 * 0 + ' || i, RS_PixelArea(RS_MakeEmptyRaster(1, 'B', 2, 2, 0, 2, 1, -1, 0, 0, 4326))) AS r FROM numbers

statement
CREATE TABLE wide AS
SELECT RS_Stack_Aggr(r, i) AS r FROM days
UNION ALL SELECT RS_Stack_Aggr(RS_SetValue(RS_MakeEmptyRaster(1, 'B', 2, 2, 0, 0, 1), 1, 1, i), i) FROM numbers
UNION ALL SELECT NULL

query
SELECT count(*), sum(RS_Value(r, 1, 1, i)), sum(RS_NumBands(r)), sum(array_length(r['bands'])) FROM wide, numbers
----
300 | 10100 | 20000 | 20000

query
SELECT count(*) FROM (SELECT r FROM wide, numbers WHERE RS_Value(r, 1, 1, i) > 98 UNION SELECT r FROM wide)
----
3

query
SELECT array_length(c5) FROM (SELECT unnest(r) FROM wide, numbers WHERE RS_Value(r, 1, 1, i) = 7) t(c1, c2, c3, c4, c5)
----
100
100

statement
COPY (SELECT i, r, named_struct('r', r) AS nested FROM wide, numbers WHERE RS_Value(r, 1, 1, i) < 3) TO '{tmp}/wide.parquet'

query
SELECT sum(array_length(r['bands'])), sum(array_length(nested['r']['bands'])), sum(RS_Value(r, 1, 1, i)) FROM '{tmp}/wide.parquet'
----
400 | 400 | 6

statement
CREATE TABLE anomalies AS
SELECT i, RS_Calc('abs(b1)', RS_Calc('b1 - b2', r, mean)) AS r FROM days, (SELECT RS_Reduce_Aggr(r, 'mean') AS mean FROM days)

# The version, two steps, their mean, its 100 days, and the areas.
query
SELECT sum(RS_Value(r, 1, 1, 1)), max(array_length(r['bands'])),
  min(array_length(string_to_array(r['bands'][1]['outdb_format'], chr(10)))) FROM anomalies
----
2500 | 1 | 105

# A long recipe that draws on another. Half of the anomalies lie 12.5 on average to each side of their mean.
query
SELECT sum(RS_Value(RS_Calc('abs(b1 - b2)', r, mean), 1, 1, 1)) FROM anomalies, (SELECT RS_Reduce_Aggr(r, 'mean') AS mean FROM anomalies)
----
1250

statement
COPY (SELECT i, r, RS_Tile(r, 1, 2) AS tiles FROM anomalies WHERE i <= 2) TO '{tmp}/anomalies.parquet'

query
SELECT a.i, RS_Value(f.r, 1, 1, 1), array_length(f.r['bands']), array_length(tiles[2]['tile']['bands']), RS_Count(tiles[2]['tile']),
  f.r['bands'][1]['outdb_format'] = a.r['bands'][1]['outdb_format']
FROM '{tmp}/anomalies.parquet' f JOIN anomalies a USING (i) ORDER BY 1
----
1 | 49.5 | 1 | 1 | 2 | true
2 | 48.5 | 1 | 1 | 2 | true
