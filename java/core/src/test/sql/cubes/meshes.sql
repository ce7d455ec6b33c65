# Grids that are not affine, which hold 10 y + x; see testdata/weather/make.py. scripts/differ has the general cases.
statement
CREATE TABLE g AS SELECT
  RS_FromPath('{testdata}/weather/grids.nc', 'variable=uneven') AS uneven,
  RS_FromPath('{testdata}/weather/grids.nc', 'variable=sheared') AS sheared,
  RS_FromPath('{testdata}/weather/control.tif') AS control

# A cell reaches to its bounds, and a point without a CRS is in the file's.
query
SELECT RS_Values(uneven, ST_GeomFromText('MULTIPOINT(11.2 50.1, 11.2 49.9, 11.2 47.9, 11.2 46.9)')), RS_SRID(uneven),
       ST_AsText(RS_PixelAsCentroid(uneven, 2, 2)), ST_SRID(RS_ConvexHull(uneven)), ST_Area(RS_Envelope(uneven))
FROM g
----
[1, 11, 21, NULL] | 0 | POINT(11.5 49) | 4326 | 52

# Half of the first row and of the second, in the first column. GeographicLib gives the area of 10 to 14° E, 47 to 60° N.
query tolerance=1e-5
SELECT RS_CoverageStats(uneven, ST_MakeEnvelope(10, 49, 11, 55, 4326))['count'], RS_SummaryStats(RS_PixelArea(uneven), 'sum') FROM g
----
1 | 383186752340.0

query
SELECT RS_Values(RS_SetSRID(uneven, 4326), ST_GeomFromText('MULTIPOINT(11.2 50.1, 11.2 49.9)')),
       RS_Value(RS_Transform(uneven, 'EPSG:4326', 'NearestNeighbor', 0.5), ST_Point(11.2, 49.2, 4326))
FROM g
----
[1, 11] | 11

# Across the antimeridian. The zone holds the centres at 179.5, 180 and 180.5, of which two rows have two.
query
SELECT RS_Values(sheared, ST_GeomFromText('MULTIPOINT(178.5 1, 180 0, -177.6 -1, 178.2 -1)', 4326)),
       RS_ZonalStats(sheared, ST_GeomFromText('POLYGON((179.3 -9, -179.3 -9, -179.3 9, 179.3 9, 179.3 -9))', 4326), 'sum'),
       RS_Intersects(sheared, ST_Point(-178, -1, 4326)), RS_Intersects(sheared, ST_Point(-177.5, 1, 4326)),
       RS_ZonalStats(sheared, ST_MakeEnvelope(-180, -90, 180, 90, 4326), 'count')
FROM g
----
[0, 11, 23, NULL] | 55 | true | false | 12

query
SELECT step, RS_Value(raster, ST_Point(12, 0, 4326)) FROM read_cube('{testdata}/weather/grids.nc', 'nest')
----
0 | 11
1 | 110

error
SELECT RS_Value(RS_FromPath('{testdata}/weather/grids.nc', 'variable=nest'), ST_Point(12, 0, 4326), 1)
----
moves

error
SELECT * FROM read_cube('{testdata}/weather/grids.nc', 'listed')
----
'listed'
unstructured

# Control points survive a GeoTIFF, and any mesh Parquet and a cube.
statement
COPY (SELECT sheared FROM g) TO '{tmp}/sheared.parquet'

statement
COPY (SELECT sheared FROM g) TO '{tmp}/sheared.nc'

query
SELECT RS_Values(control, p), RS_Values(RS_FromPath(RS_Write(control, '{tmp}/control.tif')), p),
       (SELECT RS_Value(sheared, ST_Point(180, 0, 4326)) FROM '{tmp}/sheared.parquet'),
       (SELECT RS_Value(raster, ST_Point(180, 0, 4326)) FROM read_cube('{tmp}/sheared.nc', 'sheared'))
FROM g, (SELECT ST_GeomFromText('MULTIPOINT(11.1 52.9, 11.1 50.1, 10.1 50.1)', 4326) AS p)
----
[1, 20, NULL] | [1, 20, NULL] | 11 | 11

query java
SELECT RS_Value(RS_FromPath('{testdata}/weather/control.tif', 'format=gdal'), ST_Point(11.1, 50.1, 4326))
----
20

error
SELECT RS_Write(uneven, '{tmp}/uneven.tif') FROM g
----
not affine
RS_Transform

# Even centres do not make a grid even: the middle row reaches only from 51.25 to 51.75.
query
SELECT RS_Value(raster, ST_Point(10.5, y, 4326))
FROM read_cube('{testdata}/weather/grids.nc', 'turns'), (VALUES (53.2), (51.8), (51.7), (51.2)) v(y) ORDER BY y DESC
----
0
0
10
20
