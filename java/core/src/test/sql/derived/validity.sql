# Invalid stays invalid, and valid stays valid. Expected values are arithmetic.
# `extremes` is Int8 without nodata: -128, 127, 0 over -128, 1, 2, so it has no value to spare at either end.
statement
CREATE TABLE t AS SELECT RS_FromPath('{testdata}/derived/earth/extremes.tif') AS extremes,
  RS_FromPath('{testdata}/derived/masked.tif') AS masked,
  ST_GeomFromText('POLYGON ((0 2, 3 2, 3 1, 1 1, 1 0, 0 0, 0 2))') AS hook,
  RS_MakeEmptyRaster(1, 'B', 5, 4, -1, 3, 1, -1, 0, 0, 32633) AS wider

# In every type, from a file and from memory. Unsigned types turn -128 into a valid 0.
statement
CREATE VIEW typed AS SELECT type, RS_SetPixelType(r, type) AS r, hook, wider
FROM (SELECT extremes AS r, * FROM t UNION ALL SELECT RS_EnsureLoaded(extremes), * FROM t),
  (VALUES ('B'), ('I8'), ('US'), ('S'), ('UI'), ('I'), ('U64'), ('I64'), ('F'), ('D')) v(type)

query
SELECT DISTINCT RS_Count(RS_Clip(r, 1, hook)), RS_Count(RS_Tile(r, 4, 4, true)[1]['tile']),
  RS_Count(RS_ReprojectMatch(r, wider, algorithm)), RS_Count(RS_Resample(r, 2.5, -1, true, 'Nearest'))
FROM typed, (VALUES ('Nearest'), ('Bilinear'), ('Cubic'), ('Lanczos'), ('Average'), ('Mode'), ('Sum')) a(algorithm)
----
4 | 6 | 6 | 2

query
SELECT RS_BandNoDataValue(r), RS_NumBands(r), RS_BandPixelType(r), RS_SummaryStats(r, 'sum'), RS_Value(r, 3, 2, 1),
  isnan(RS_BandNoDataValue(RS_Clip(RS_SetPixelType(extremes, 'F'), 1, hook))), RS_Count(RS_Clip(extremes, 1, hook, false, 127))
FROM (SELECT *, RS_Clip(extremes, 1, hook) AS r FROM t)
----
NULL | 1 | SIGNED_8BITS | -129 | NULL | true | 3

# Masks pass through a chain, a table's file and a TIFF.
statement
COPY (SELECT RS_ReprojectMatch(RS_Tile(RS_Clip(extremes, 1, hook), 4, 4, true)[1]['tile'], wider) AS r FROM t) TO '{tmp}/chain.parquet'

query
SELECT RS_Count(r), RS_SummaryStats(r, 'sum'), RS_Count(RS_FromPath(RS_Write(r, '{tmp}/chain.tif'))), cardinality(RS_Polygonize(r, 1))
FROM '{tmp}/chain.parquet'
----
4 | -129 | 4 | 3

# A file's own mask hides 8 of 48 columns, and class 0 is a value. So it is in each plane of a cube.
query
SELECT RS_Count(RS_Clip(masked, 0, RS_Envelope(masked)), 1), RS_Count(RS_Tile(masked, 64, 64, true)[1]['tile'], 1),
  RS_Count(RS_Slice(RS_Clip(RS_BandToDim(RS_Stack(extremes, extremes), 'time'), 1, hook), 'time', 1)) FROM t
----
1600 | 1600 | 4

# A grid that the source fills needs no marks.
query
SELECT RS_BandNoDataValue(RS_Resample(RS_SetPixelType(extremes, 'F'), 6, 4, false, 'Bilinear')) FROM t
----
NULL

# NaN is invalid without a nodata too: a mosaic keeps the gap, or fills it from below.
query
SELECT RS_Count(RS_Mosaic_Aggr(r) FILTER (WHERE i = 1)), RS_BandAsArray(RS_Mosaic_Aggr(r ORDER BY i), 1)
FROM (SELECT i, RS_SetValue(RS_MakeEmptyRaster(1, 'F', 2, 1, 0, 0, 1), 1, 1, v) AS r FROM (VALUES (1, 'NaN'::DOUBLE), (2, 5)) s(i, v))
----
1 | [5, 0]

