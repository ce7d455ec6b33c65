# Pixel centres moved into degrees by pyproj, and tested there by Shapely. A centre that does not lead back is no place.
statement
CREATE TABLE grids AS SELECT * FROM (VALUES
  ('north', 'EPSG:3413', 41, 41, -4100000, 4100000, 200000),
  ('south', 'EPSG:3031', 41, 41, -4100000, 4100000, 200000),
  ('albers', 'EPSG:5070', 50, 30, -2400000, 3300000, 100000),
  ('fiji', 'EPSG:32760', 30, 30, 600000, 8300000, 20000),
  ('mollweide', 'ESRI:54009', 72, 36, -18000000, 9000000, 500000),
  ('sinusoidal', 'ESRI:54008', 80, 40, -20000000, 10000000, 500000),
  ('goode', 'ESRI:54052', 80, 34, -20000000, 8500000, 500000),
  ('mercator', 'EPSG:3857', 40, 20, 10000000, 5000000, 500000),
  ('disc', 'PROJCS["unknown",GEOGCS["unknown",DATUM["unknown",SPHEROID["unknown",6378137,0]],PRIMEM["Greenwich",0,AUTHORITY["EPSG","8901"]],UNIT["degree",0.0174532925199433,AUTHORITY["EPSG","9122"]]],PROJECTION["Geostationary_Satellite"],PARAMETER["central_meridian",140],PARAMETER["satellite_height",35785831],PARAMETER["false_easting",0],PARAMETER["false_northing",0],UNIT["metre",1,AUTHORITY["EPSG","9001"]],AXIS["Easting",EAST],AXIS["Northing",NORTH]]', 27, 27, -5400000, 5400000, 400000),
  ('paris', 'EPSG:4807', 40, 20, -200, 100, 10)) t(grid, crs, width, height, x, y, size)

statement
CREATE TABLE rasters AS SELECT grid, RS_SetCRS(RS_MakeEmptyRaster(1, 'B', width, height, x, y, size), crs) AS r FROM grids

statement
CREATE TABLE zones AS SELECT zone, ST_GeomFromText(text, 4326) AS g FROM (VALUES
  ('world', 'POLYGON ((-180 -90, 180 -90, 180 90, -180 90, -180 -90))'),
  ('arctic', 'POLYGON ((-180 66.5, 180 66.5, 180 90, -180 90, -180 66.5))'),
  ('ring', 'POLYGON ((0 -71, 120 -71, 179 -71, -179 -71, -100 -71, 0 -71))'),
  ('jump', 'POLYGON ((171.3 -33.1, -172.2 -33.1, -172.2 12.3, 171.3 12.3, 171.3 -33.1))'),
  ('onward', 'POLYGON ((171.3 -33.1, 187.8 -33.1, 187.8 12.3, 171.3 12.3, 171.3 -33.1))'),
  ('wide', 'POLYGON ((-119.3 -41.2, 118.7 -41.2, 118.7 43.9, -119.3 43.9, -119.3 -41.2))')) t(zone, text)

# The pixels that are always selected when the grid moves by 0.02 of one, and those that ever are. Any other pair selects none.
statement
CREATE TABLE counts AS SELECT * FROM (VALUES
  ('north', 'world', 1681, 1681), ('north', 'arctic', 517, 517), ('north', 'wide', 18, 18),
  ('south', 'world', 1681, 1681), ('south', 'ring', 341, 341), ('south', 'wide', 2, 2),
  ('albers', 'world', 1500, 1500), ('albers', 'wide', 1010, 1013),
  ('fiji', 'world', 900, 900), ('fiji', 'jump', 900, 900), ('fiji', 'onward', 900, 900),
  ('mollweide', 'world', 2044, 2056), ('mollweide', 'arctic', 82, 86), ('mollweide', 'ring', 46, 48), ('mollweide', 'jump', 38, 40), ('mollweide', 'onward', 38, 40), ('mollweide', 'wide', 904, 904),
  ('sinusoidal', 'world', 2036, 2048), ('sinusoidal', 'arctic', 78, 80), ('sinusoidal', 'ring', 50, 52), ('sinusoidal', 'jump', 36, 36), ('sinusoidal', 'onward', 36, 36), ('sinusoidal', 'wide', 914, 915),
  ('goode', 'world', 2033, 2047), ('goode', 'arctic', 92, 93), ('goode', 'ring', 54, 55), ('goode', 'jump', 37, 39), ('goode', 'onward', 37, 39), ('goode', 'wide', 912, 920),
  ('mercator', 'world', 800, 800), ('mercator', 'jump', 44, 44), ('mercator', 'onward', 44, 44), ('mercator', 'wide', 240, 240),
  ('disc', 'world', 577, 593), ('disc', 'arctic', 0, 4), ('disc', 'jump', 35, 37), ('disc', 'onward', 35, 37), ('disc', 'wide', 137, 144),
  ('paris', 'world', 800, 800), ('paris', 'arctic', 120, 120), ('paris', 'ring', 80, 80), ('paris', 'jump', 10, 10), ('paris', 'onward', 10, 10), ('paris', 'wide', 260, 270)) t(grid, zone, fewest, most)

