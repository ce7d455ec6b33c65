# Raster n has 1,000 pixels, of which one is n. Under a small budget each row travels alone.
statement
CREATE VIEW loaded AS
SELECT value AS id, RS_SetValue(RS_MakeEmptyRaster(1, 'B', 40, 25, value, 0, 1), 3, 4, value) AS r FROM range(100)

statement
COPY (SELECT * FROM loaded) TO '{tmp}/loaded.parquet'

statement
CREATE TABLE held AS SELECT * FROM loaded

query
SELECT count(*), sum(RS_SummaryStats(r, 'sum')) FROM '{tmp}/loaded.parquet' WHERE id % 2 = 0
----
50 | 2450.0

query
SELECT sum(RS_SummaryStats(r, 'sum')) FROM (SELECT r FROM held WHERE id < 10 UNION ALL SELECT r FROM loaded WHERE RS_UpperLeftX(r) > 97)
----
242.0

query
SELECT sum(RS_Value(a.r, 3, 4, 1) * RS_Value(b.r, 3, 4, 1)) FROM held a JOIN '{tmp}/loaded.parquet' b USING (id)
----
328350.0

query
SELECT RS_Value(r, 3, 4, 1) FROM '{tmp}/loaded.parquet' ORDER BY id DESC LIMIT 2
----
99.0
98.0

query
SELECT count(*), sum(RS_SummaryStats(t['tile'], 'sum')) FROM (SELECT unnest(RS_Tile(r, 20, 25)) AS t FROM held)
----
200 | 4950.0