# The four pixels of two bands are (20, 1), (gap, 1), (20, gap) and (gap, gap).
statement
CREATE TABLE gaps AS SELECT RS_Stack(
  RS_SetBandNoDataValue(RS_SetValue(RS_SetValue(RS_MakeEmptyRaster(1, 'S', 4, 1, 0, 0, 1), 1, 1, 20), 3, 1, 20), 0),
  RS_SetBandNoDataValue(RS_SetValue(RS_SetValue(RS_MakeEmptyRaster(1, 'S', 4, 1, 0, 0, 1), 1, 1, 1), 2, 1, 1), 0)) AS r

query
SELECT i, RS_Values(RS_Calc(e, r), ST_GeomFromText('MULTIPOINT ((0.5 -0.5), (1.5 -0.5), (2.5 -0.5), (3.5 -0.5))'))
FROM gaps, (VALUES
  (1, 'least(b1, b2, 5)'), (2, 'greatest(coalesce(b1, 0), b2)'),
  (3, 'CASE WHEN b1 > 10 THEN 1 ELSE 0 END'), (4, 'CASE b1 WHEN 20 THEN 1 ELSE 0 END'),
  (5, 'CASE WHEN b1 > 10 AND b2 > 5 THEN 1 ELSE 0 END'), (6, 'CASE WHEN NOT (b1 > 10 OR b2 > 0) THEN 1 ELSE 0 END'),
  (7, 'CASE WHEN b1 > 10 THEN 1 WHEN b2 > 0 THEN 2 END'), (8, 'CASE WHEN b1 > 10 THEN 1 WHEN b1 IS NULL THEN 2 ELSE 0 END'),
  (9, 'CASE WHEN b1 IS NOT NULL AND b1 > 10 THEN 1 ELSE 0 END'), (10, 'CASE WHEN b1 IS NULL THEN 2 WHEN b2 > 5 THEN 1 ELSE 0 END'),
  (11, 'CASE WHEN coalesce(b1, 0) > b2 THEN 1 ELSE 0 END'), (12, 'CASE WHEN b1 > 10 THEN 10 ELSE coalesce(b1, -1) END'),
  (13, 'CASE WHEN (CASE WHEN b1 > 10 THEN 1 ELSE 0 END) = 1 THEN 1 ELSE 0 END'), (14, 'coalesce(CASE WHEN b1 > 10 THEN 1 ELSE 0 END, 5)'),
  (15, 'CASE WHEN sqrt(-b2) > 0 THEN 1 ELSE 0 END'), (16, 'CASE WHEN (b1 > 10) IS TRUE THEN 1 ELSE 0 END'),
  (17, 'CASE WHEN b1 IS NULL OR b2 IS NULL OR b1 < b2 THEN 1 ELSE 0 END'), (18, 'b1 * (1 / 8) + CAST(b2 AS INT) / 2')) v(i, e)
ORDER BY i
----
1 | [1, NULL, NULL, NULL]
2 | [20, 1, NULL, NULL]
3 | [1, NULL, 1, NULL]
4 | [1, NULL, 1, NULL]
5 | [0, NULL, NULL, NULL]
6 | [0, NULL, NULL, NULL]
7 | [1, NULL, 1, NULL]
8 | [1, 2, 1, 2]
9 | [1, 0, 1, 0]
10 | [0, 2, NULL, 2]
11 | [1, 0, NULL, NULL]
12 | [10, -1, 10, -1]
13 | [1, NULL, 1, NULL]
14 | [1, 5, 1, 5]
15 | [NULL, NULL, NULL, NULL]
16 | [1, 0, 1, 0]
17 | [0, 1, 1, 1]
18 | [3, NULL, NULL, NULL]

# 2^53 + 1 is the commonest identifier, and a double would name 2^53 instead.
statement
CREATE TABLE cells AS SELECT RS_FromPath('{testdata}/derived/earth/identifiers.tif') AS r

error
SELECT RS_ZonalStats(r, RS_Envelope(r), 'mode') FROM cells
----
9007199254740993

error
SELECT RS_Count(RS_Resample(r, 1, 1, false, 'Mode')) FROM cells
----
9007199254740993

query
SELECT RS_ZonalStats(r, RS_PixelAsPolygon(r, 4, 1), 'mode') FROM cells
----
7
