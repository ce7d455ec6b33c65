# Expected values follow from the arguments, by arithmetic.
statement
CREATE TABLE t AS SELECT RS_MakeEmptyRaster(2, 'int16', 4, 3, 100, 50, 3, -3, 4, 4, 32633) AS r

query
SELECT RS_Width(r), RS_Height(r), RS_NumBands(r), RS_BandPixelType(r, 2), RS_BandNoDataValue(r), RS_IsEmpty(r) FROM t
----
4 | 3 | 2 | SIGNED_16BITS | NULL | false

query
SELECT RS_UpperLeftX(r), RS_UpperLeftY(r), RS_ScaleX(r), RS_ScaleY(r), RS_SkewX(r), RS_SkewY(r), RS_SRID(r), RS_CRS(r) FROM t
----
100.0 | 50.0 | 3.0 | -3.0 | 4.0 | 4.0 | 32633 | EPSG:32633

query
SELECT g['magnitudeI'], g['magnitudeJ'], g['thetaI'], g['thetaIJ'] FROM (SELECT RS_GeoTransform(r) AS g FROM t)
----
5.0 | 5.0 | -0.9272952180016122 | -1.5707963267948966

query
SELECT replace(RS_GeoReference(r, 'esri'), chr(10), ' ') FROM t
----
3.0000000000 4.0000000000 4.0000000000 -3.0000000000 103.5000000000 50.5000000000

query
SELECT RS_UpperLeftX(s), RS_UpperLeftY(s) FROM (SELECT RS_SetGeoReference(r, RS_GeoReference(r, 'ESRI'), 'ESRI') AS s FROM t)
----
100.0 | 50.0

query
SELECT RS_MetaData(r)['srid'], RS_MetaData(r)['numSampleDimensions'], RS_MetaData(NULL) IS NULL FROM t
----
32633 | 2 | true

query
SELECT RS_BandPixelType(r, 3), RS_BandPixelType(r, NULL), RS_Width(NULL), RS_CRS(RS_SetSRID(r, 0)), RS_SRID(RS_SetCRS(r, '4326')) FROM t
----
NULL | SIGNED_16BITS | NULL | 0 | 4326

query
SELECT RS_ScaleX(r), RS_ScaleY(r), RS_UpperLeftY(r), RS_SRID(r)
FROM (SELECT RS_MakeEmptyRaster(0, 4, 2, ST_GeomFromText('LINESTRING(0 0, 8 10)', 3857)) AS r)
----
2.0 | -5.0 | 10.0 | 3857

error InvalidQueryException
SELECT RS_SetGeoReference(r, '1 0 0 -1 east 0') FROM t
----
east

error InvalidQueryException
SELECT RS_GeoReference(r, 'mapinfo') FROM t
----
mapinfo
ESRI

error InvalidQueryException
SELECT RS_MakeEmptyRaster(-7, 4, 4, 0, 0, 1)
----
-7

error MemoryLimitException
SELECT RS_MakeEmptyRaster(1, 100000, 100000, 0, 0, 1)
----
2 GiB

error InvalidQueryException
SELECT RS_Width('dem.tif')
----
RS_Width does not take (text)
