# testdata/habits/make.py says what the files hold.

query java
SELECT plot, ST_Area(geometry), ST_SRID(geometry) FROM read_vector('{testdata}/habits/esri.json')
----
7 | 4 | 32632

query java
SELECT ST_Area(geometry) FROM read_vector('{testdata}/habits/topology.json')
----
4

query
SELECT type FROM read_vector('{testdata}/habits/lookalike.json')
----
Topology

# The first two are 08:00 UTC.
query java
SELECT n, seen FROM read_vector('{testdata}/habits/times.csv') ORDER BY n
----
0 | 2024-06-01T08:00
1 | 2024-06-01T08:00:00.250
2 | 1969-12-31T23:00
3 | NULL

query java
SELECT n, concat(only_a, only_b, only_c, only_d, only_e), ST_X(geometry), ST_SRID(geometry)
FROM read_vector('{testdata}/habits/mixed') ORDER BY n
----
0 | a.geojson | 0 | 4326
1 | b.shp | 1 | 32632
2.5 | c.fgb | 2 | 4326
3 | d.parquet | 3 | 4326
4 | e.shp | 4 | 4326

query java
SELECT count(*), count(only_c) FROM read_vector('{testdata}/habits/mixed')
----
5 | 1

query java
SELECT only_e FROM read_vector('{testdata}/habits/mixed', 'layer=e')
----
e.shp

# A great circle between two points at one latitude peaks at atan(tan(latitude) / cos(half their distance in longitude)).
query
SELECT n, ST_YMax(geometry) FROM read_vector('{testdata}/habits/spherical.parquet') WHERE n < 3 ORDER BY n
----
1 | 54.735610317245346
2 | 60.37834812480449

query
SELECT ST_YMax(geometry) FROM '{testdata}/habits/spherical.parquet' WHERE n = 1
----
54.735610317245346

# A meridian is straight already.
query
SELECT geometry FROM read_vector('{testdata}/habits/spherical.parquet') WHERE n = 3
----
LINESTRING (10 0, 10 80)

# The file's box holds only the vertices.
query
SELECT n FROM read_vector('{testdata}/habits/spherical.parquet')
WHERE ST_Intersects(geometry, ST_MakeEnvelope(175, 60.1, 179, 61))
----
2

query
SELECT JSON_Get(properties, 'cloud')::double, JSON_Get(properties, 'least')::double < -1e300, JSON_Get(properties, 'note'),
  isnan(JSON_Get(asset_metadata['space'], 'raster:bands', 0, 'nodata')::double),
  JSON_Get(asset_metadata['space'], 'raster:bands', 0, 'scale'), asset_metadata['literal'],
  split_part(assets['space'], '/', -1), split_part(assets['literal'], '/', -1)
FROM read_stac('{testdata}/habits/items.ndjson') WHERE id = 'plain'
----
12.5 | true | a "NaN" \ | true | 0.5 | {} | a b.txt | c%20d.txt

query
SELECT string_agg(id, ' ' ORDER BY id) FROM read_stac('{testdata}/habits/items.ndjson', 'bbox=-179,0,-178.5,1')
----
jumps pacific past world

query
SELECT string_agg(id, ' ' ORDER BY id) FROM read_stac('{testdata}/habits/items.ndjson', 'bbox=0,0,20,1')
----
plain world

query
SELECT string_agg(id, ' ' ORDER BY id) FROM read_stac('{testdata}/habits/items.ndjson', 'bbox=178.2,0,178.5,1')
----
jumps pacific world

query
SELECT string_agg(id, ' ' ORDER BY id) FROM read_stac('{testdata}/habits/items.ndjson')
WHERE ST_Intersects(geometry, ST_MakeEnvelope(-179, 0, -178.5, 1))
----
jumps pacific past world
