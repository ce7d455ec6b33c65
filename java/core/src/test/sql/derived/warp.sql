statement
CREATE TABLE t AS SELECT RS_FromPath('{testdata}/derived/dem.tif') AS dem, RS_FromPath('{testdata}/derived/classes.tif') AS classes,
  RS_FromPath('{testdata}/derived/masked.tif') AS masked

# Pixel by pixel against GDAL's exact warper, which wrote a band for each algorithm. Heights differ by up to 15 between
# neighbours. A pixel that is valid on one side only counts as differing. One in 200 may differ, because an interpolated
# transform can move a centre that lies within 1/32 of an edge across it.
query
SELECT name, algorithm, RS_SummaryStats(RS_Calc('CASE WHEN b1 IS NULL AND b2 IS NULL THEN 0 WHEN abs(b1 - b2) < 0.05 THEN 0 ELSE 1 END',
  RS_ReprojectMatch(dem, gdal, algorithm), RS_Band(gdal, [band])), 'mean') < 0.005
FROM t, (SELECT name, RS_FromPath('{testdata}/derived/' || name || '.tif') AS gdal FROM (VALUES ('enlarged'), ('reduced')) f(name)),
  (VALUES (1, 'Nearest'), (2, 'Bilinear'), (3, 'Cubic'), (4, 'CubicSpline'), (5, 'Lanczos'), (6, 'Average')) a(band, algorithm)
ORDER BY name, band
----
enlarged | Nearest | true
enlarged | Bilinear | true
enlarged | Cubic | true
enlarged | CubicSpline | true
enlarged | Lanczos | true
enlarged | Average | true
reduced | Nearest | true
reduced | Bilinear | true
reduced | Cubic | true
reduced | CubicSpline | true
reduced | Lanczos | true
reduced | Average | true

# The grids that gdalwarp chooses.
query
SELECT RS_SRID(r), RS_Width(r), RS_Height(r), RS_UpperLeftX(r), RS_UpperLeftY(r), RS_ScaleX(r), RS_ScaleY(r)
FROM (SELECT RS_Transform(dem, srid) AS r FROM t, (VALUES (3035), (3857), (4326)) v(srid)) ORDER BY 1
----
3035 | 51 | 43 | 4581997.758790035 | 2954466.91198872 | 29.9974191885959 | -29.9974191885959
3857 | 49 | 41 | 1515596.0953485968 | 6384934.543232848 | 46.2988313788501 | -46.2988313788501
4326 | 55 | 30 | 13.614831370035121 | 49.644493739883764 | 0.00036535455610089637 | -0.00036535455610089637

# NumPy: the heights add up to 1034946.5.
query tolerance=1e-7
SELECT RS_SummaryStats(RS_Transform(dem, 3035, 'Sum', 170), 'sum'), RS_SummaryStats(RS_Transform(dem, 4326, 'Sum', 0.0001), 'sum'),
  RS_SummaryStats(RS_Resample(dem, 7, 5, false, 'Sum'), 'sum') FROM t
----
1034946.5 | 1034946.5 | 1034946.5

# Classes lie in squares of 4 pixels, so the mode of each square is any of its pixels.
query
SELECT RS_BandAsArray(RS_Resample(classes, 12, 10, false, 'Mode'), 1) = RS_BandAsArray(RS_Resample(classes, 12, 10, false, 'Nearest'), 1) FROM t
----
true

# Class 0 is a value. Beyond the raster, pixels are masked.
query
SELECT RS_BandNoDataValue(r), RS_Count(r) BETWEEN 1900 AND 1940, RS_Count(r, 1, false), RS_SummaryStats(r, 'min'),
  RS_Count(RS_ReprojectMatch(classes, r)) = RS_Count(r) FROM (SELECT classes, RS_Transform(classes, 3035) AS r FROM t)
----
NULL | true | 2193 | 0 | true

# The mask hides 8 of 48 columns, in any algorithm and whether loaded or not.
query
SELECT RS_NumBands(r), RS_Count(r, 2), RS_Count(RS_Resample(RS_EnsureLoaded(masked), 24, 20, false, 'Average'), 2),
  RS_Count(RS_Resample(RS_SetBandNoDataValue(masked, 2, 99), 96, 80, false, 'Nearest'), 2)
FROM (SELECT masked, RS_Resample(masked, 96, 80, false, 'Bilinear') AS r FROM t)
----
2 | 6400 | 400 | 6400

