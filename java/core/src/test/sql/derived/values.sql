statement
CREATE TABLE t AS SELECT RS_FromPath('{testdata}/derived/dem.tif') AS dem, RS_FromPath('{testdata}/derived/masked.tif') AS masked,
  ST_GeomFromText('POLYGON ((400100 5499910, 400700 5499910, 400100 5499300, 400100 5499910))') AS triangle

# A clip holds what zonal statistics select, and invalid pixels stay so under another fill.
query
SELECT RS_UpperLeftX(r), RS_UpperLeftY(r), RS_Width(r), RS_Height(r), RS_BandNoDataValue(r),
  RS_SummaryStats(r, 'sum') = RS_ZonalStats(dem, triangle, 'sum'),
  RS_Count(RS_Clip(dem, 1, RS_Envelope(dem), false, -1)),
  RS_Count(RS_Clip(masked, 2, triangle, true, NULL, false)) = RS_ZonalStats(masked, triangle, 2, 'count', true),
  RS_BandAsArray(r, 1) = RS_BandAsArray(RS_Clip(RS_EnsureLoaded(dem), 1, triangle), 1)
FROM (SELECT *, RS_Clip(dem, 1, triangle) AS r FROM t)
----
400090 | 5499910 | 21 | 21 | -9999 | true | 1896 | true | true

query
SELECT RS_Clip(dem, 1, ST_Point(0, 0)), RS_Count(RS_Clip(dem, 1, ST_Point(400030, 5499970))) FROM t
----
NULL | 1

error
SELECT RS_Clip(dem, 1, ST_Point(0, 0), false, NULL, true, false) FROM t
----
does not intersect

error
SELECT RS_Clip(masked, 0, triangle, false, 256) FROM t
----
256

# 48 by 40 pixels in padded tiles of 32; 24 pixels of the first are nodata.
query
SELECT c['x'], c['y'], RS_Width(c['tile']), RS_Height(c['tile']), RS_Count(c['tile']), RS_BandNoDataValue(c['tile'])
FROM (SELECT unnest(RS_Tile(dem, 32, 32, true, -1)) AS c FROM t) ORDER BY 2, 1
----
0 | 0 | 32 | 32 | 1000 | -9999
1 | 0 | 32 | 32 | 512 | -1
0 | 1 | 32 | 32 | 256 | -1
1 | 1 | 32 | 32 | 128 | -1

query
SELECT RS_BandNoDataValue(r), RS_Count(r), RS_SummaryStats(r, 'sum', 1, false) FROM (SELECT RS_ReplaceBandNoDataValue(dem, 1, 1) AS r FROM t)
----
1 | 1896 | 1034970.5

error
SELECT RS_ReplaceBandNoDataValue(masked, 1, 1) FROM t
----
no nodata

# Cut toward zero and clamped. A valid 0 stays valid although NaN cannot be a byte's nodata.
query
SELECT type, RS_BandNoDataValue(r), RS_Values(r, ST_GeomFromText('MULTIPOINT ((0.5 -0.5), (1.5 -0.5), (2.5 -0.5), (3.5 -0.5))'))
FROM (SELECT type, RS_SetPixelType(RS_Calc('CASE b1 WHEN 0 THEN 0.9 WHEN 1 THEN -1.5 WHEN 2 THEN 300 END', RS_SetValue(RS_SetValue(RS_SetValue(
  RS_MakeEmptyRaster(1, 'B', 4, 1, 0, 0, 1), 2, 1, 1), 3, 1, 2), 4, 1, 3)), type) AS r FROM (VALUES ('B'), ('I8'), ('I64')) v(type)) ORDER BY 1
----
B | NULL | [0, 0, 255, NULL]
I64 | NULL | [0, -1, 300, NULL]
I8 | NULL | [0, -1, 127, NULL]

query
SELECT RS_BandNoDataValue(RS_SetPixelType(dem, 'S')), RS_Count(RS_SetPixelType(dem, 'S')), RS_Count(RS_SetPixelType(dem, 'US')),
  RS_Count(RS_SetPixelType(masked, 'F'), 2), RS_Count(RS_SetPixelType(masked, 'I'), 2) FROM t
----
-9999 | 1896 | 1896 | 1600 | 1600

# A recipe survives a file.
statement
COPY (SELECT RS_Clip(RS_Calc('b1 * 2', dem), 1, RS_Envelope(dem)) AS r FROM t) TO '{tmp}/recipes.parquet'

query
SELECT RS_BandPath(r) LIKE 'derived:2:%', RS_SummaryStats(r, 'sum') FROM '{tmp}/recipes.parquet'
----
true | 2069893
