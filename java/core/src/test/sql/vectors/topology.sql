# Shapely's answers.
query
SELECT ST_IsValid(ST_GeomFromText(text)) FROM (VALUES
  (1, 'POLYGON ((0 0, 4 0, 4 4, 0 4, 0 0), (0 2, 2 1, 2 3, 0 2))'),
  (2, 'MULTIPOLYGON (((0 0, 9 0, 9 9, 0 9, 0 0), (1 1, 8 1, 8 8, 1 8, 1 1)), ((2 2, 8 3, 3 7, 2 2)))'),
  (3, 'POLYGON ((0 0, 4 0, 4 4, 0 4, 0 0), (0 2, 2 1, 4 2, 0 2))'),
  (4, 'POLYGON ((0 0, 4 0, 4 4, 0 4, 0 0), (5 5, 6 5, 6 6, 5 5))'),
  (5, 'POLYGON ((0 0, 2 2, 4 0, 4 4, 2 2, 0 4, 0 0))'),
  (6, 'MULTIPOLYGON (((0 0, 2 0, 2 2, 0 0)), ((0 0, 2 2, 0 2, 0 0)))'),
  (7, 'MULTIPOLYGON (((0 0, 9 0, 9 9, 0 9, 0 0)), ((1 1, 2 1, 2 2, 1 1)))'),
  (8, 'POLYGON ((0 0, 1 1, 0 0, 0 0))')) t(i, text)
ORDER BY i
----
true
true
false
false
false
false
false
false

# A plot inside a continent is its own intersection with it, to the last digit.
query
SELECT ST_Equals(ST_Intersection(ST_MakeEnvelope(-2e6, -2e6, 3e6, 3e6), plot), plot)
FROM (SELECT ST_GeomFromText('POLYGON ((0.1 0.3, 500010.1 0.7, 500000.123 1600010.7, 0.1 0.3))') AS plot)
----
true

query
SELECT ST_SimplifyPreserveTopology(ST_GeomFromText(text), 5) FROM (VALUES
  (1, 'LINESTRING (0 0, 40 4, 90 0, 120 30, 150 0)'),
  (2, 'POLYGON ((0 0, 50 -4, 100 0, 100 50, 0 50, 0 0), (49 -2, 51 -2, 50 -1, 49 -2))')) t(i, text)
ORDER BY i
----
LINESTRING (0 0, 90 0, 120 30, 150 0)
POLYGON ((0 0, 50 -4, 100 0, 100 50, 0 50, 0 0), (49 -2, 51 -2, 50 -1, 49 -2))

# A zigzag of 100,000 vertices, which would take a search of all pairs or a deep recursion.
query
SELECT ST_IsValid(g), ST_NPoints(ST_Simplify(g, 0.1)), ST_NPoints(ST_SimplifyPreserveTopology(g, 0.1))
FROM (SELECT ST_GeomFromText('POLYGON ((0 -9, ' || string_agg(value || ' ' || (value % 2), ', ' ORDER BY value) || ', 99999 -9, 0 -9))') AS g
      FROM range(100000))
----
true | 100003 | 100003

# A dense outline is widened in steps. A ring of radius 100 with teeth of 0.01 is a disc, to the error of the arcs.
query tolerance=1e-3
SELECT ST_Area(ST_Buffer(g, 20)) / pi(), ST_Area(ST_Buffer(g, -20)) / pi(), ST_Area(ST_Buffer(line, 20)) / pi()
FROM (SELECT ST_GeomFromText('POLYGON((' || ring || '))') AS g, ST_GeomFromText('LINESTRING(' || ring || ')') AS line
  FROM (SELECT string_agg(concat(radius * cos(angle), ' ', radius * sin(angle)), ',' ORDER BY value) AS ring
    FROM (SELECT value, 100 + value % 2 / 100.0 AS radius, value % 5000 * pi() / 2500 AS angle FROM range(5001))))
----
14400 | 6400 | 8000
