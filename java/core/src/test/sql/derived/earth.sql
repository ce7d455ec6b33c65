# Grids that close on themselves, poles, rims and seams. `globe` runs from 0 to 360 in bytes without nodata, and
# `repeated` has its first two columns once more. NumPy: its values add up to 66287, those within 30 degrees of the
# equator to 22262, and those north of that to 22047.
statement
CREATE TABLE t AS SELECT RS_FromPath('{testdata}/derived/earth/globe.tif') AS globe,
  RS_FromPath('{testdata}/derived/earth/repeated.tif') AS repeated,
  'CASE WHEN abs(b1 - b2) < 1e-6 THEN 0 WHEN b1 IS NULL AND b2 IS NULL THEN 0 ELSE 1 END' AS differs

statement
CREATE VIEW globes AS SELECT globe AS r, differs FROM t UNION ALL SELECT repeated, differs FROM t
  UNION ALL SELECT RS_EnsureLoaded(globe), differs FROM t

# Pixel by pixel against SciPy's wrapping filters.
query
SELECT DISTINCT RS_SummaryStats(RS_Calc(differs, RS_Focal(r, 'sum', 5), sums), 'sum'),
  RS_SummaryStats(RS_Calc(differs, RS_ReprojectMatch(RS_SetPixelType(r, 'D'), blends, 'Bilinear'), RS_Band(blends, [1])), 'sum'),
  RS_SummaryStats(RS_Calc(differs, RS_ReprojectMatch(RS_SetPixelType(r, 'D'), blends, 'CubicSpline'), RS_Band(blends, [2])), 'sum')
FROM globes, (SELECT RS_FromPath('{testdata}/derived/earth/globe-focal.tif') AS sums,
  RS_FromPath('{testdata}/derived/earth/globe-blends.tif') AS blends)
----
0 | 0 | 0

# No place counts twice: in a square that is wider than the globe, in a sum, or in a grid that overlaps itself.
query
SELECT DISTINCT RS_Value(RS_Focal(r, 'sum', 101), 1, 9, 1), round(RS_SummaryStats(RS_Resample(r, 7, -7, true, 'Sum'), 'sum'), 6),
  round(RS_SummaryStats(RS_ReprojectMatch(r, RS_MakeEmptyRaster(1, 'B', 50, 20, -205, 90, 9, -9, 0, 0, 4326), 'Sum'), 'sum'), 6)
FROM globes
----
66287 | 66287 | 66287

# Where the seam lies makes no difference, with a mask either.
query
SELECT RS_Count(RS_Slope(globe)), RS_SummaryStats(RS_Calc(differs, RS_Aspect(globe), RS_Aspect(turned)), 'sum'),
  RS_SummaryStats(RS_Calc(differs, RS_Focal(RS_Clip(globe, 1, zone, false, NULL, false), 'mean', 3),
    RS_Focal(RS_Clip(turned, 1, zone, false, NULL, false), 'mean', 3)), 'sum')
FROM (SELECT *, RS_ReprojectMatch(globe, RS_MakeEmptyRaster(1, 'B', 36, 18, -180, 90, 10, -10, 0, 0, 4326)) AS turned,
  ST_GeomFromText('POLYGON ((-31 -41, 42 -11, -8 52, -31 -41))', 4326) AS zone FROM t)
----
576 | 0 | 0

# Rasters that count longitude differently meet in a composite, which is one turn wide.
query
SELECT RS_Width(c), RS_SummaryStats(c, 'sum') FROM (SELECT RS_Reduce_Aggr(r, 'sum' ORDER BY i) AS c FROM (
  SELECT 1 AS i, globe AS r FROM t UNION ALL SELECT 2, repeated FROM t
  UNION ALL SELECT 3, RS_ReprojectMatch(globe, RS_MakeEmptyRaster(1, 'B', 36, 18, -180, 90, 10, -10, 0, 0, 4326)) FROM t))
----
36 | 198861

statement
CREATE TABLE parts AS SELECT globe, RS_Tile(globe, 36, 6)[1]['tile'] AS north, RS_Tile(globe, 36, 6)[2]['tile'] AS tropics FROM t

# Totals are kept on a cylinder, whether or not its columns close.
query tolerance=1e-4
SELECT RS_SummaryStats(RS_Transform(tropics, 3857, 'Sum'), 'sum'), RS_SummaryStats(RS_Transform(tropics, 3832, 'Sum', 700000), 'sum'),
  RS_SummaryStats(RS_Transform(globe, 6933, 'Sum', 900000), 'sum') FROM parts
----
22262.0 | 22262.0 | 66287.0

