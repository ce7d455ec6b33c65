# Expected values are GeographicLib's: a degree of the equator, a quarter of a meridian, and the whole of WGS 84.
query
SELECT ST_DistanceSpheroid(ST_Point(179.5, 0), ST_Point(-179.5, 0)), ST_LengthSpheroid(ST_GeomFromText('LINESTRING (7 0, 7 90)')),
  ST_AreaSpheroid(ST_MakeEnvelope(-180, -90, 180, 90))
----
111319.49079327357 | 10001965.729312724 | 510065621724088.4

query tolerance=1e-7
SELECT ST_DistanceSpheroid(ST_Transform(ST_Point(0, 0, 4326), 3857), ST_GeomFromText('LINESTRING (1 -1, 1 1)', 4326)),
  ST_DistanceSpheroid(ST_Point(0, 0), ST_MakeEnvelope(-1, -1, 1, 1))
----
111319.49079327357 | 0

# A buffer is a disc anywhere: at the seam, beside a pole and over it.
query tolerance=1e-2
SELECT ST_AreaSpheroid(ST_BufferSpheroid(ST_Point(x, y), 28000)) / (pi() * 28000 * 28000)
FROM (VALUES (0, 0), (180, 60), (0, 89.7), (0, 89.9), (33, -89.8), (0, 90)) v(x, y)
----
1
1
1
1
1
1

query
SELECT ST_Contains(b, ST_Point(179, 89.9)), ST_Contains(b, ST_Point(179, 89.8)) FROM (SELECT ST_BufferSpheroid(ST_Point(0, 89.9), 28000) AS b)
----
true | false

statement
CREATE TABLE towns AS SELECT name, ST_Point(x, y, 4326) AS g FROM (VALUES ('a', 179.9, 0), ('b', -179.9, 0), ('c', 179, 0), ('d', 0, 0)) v(name, x, y)

query
SELECT a.name, b.name FROM towns a JOIN towns b ON ST_DWithinSpheroid(a.g, b.g, 30000) AND a.name < b.name
----
a | b

# In degrees the nearest to `a` is on its own side of the seam; in metres it is across it.
query
SELECT b.name FROM (SELECT * FROM towns WHERE name = 'a') a JOIN towns b ON ST_KNN(a.g, b.g, 2) ORDER BY 1
----
a
c

query
SELECT b.name FROM (SELECT * FROM towns WHERE name = 'a') a JOIN towns b ON ST_KNN(a.g, b.g, 1, true) AND b.name <> 'a'
----
b

# H3's own example: the cell of level 9 at 37.775938728915946 N, 122.41795063018799 W is 8928308280fffff.
query
SELECT to_hex(c), ST_NPoints(ST_H3ToGeom(c)), ST_H3Cells(ST_H3ToGeom(c), 9) = [c], cardinality(ST_H3Cells(ST_MakeEnvelope(-180, -90, 180, 90), 1))
FROM (SELECT ST_H3Cell(ST_Point(-122.41795063018799, 37.775938728915946), 9) AS c)
----
8928308280fffff | 7 | true | 842

query
SELECT cardinality(ST_SquareGrid(ST_MakeEnvelope(0.5, 0.5, 2.5, 1.5), 1))
----
6

error InvalidQueryException
SELECT ST_SquareGrid(ST_MakeEnvelope(0, 0, 1000, 1000), 0.001)
----
limit

error
SELECT ST_AreaSpheroid(ST_MakeEnvelope(500000, 5000000, 500100, 5000100))
----
ST_SetSRID

query java
SELECT ST_Intersection(ST_GeomFromText('LINESTRING (-1 0.1, 3 0.1)'), ST_MakeEnvelope(0, 0, 1, 1)),
  ST_Area(ST_MakeValid(ST_GeomFromText('POLYGON ((0 0, 2 2, 2 0, 0 2, 0 0))')))
----
LINESTRING (0 0.1, 1 0.1) | 2

# An edge that passes close to a pole goes the short way, although its longitudes are under 270 degrees apart.
query
SELECT ST_AreaSpheroid(g), ST_LengthSpheroid(g) FROM (VALUES
  (ST_GeomFromText('POLYGON ((-1e5 -1e4, 1.5e5 -1e4, 1.5e5 5e5, -1e5 5e5, -1e5 -1e4))', 3031)),
  (ST_GeomFromText('POLYGON ((-120 80, 0 80, 120 80, -120 80))', 4326))) v(g)
----
134632898044.5625 | 1561454.5504570252
1634782820860.6875 | 5795767.806765923

# The wide sides of a box follow their parallels.
query tolerance=1e-5
SELECT ST_AreaSpheroid(ST_GeomFromText('POLYGON ((-120 70, 120 70, 120 80, -120 80, -120 70))'))
----
7731845218819.572