query
SELECT grid, zone, n FROM (SELECT grid, zone, coalesce(RS_ZonalStats(r, g, 'count'), 0) AS n FROM rasters, zones)
LEFT JOIN counts USING (grid, zone) WHERE n NOT BETWEEN coalesce(fewest, 0) AND coalesce(most, 0)
----

# A predicate holds where pixels are selected, and a join finds the same pairs.
query
SELECT (SELECT count(*) FROM rasters, zones WHERE RS_ZonalStats(r, g, 'count') > 0 AND NOT RS_Intersects(r, g)) AS missed,
  (SELECT count(*) FROM rasters JOIN zones ON RS_Intersects(r, g)) = (SELECT sum(RS_Intersects(r, g)::int) FROM rasters, zones) AS same
----
0 | true

query
SELECT count(*) FROM rasters JOIN zones ON RS_Within(r, g) WHERE zone = 'world'
----
10

# The far side of the Earth is not on the disc, and so a zone that reaches there is not within it.
query
SELECT RS_Value(r, ST_Point(-40, 10, 4326)), RS_Contains(r, ST_MakeEnvelope(130, 0, 150, 9, 4326)), RS_Contains(r, ST_MakeEnvelope(0, 0, 150, 9, 4326))
FROM rasters WHERE grid = 'disc'
----
NULL | true | false

# From here on, arithmetic. The grid has cells of 10 degrees, with its first column again as the last.
statement
CREATE TABLE globe AS SELECT RS_MakeEmptyRaster(1, 'B', 37, 18, -5, 90, 10, -10, 0, 0, 4326) AS r

query
SELECT RS_ZonalStats(r, g, 'count'), RS_CoverageStats(r, g)['count'], RS_Contains(r, g)
FROM globe, (VALUES (1, ST_MakeEnvelope(-12, 0, 12, 10, 4326)), (2, ST_MakeEnvelope(-180, -90, 180, 90, 4326)),
  (3, ST_MakeEnvelope(-172, 0, 172, 10, 4326)), (4, ST_GeomFromText('POLYGON ((172 0, -172 0, -172 10, 172 10, 172 0))', 4326)),
  (5, ST_GeomFromText('POLYGON ((-172 0, 180 0, 180 10, -172 10, -172 0))', 4326)),
  (6, ST_GeomFromText('LINESTRING (172 1, -172 1)', 4326))) t(i, g)
ORDER BY i
----
3 | 2.4 | true
648 | 648 | true
35 | 34.4 | true
1 | 1.6 | true
36 | 35.2 | true
3 | 0 | true

query
SELECT RS_Value(r, ST_Point(0, 0, 4326), 1, 'bilinear')
FROM (SELECT RS_SetValue(RS_SetValue(RS_MakeEmptyRaster(1, 'D', 4, 1, 0, 45, 90, -90, 0, 0, 4326), 1, 1, 10), 4, 1, 20) AS r)
----
15

# The order of the arguments does not matter, at a pole and on the seam either.
query
SELECT ST_Within(p, g), ST_Contains(g, p)
FROM (VALUES (ST_Point(0, 90, 4326), ST_MakeEnvelope(-9000, -9000, 9000, 9000, 3413)),
  (ST_Point(180, -17, 4326), ST_MakeEnvelope(700000, 8000000, 900000, 8200000, 32760)),
  (ST_Point(900000, 8100000, 32760), ST_MakeEnvelope(170, -20, 190, -10, 4326))) t(p, g)
----
true | true
true | true
true | true

error
SELECT RS_ZonalStats(r, ST_MakeEnvelope(500000, 5600000, 500100, 5600100, 4326), 'count') FROM rasters WHERE grid = 'fiji'
----
5600000 is no latitude

error
SELECT RS_Value(r, ST_Point(500000, 5600000, 4326)) FROM globe
----
5600000 is no latitude

# Two triangles of 4 by 2 that meet at their tips.
query
SELECT RS_CoverageStats(RS_MakeEmptyRaster(1, 'B', 3, 3, -0.5, 8.5, 3), ST_GeomFromText('POLYGON ((0 0, 4 4, 4 0, 0 4, 0 0))'))['count'] * 9
----
8

# No double is 872513.3, but it names the edge between the third column and the fourth.
query
SELECT RS_WorldToRasterCoordX(r, 872513.3, 6114970), RS_ZonalStats(r, ST_MakeEnvelope(872513.3, 6114970.1, 872513.6, 6114970.3), 1, 'count', true)
FROM (SELECT RS_MakeEmptyRaster(1, 'B', 9, 9, 872513, 6114970.7, 0.1) AS r)
----
4 | 6

