# Written by GDAL from the text in testdata/features/make.sh.
statement
SET sedona.gdal.enabled = false

query
SELECT name, people, share, since, ST_Area(geometry), ST_SRID(geometry) FROM read_vector('{testdata}/features/areas.shp')
----
Évora | 53591 | 0.25 | 2020-02-29 | 15 | 4326
Beja | NULL | 1.5 | NULL | 2.5 | 4326
nowhere | 0 | NULL | 1999-12-31 | NULL | NULL

query
SELECT name, people, share, since, ST_Area(geometry), ST_SRID(geometry) FROM read_vector('{testdata}/features/areas.gpkg')
----
Évora | 53591 | 0.25 | 2020-02-29 | 15 | 4326
Beja | NULL | 1.5 | NULL | 2.5 | 4326
nowhere | 0 | NULL | 1999-12-31 | NULL | NULL

query
SELECT (SELECT min(name) FROM read_vector('{testdata}/features/areas.shp') WHERE ST_Intersects(geometry, ST_MakeEnvelope(19, 19, 30, 30))),
  (SELECT max(name) FROM read_vector('{testdata}/features/areas.zip') WHERE ST_Intersects(geometry, ST_MakeEnvelope(19, 19, 30, 30))),
  (SELECT count(*) FROM read_vector('{testdata}/features/areas.gpkg') WHERE ST_Intersects(geometry, ST_MakeEnvelope(1.2, 1.2, 1.8, 1.8)))
----
Beja | Beja | 0

query
SELECT id, ST_Length(geometry), ST_NumGeometries(geometry), ST_ZMax(geometry) FROM read_vector('{testdata}/features/tracks.shp')
----
1 | 5 | 1 | 2
2 | 3 | 2 | 0
