only java

# GeoPandas wrote these; see testdata/gdal/make.py. The Shapefile's text is Windows-1252.
query
SELECT name, people, share, ST_AsText(geometry), ST_SRID(geometry), count(*)
FROM (SELECT * FROM read_vector('{testdata}/gdal/towns.shp')
      UNION ALL SELECT * FROM read_vector('{testdata}/gdal/towns.zip')
      UNION ALL SELECT * FROM read_vector('{testdata}/gdal/towns.fgb')
      UNION ALL SELECT * FROM read_vector('{testdata}/gdal/layers.gpkg', 'layer=towns'))
GROUP BY 1, 2, 3, 4, 5 ORDER BY 2
----
NULL | 3 | 2 | NULL | NULL | 3
Köln | 1000000 | 0.5 | POINT(500015 3999985) | 32633 | 4
Besançon | 1099511627776 | NULL | POINT(500055 3999965) | 32633 | 4

query
SELECT name, RS_Value(RS_FromPath('{testdata}/gdal/grid.asc'), geometry) FROM read_vector('{testdata}/gdal/town*.fgb')
----
Köln | 11
Besançon | 35

# The key is named id, so it is an attribute. Booleans past the first eight share no byte with them.
query
SELECT array_agg(id ORDER BY id) FILTER (WHERE flag), count(flag), min(ST_SRID(geometry))
FROM read_vector('{testdata}/gdal/layers.gpkg', 'layer=all kinds')
----
[100, 103, 106, 109, 112, 115, 118] | 20 | 4326

query
SELECT to_char(seen, '%F %T%.3f'), to_char(stamp, '%F %T')
FROM read_vector('{testdata}/gdal/layers.gpkg', 'layer=all kinds') WHERE id IN (100, 119) ORDER BY id
----
1969-12-31 23:59:58.500 | 2024-06-01 12:00:00
1970-01-01 00:00:17.500 | 2024-06-02 07:00:00

# A circle of radius 1, stored as an arc.
query tolerance=1e-3
SELECT ST_Area(geometry) FROM read_vector('{testdata}/gdal/layers.gpkg', 'layer=arcs')
----
3.1416

error InvalidQueryException
SELECT * FROM read_vector('{testdata}/gdal/layers.gpkg')
----
layer=
towns, all kinds, arcs

error InvalidQueryException
SELECT * FROM read_vector('{testdata}/gdal/layers.gpkg', 'layer=rivers')
----
layers.gpkg
'rivers'

error InvalidDataException
SELECT * FROM read_vector('{testdata}/gdal/grid.asc')
----
grid.asc

# An attribute called geometry gets the same name in every format.
statement
COPY (SELECT 'round' AS geometry, 'taken' AS geometry_1, ST_Point(1, 2, 4326) AS shape) TO '{tmp}/named.gpkg'

statement
COPY (SELECT 'round' AS geometry, 'taken' AS geometry_1, ST_Point(1, 2, 4326) AS shape) TO '{tmp}/named.geojson'

statement
COPY (SELECT 'round' AS geometry, 'taken' AS geometry_1, ST_Point(1, 2, 4326) AS shape) TO '{tmp}/named.parquet'

query
SELECT geometry_2, geometry_1, ST_AsText(geometry), count(*) FROM read_vector('{tmp}/named.*') GROUP BY 1, 2, 3
----
round | taken | POINT(1 2) | 3