statement
COPY (SELECT ST_GeomFromText('POLYGON Z ((170 0 5, -170 0 5, -170 10 5, 170 10 5, 170 0 5))', 4326) AS geometry) TO '{tmp}/cut.geojson'

query
SELECT ST_Area(geometry), ST_XMin(geometry), ST_XMax(geometry), ST_ZMin(geometry) FROM read_vector('{tmp}/cut.geojson')
----
200 | -180 | 180 | 5

# What we compute from a wide box still goes through Greenwich: 35 of the globe's cells along the equator.
query
SELECT DISTINCT RS_ZonalStats(r, g, 'count')
FROM globe, (SELECT unnest([ST_Buffer(b, 0.1), ST_Simplify(b, 1), ST_ConvexHull(b), ST_Intersection(b, b),
    ST_Transform(ST_MakeEnvelope(-19.2e6, 0, 19.2e6, 1e6, 3857), 4326),
    RS_Polygonize(RS_MakeEmptyRaster(1, 'B', 1, 1, -172, 10, 344, -10, 0, 0, 4326), 1)[1]['geom']]) AS g
  FROM (SELECT ST_MakeEnvelope(-172, 0, 172, 10, 4326) AS b))
----
35

query
SELECT ST_Area(ST_Simplify(ST_GeomFromText('POLYGON ((172 0, -172 0, -172 10, 172 10, 172 0))', 4326), 1))
----
160

# National grids, each under a pixel in its country. The last box lies in Indonesia.
query
SELECT count(*), sum(RS_ZonalStats(r, ST_MakeEnvelope(-180, -90, 180, 90, 4326), 'count')),
  sum(RS_ZonalStats(r, ST_MakeEnvelope(x - 39, y - 16, x + 31, least(y + 22, 90), 4326), 'count')),
  count(RS_ZonalStats(r, ST_MakeEnvelope(95, -11, 141, 6, 4326), 'count'))
FROM (SELECT x, y, RS_MakeEmptyRaster(1, 'B', 1, 1, ST_X(p), ST_Y(p), 30, -30, 0, 0, code) AS r
  FROM (SELECT *, ST_Transform(ST_Point(x, y, 4326), code) AS p
    FROM (VALUES (27700, -2, 53), (5514, 14, 50), (2065, 14, 50), (2056, 8, 47), (23700, 19, 47), (28992, 5, 52),
      (27200, 173, -41), (6677, 139, 36), (3078, -85, 44), (3068, 13, 52)) t(code, x, y)))
----
10 | 10 | 10 | 0

# Seven rows of twelve, the first and the last with their centres on the poles. Plate carrée ends at 10,018,754 m.
query
SELECT RS_ZonalStats(r, ST_MakeEnvelope(-180, -90, 180, 90, 4326), 'count'),
  RS_Count(RS_ReprojectMatch(r, RS_MakeEmptyRaster(1, 'B', 1, 3, 0, 11e6, 1e6, -1e6, 0, 0, 4087)))
FROM (SELECT RS_MakeEmptyRaster(1, 'B', 12, 7, -15, 105, 30, -30, 0, 0, 4326) AS r)
----
84 | 2

# A tile that reaches the north pole, which the south polar map puts at infinity, misses Antarctica.
query
SELECT ST_Intersects(ST_MakeEnvelope(-1e6, -1e6, 1e6, 1e6, 3031), ST_MakeEnvelope(-2e6, 3e6, 5e6, 8393000, 8857))
----
false

# Two zones in a Pacific Mercator cover the grid. Only one crosses the antimeridian, and their border bends.
query
SELECT sum(RS_CoverageStats(RS_MakeEmptyRaster(1, 'B', 20, 23, 179.33, 61.45, 0.07, -0.07, 0, 0, 4326), ST_GeomFromText(z, 3832))['count'])
FROM (VALUES ('POLYGON ((3250000 7900000, 3335000 9000000, 3000000 9000000, 3250000 7900000))'),
  ('POLYGON ((3250000 7900000, 3700000 7900000, 3600000 9000000, 3335000 9000000, 3250000 7900000))')) t(z)
----
460.0

# A whole band counts each place once too: 36 of the 37 columns. An image that runs far beyond a pole is no globe.
query
SELECT RS_Count(r), RS_ValueCounts(r)[1]['count'], ST_Area(RS_Polygonize(r, 1)[1]['geom']),
  RS_Count(RS_MakeEmptyRaster(1, 'B', 400, 400, 0, 0, 1, -1, 0, 0, 4326)) FROM globe
----
648 | 648 | 64800 | 160000
