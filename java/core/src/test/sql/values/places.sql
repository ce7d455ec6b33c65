only java

# Each file stores 10 y + x, and its first cell lies at 10.5 east and 52.5 north; see testdata/values/make.py.
# Coordinates that no attribute names, a transform that xarray left stale, and one that gives centres.
query
SELECT RS_Value(RS_FromPath('{testdata}/values/' || file), ST_Point(13.1, 52.9, 4326))
FROM (VALUES ('unlisted.nc'), ('stale.zarr'), ('nodes.zarr')) AS f(file)
----
3
3
3

query
SELECT RS_UpperLeftX(raster), RS_UpperLeftY(raster), RS_ScaleX(raster), RS_ScaleY(raster)
FROM read_cube('{testdata}/values/cell.nc', 'v')
----
10 | 52.5 | 0.25 | -0.5

# A grid mapping that no attribute names, with a shift of datum, on coordinates in 100 km. The place is pyproj's.
query absolute=1e-7
SELECT ST_X(p), ST_Y(p)
FROM (SELECT ST_Transform(RS_PixelAsCentroid(raster, 1, 1), 4326) AS p FROM read_cube('{testdata}/values/unlinked.nc', 'v'))
----
15.004757471549375 | 36.16559449027209

# The columns lie at 0, 90, 180 and 270 east, and the first row at 60 north.
query
SELECT RS_Value(r, ST_Point(0, 60, 4326)), RS_Value(r, ST_Point(-90, 60, 4326)), RS_Value(r, ST_Point(90, -60, 4326))
FROM (SELECT raster AS r FROM read_cube('{testdata}/values/globe.grib2', '')
      UNION ALL SELECT RS_FromPath('{testdata}/values/globe.grib2'))
----
0 | 3 | 21
0 | 3 | 21

error
SELECT RS_ZonalStats(RS_FromPath('{testdata}/values/points.tif', 'format=gdal'), ST_MakeEnvelope(0, -3, 4, 0, 4326), 'sum')
----
points.tif
ground control points

error
SELECT RS_Value(RS_FromPath('{testdata}/values/points.tif'), ST_Point(1.5, -1.5, 4326))
----
points.tif
one line

error
SELECT RS_Intersects(RS_FromPath('{testdata}/values/polynomials.tif'), ST_Point(1.5, -1.5, 4326))
----
polynomials.tif
RPC

error
SELECT RS_Value(RS_FromPath('{testdata}/values/site.tif'), ST_Point(11.5, 51.5, 4326))
----
Pit 4

# All that needs no place works on such a grid, and so does a geometry without a CRS.
query
SELECT RS_SRID(a), RS_Value(a, ST_Point(1.5, -1.5)), RS_SummaryStats(RS_Calc('b1 + b2', a, b), 'sum'),
       RS_SummaryStats(RS_FromGDALRaster(RS_AsGeoTiff(a)), 'sum'), RS_SRID(RS_FromGDALRaster(RS_AsGeoTiff(a))),
       RS_Value(RS_SetSRID(a, 4326), ST_Point(1.5, -1.5, 4326))
FROM (SELECT RS_FromPath('{testdata}/values/points.tif') AS a, RS_FromPath('{testdata}/values/polynomials.tif') AS b)
----
0 | 11 | 276 | 138 | 0 | 11

error
SELECT RS_Value(RS_FromGDALRaster(RS_AsGeoTiff(RS_FromPath('{testdata}/values/points.tif'))), ST_Point(1.5, -1.5, 4326))
----
points.tif
