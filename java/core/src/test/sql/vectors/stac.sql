# The catalogue is that of testdata/stac/make.py. One of its links leads back to the root.
query
SELECT id, collection, datetime, ST_SRID(geometry), JSON_Get(properties, 'eo:cloud_cover')::double FROM read_stac('{testdata}/stac/catalog.json') ORDER BY id
----
2024-04-20 | optical | 2024-04-20T10:00Z | 4326 | 0.5
2024-06-05 | optical | 2024-06-05T10:00Z | 4326 | 10.5
2024-07-10 | optical | 2024-07-10T10:00Z | 4326 | 20.5
2024-08-14 | optical | 2024-08-14T10:00Z | 4326 | 30.5
fiji | maps | NULL | 4326 | NULL

query
SELECT assets['map'], assets['legend'], assets['other'] FROM read_stac('{testdata}/stac/maps/fiji.json')
----
s3://maps/fiji.tif | {testdata}/stac/legend.png | NULL

query
SELECT RS_Width(RS_FromPath(assets['red'])) FROM read_stac('{testdata}/stac') WHERE id = '2024-06-05'
----
256

# A date is its whole day, and an item that covers a year matches any time in it.
query
SELECT id FROM read_stac('{testdata}/stac', 'datetime=2024-06-01/2024-07-10') ORDER BY id
----
2024-06-05
2024-07-10
fiji

query
SELECT id FROM read_stac('{testdata}/stac', 'datetime=../2024-04;collections=optical, radar')
----
2024-04-20

query
SELECT id FROM read_stac('{testdata}/stac', 'bbox=179,-20,-179,-10')
----
fiji

query
SELECT id FROM read_stac('{testdata}/stac') WHERE datetime > '2024-06-05T10:00:00Z' AND datetime < DATE '2024-08-14' AND collection IN ('optical', 'maps')
----
2024-07-10

query
SELECT id FROM read_stac('{testdata}/stac') WHERE datetime::date = '2024-06-05'
----
2024-06-05

query
SELECT count(*) FROM read_stac('{testdata}/stac') WHERE ST_Intersects(geometry, ST_Point(505000, 5195000, 32633))
----
4

query
SELECT count(*) FROM read_stac('{testdata}/stac/optical/*/item.json')
----
4

error
SELECT count(*) FROM read_stac('{testdata}/stac/broken.json')
----
missing.json

error InvalidDataException
SELECT count(*) FROM read_stac('{testdata}/vectors/bad/reply.geojson')
----
reply.geojson
Token required

error InvalidQueryException
SELECT * FROM read_stac('{testdata}/stac', 'bbox=1,2,3')
----
bbox
1,2,3

error InvalidQueryException
SELECT * FROM read_stac('{testdata}/stac', 'datetime=2024-09/2024-08')
----
datetime

query
SELECT JSON_Get(j, 'a', 1, 'b'), JSON_Get(j, 'a', 0), JSON_Get(j, 'a', 2), JSON_Get(j, 'c'), JSON_Get(j, 'a', 1), JSON_Get(j, NULL)
FROM (VALUES ('{"a": [1, {"b":"\u00e9"}], "c": null}')) v(j)
----
é | 1 | NULL | NULL | {"b":"\u00e9"} | NULL

error InvalidDataException
SELECT JSON_Get('{', 'a')
----
not valid JSON