# Four columns from longitude 0 to 360 move to -180 to 180; the one on the seam is the mean of both ends.
query
SELECT RS_BandAsArray(RS_ReprojectMatch(r, RS_MakeEmptyRaster(1, 'B', 4, 1, -180, 10, 90, -10, 0, 0, 4326)), 1),
  RS_BandAsArray(RS_ReprojectMatch(r, RS_MakeEmptyRaster(1, 'B', 1, 1, -90, 10, 180, -10, 0, 0, 4326), 'Average'), 1)
FROM (SELECT RS_SetValue(RS_SetValue(RS_MakeEmptyRaster(1, 'B', 4, 1, 0, 10, 90, -10, 0, 0, 4326), 1, 1, 10), 4, 1, 40) AS r)
----
[0, 40, 10, 0] | [25]

# A scene of UTM zone 60 that crosses the antimeridian stays in one piece, and its tiles are on both ends of the map.
query
SELECT RS_Width(w) < 150, RS_UpperLeftX(w) BETWEEN 179 AND 180, RS_Value(w, ST_Point(-179.8, -17, 4326)),
  RS_Count(RS_TileXYZ(r, 6, 0, 35)) > 0, RS_Count(RS_TileXYZ(r, 6, 63, 35)) > 0, RS_TileXYZ(r, 6, 1, 35)
FROM (SELECT r, RS_Transform(r, 4326) AS w FROM (SELECT RS_MakeEmptyRaster(1, 'B', 100, 100, 770000, 8170000, 1000, -1000, 0, 0, 32760) AS r))
----
true | true | 0 | true | true | NULL

# Around a pole the grid spans all longitudes. The globe ends where the web map does.
query tolerance=0.02
SELECT RS_UpperLeftX(polar), RS_UpperLeftY(polar), RS_Width(polar) * RS_ScaleX(polar), RS_Value(polar, ST_Point(100, 85, 4326)),
  RS_UpperLeftY(RS_Transform(globe, 3857)), RS_Count(RS_TileXYZ(globe, 0, 0, 0, 'Bilinear'))
FROM (SELECT RS_Transform(RS_MakeEmptyRaster(1, 'B', 200, 200, -1e6, 1e6, 1e4, -1e4, 0, 0, 3413), 4326, 'Nearest', 1) AS polar,
  RS_MakeEmptyRaster(1, 'B', 36, 18, 0, 90, 10, -10, 0, 0, 4326) AS globe)
----
-180 | 90 | 360 | 0 | 20037508.34 | 65536

# At zoom 10 a pixel is 3.3 of the file's, so the first overview is read, also through band maths.
query
SELECT RS_BandAsArray(RS_TileXYZ(dem, 10, 550, 348), 1) = RS_BandAsArray(RS_TileXYZ(half, 10, 550, 348), 1),
  RS_SummaryStats(RS_TileXYZ(RS_Calc('2 * b1', dem), 10, 550, 348), 'sum') / RS_SummaryStats(RS_TileXYZ(half, 10, 550, 348), 'sum'),
  RS_TileXYZ(dem, 10, 551, 348)
FROM t, (SELECT RS_EnsureLoaded(RS_FromPath('{testdata}/derived/dem.tif', 'overview=1')) AS half)
----
true | 2.0 | NULL

# A lattice through (15, 15) moves the origin out to its nearest corner, and the grid grows to the far corner.
query
SELECT RS_UpperLeftX(r), RS_UpperLeftY(r), RS_Width(r), RS_Height(r)
FROM (SELECT RS_Resample(RS_MakeEmptyRaster(1, 'B', 10, 10, 0, 100, 10), 20, -20, 15, 15, true, 'Nearest') AS r)
----
-5 | 115 | 6 | 6

error
SELECT RS_Resample(dem, 2.5, 8, false, 'Nearest') FROM t
----
2.5

error
SELECT RS_Resample(dem, 1e-9, -30, true, 'Nearest') FROM t
----
2147483647

error
SELECT RS_Transform(dem, 3857, 'sharpest') FROM t
----
sharpest
Lanczos

error
SELECT RS_Transform(RS_SetSRID(dem, 0), 3857) FROM t
----
no CRS

error
SELECT RS_Transform(dem, 987654) FROM t
----
987654

error
SELECT RS_TileXYZ(dem, 2, 4, 0) FROM t
----
2/4/0