# They are kept around a pole, and inside the rim of a map that PROJ would continue beyond it.
query tolerance=3e-3
SELECT RS_SummaryStats(RS_Transform(north, 3413, 'Sum', 500000), 'sum'), RS_SummaryStats(RS_Transform(tropics, 'ESRI:54008', 'Sum'), 'sum'),
  RS_SummaryStats(RS_Transform(globe, 'ESRI:54009', 'Sum'), 'sum') FROM parts
----
22047.0 | 22262.0 | 66287.0

# A world map spans the world, and is empty beyond its rim. A sinusoidal one fills 2 / pi of its box.
query tolerance=0.01
SELECT RS_UpperLeftX(r), RS_Width(r) * RS_ScaleX(r), RS_Count(r) / CAST(RS_Count(r, 1, false) AS DOUBLE)
FROM (SELECT RS_Transform(globe, 'ESRI:54008', 'Nearest', 200000) AS r FROM t)
----
-20037508.0 | 40075017.0 | 0.6366

# The grid closes on itself. The other pole of a polar map is infinitely far off, so that map ends at the equator's length.
query tolerance=1e-6
SELECT RS_UpperLeftX(m), RS_Width(m) * RS_ScaleX(m), RS_UpperLeftY(RS_Transform(globe, 3395)), RS_Width(p),
  RS_Value(p, ST_Point(15, 45, 4326)) = RS_Value(globe, ST_Point(15, 45, 4326))
FROM (SELECT globe, RS_Transform(globe, 3857) AS m, RS_Transform(globe, 3413, 'Nearest', 400000) AS p FROM t)
----
-20037508.34 | 40075016.69 | 20037508.34 | 100 | true

# The pixel on either pole has a value.
query
SELECT RS_Count(RS_ReprojectMatch(globe, RS_MakeEmptyRaster(1, 'B', 3, 3, -150000, 150000, 100000, -100000, 0, 0, srid)))
FROM t, (VALUES (3413), (3031)) v(srid)
----
9
9

# From 42,164 km, a satellite over longitude 140 sees acos(6378 / 42164) = 81.3 degrees to each side, and so across 180.
statement
CREATE TABLE disk AS SELECT RS_SetCRS(RS_MakeEmptyRaster(1, 'B', 110, 110, -5500000, 5500000, 100000, -100000, 0, 0, 0),
  'PROJCS["disk",GEOGCS["sphere",DATUM["sphere",SPHEROID["sphere",6378137,0]],PRIMEM["Greenwich",0],UNIT["degree",0.0174532925199433]],'
  || 'PROJECTION["Geostationary_Satellite"],PARAMETER["central_meridian",140],PARAMETER["satellite_height",35785831],UNIT["metre",1]]') AS r

query absolute=0.3
SELECT RS_UpperLeftX(w), RS_UpperLeftY(w), RS_Width(w) * RS_ScaleX(w), RS_Value(w, ST_Point(-160, 0, 4326))
FROM (SELECT RS_Transform(r, 4326, 'Nearest', 0.5) AS w FROM disk)
----
58.7 | 81.3 | 162.6 | 0

# It does not see the far side, though PROJ gives that a place on the disk.
query
SELECT RS_Value(w, ST_Point(140, 0, 4326)), RS_Value(w, ST_Point(-40, 0, 4326))
FROM (SELECT RS_ReprojectMatch(r, globe) AS w FROM disk, t)
----
0 | NULL

# The sign of a pixel size does not move the result, whichever way the rows run.
query
SELECT DISTINCT RS_Width(c), RS_Height(c), RS_Count(c), RS_Value(c, ST_Point(1, y0 + step), 1)
FROM (SELECT y0, step, RS_Resample(RS_SetValue(RS_MakeEmptyRaster(1, 'D', 4, 4, 0, y0, 1, step, 0, 0, 0), 1, 1, 8), x, y, true, 'Average') AS c
  FROM (VALUES (4, -1), (0, 1)) g(y0, step), (VALUES (2, 2), (2, -2), (-2, 2)) s(x, y))
----
2 | 2 | 4 | 2

# A scene that the new map tears in two keeps its resolution, about 100 km, and its total.
query tolerance=0.002
SELECT RS_ScaleX(w) BETWEEN 90000 AND 130000, RS_SummaryStats(w, 'sum')
FROM (SELECT RS_Transform(RS_Calc('1', RS_MakeEmptyRaster(1, 'B', 20, 20, 170, 10, 1, -1, 0, 0, 4326)), 8857, 'Sum') AS w)
----
true | 400.0

# Of a sinusoidal tile at the pole, 1 / (2 pi) lies beyond the rim, which is pi times as far out as the pole is away.
query tolerance=0.02
SELECT RS_SummaryStats(RS_Transform(RS_SetCRS(RS_Calc('1', RS_MakeEmptyRaster(1, 'B', 100, 100, 0, 10001966, 10000, -10000, 0, 0, 0)), 'ESRI:54008'), 4326, 'Sum'), 'sum')
----
8408.0
