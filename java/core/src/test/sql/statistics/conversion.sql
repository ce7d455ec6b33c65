statement
CREATE TABLE grid AS SELECT RS_MakeEmptyRaster(1, 'uint8', 3, 3, 0, 3, 1, -1, 0, 0, 3857) AS r

query
SELECT RS_BandAsArray(own, 1), RS_UpperLeftX(own), RS_UpperLeftY(own), RS_SRID(own), RS_BandAsArray(whole, 1), RS_BandNoDataValue(whole)
FROM (SELECT RS_AsRaster(g, r, 'uint8', NULL, 300) AS own, RS_AsRaster(g, r, 'int16', true, -2.6, 9, false) AS whole
  FROM grid, (SELECT ST_GeomFromText('POLYGON((-0.8 0.2, 1.2 0.2, 1.2 0.8, -0.8 0.8, -0.8 0.2))') AS g))
----
[255, 255, 0] | -1 | 1 | 3857 | [9, 9, 9, 9, 9, 9, -3, -3, 9] | 9

error InvalidQueryException
SELECT RS_AsRaster(ST_Point(1, 1), r, 'uint8') FROM grid
----
no width or no height

error InvalidQueryException
SELECT RS_AsRaster(ST_Point(0.5, 0.5), r, 'uint8', false, 1, -1) FROM grid
----
-1 does not fit

error MemoryLimitException
SELECT RS_AsRaster(ST_Buffer(ST_Point(0, 0), 1e6), r, 'uint8') FROM grid
----
2 GiB

# The centre and a corner are nodata, and touch: the rest is one polygon whose hole touches its shell.
query
SELECT p['value'], p['geom'], ST_SRID(p['geom']) FROM (
  SELECT unnest(RS_Polygonize(RS_SetBandNoDataValue(RS_SetValue(RS_SetValue(r, 2, 2, 7), 3, 3, 7), 7), 1)) AS p FROM grid)
----
0 | POLYGON ((0 3, 3 3, 3 1, 2 1, 2 0, 0 0, 0 3), (2 2, 1 2, 1 1, 2 1, 2 2)) | 3857
