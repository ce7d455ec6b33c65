# The files are those of testdata/vectors/make.py. Types widen as they do in OGR.
query
SELECT name, geometry, ST_SRID(geometry) FROM read_vector('{testdata}/vectors/towns.geojson') ORDER BY 1
----
Évora | POINT (-7.9 38.6) | 4326
北区 | POINT (139.7 35.8) | 4326

# Python's json writes NaN for a missing number.
query
SELECT a, "NaN "" NaN" FROM read_vector('{testdata}/vectors/nan.geojson') ORDER BY a
----
1.5 | NULL
NULL | NaN

query unordered
SELECT name FROM read_vector('{testdata}/vectors/utf16.geojson')
UNION ALL SELECT name FROM read_vector('{testdata}/vectors/lines.geojsonl')
----
Évora
Évora
北区
北区

query
SELECT ST_Area(geometry) FROM read_vector('{testdata}/vectors/bare.json')
----
4.0

query
SELECT count(*) FROM read_vector('{testdata}/vectors/none.geojson')
----
0

# The crs member follows the features. A degree of the equator is 111,319.49 m.
query
SELECT ST_SRID(geometry), ST_X(ST_Transform(geometry, 4326)) FROM read_vector('{testdata}/vectors/mercator.geojson')
----
3857 | 1.0

query
SELECT id, ST_AsText(geometry) FROM read_vector('{testdata}/vectors/kinds.geojson') ORDER BY id
----
0 | POINT Z(1 2 3)
1 | MULTIPOINT((1 2),(3 4))
2 | LINESTRING(0 0,1 1)
3 | MULTILINESTRING((0 0,1 1))
4 | POLYGON((0 0,2 0,2 2,0 0))
5 | MULTIPOLYGON(((0 0,2 0,2 2,0 2,0 0)))
6 | GEOMETRYCOLLECTION(POINT(1 2),POLYGON((0 0,2 0,2 2,0 2,0 0)))
7 | POLYGON EMPTY
8 | NULL

query
SELECT * FROM read_vector('{testdata}/vectors/mixed.geojson') ORDER BY n
----
1 | 2.0 | 7 | 01001 | 9007199254740993 | [1.0, 2.0] | 5 | NULL | NULL | NULL | NULL
2 | 2.5 | 7b | NULL | NULL | [0.5] | NULL | true | {"a": 1} | round | NULL

query
SELECT "Pop. 2020", geometry_1 FROM read_vector('{testdata}/vectors/mixed.geojson') ORDER BY n
----
5 | NULL
NULL | round

# Each file of a glob keeps its CRS.
query unordered
SELECT name, ST_SRID(geometry) FROM read_vector('{testdata}/vectors/[mt][eo]*.geojson')
----
a | 3857
Évora | 4326
北区 | 4326

# More features than one chunk holds, and a view that outlives the file's first version.
statement
COPY (SELECT i, ST_Point(i % 360 - 180, 0, 4326) AS g FROM generate_series(1, 20000) t(i)) TO '{tmp}/many.geojson'

statement
CREATE VIEW many AS SELECT * FROM read_vector('{tmp}/many.geojson')

query
SELECT count(*), sum(i), count(*) FILTER (WHERE ST_X(geometry) = i % 360 - 180) FROM many
----
20000 | 200010000 | 20000

statement
COPY (SELECT 7 AS i, ST_Point(0, 0) AS g) TO '{tmp}/many.geojson'

query
SELECT i FROM many
----
7

statement
COPY (SELECT 'seven' AS i, ST_Point(0, 0) AS g) TO '{tmp}/many.geojson'

error
SELECT i FROM many
----
many.geojson
changed

error InvalidDataException
SELECT count(*) FROM read_vector('{testdata}/vectors/bad/cut.geojson')
----
cut.geojson
ends too soon

error InvalidDataException
SELECT count(*) FROM read_vector('{testdata}/vectors/bad/reply.geojson')
----
reply.geojson
Token required

error InvalidDataException
SELECT count(*) FROM read_vector('{testdata}/vectors/bad/empty.geojson')
----
empty.geojson
is empty

error InvalidDataException
SELECT count(*) FROM read_vector('{testdata}/vectors/bad/latin1.geojson')
----
latin1.geojson
UTF-8

error InvalidDataException
SELECT geometry FROM read_vector('{testdata}/vectors/bad/flat.geojson')
----
flat.geojson
feature 2
Polygon

error
SELECT * FROM read_vector('{tmp}/absent.geojson')
----
absent.geojson

error InvalidQueryException
SELECT * FROM read_vector('{testdata}/vectors/towns.geojson', 'sheet=1')
----
sheet
layer

error InvalidQueryException
SELECT * FROM read_vector(1)
----
location

# Web maps export one drawn shape as a collection.
query
SELECT ST_X(ST_GeomFromGeoJSON('{"type": "FeatureCollection", "features": [{"type": "Feature", "geometry": {"type": "Point", "coordinates": [1, 2]}}]}'))
----
1

error
SELECT ST_GeomFromGeoJSON('{"type": "FeatureCollection", "features": [{}, {}]}')
----
2 features
