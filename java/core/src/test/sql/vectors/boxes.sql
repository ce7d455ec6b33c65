query
SELECT value % 2 AS odd, ST_Extent(ST_Point(value, -value, 32633)) FROM range(20000) GROUP BY 1 ORDER BY 1
----
0 | POLYGON ((0 -19998, 19998 -19998, 19998 0, 0 0, 0 -19998))
1 | POLYGON ((1 -19999, 19999 -19999, 19999 -1, 1 -1, 1 -19999))

query
SELECT ST_SRID(ST_Extent(ST_Point(value, 0, 32633))), ST_Extent(ST_GeomFromText('POINT EMPTY')) FROM range(3)
----
32633 | NULL

error
SELECT ST_Extent(ST_Point(1, 2, srid)) FROM (VALUES (4326), (3857)) t(srid)
----
different CRSs

query
SELECT ST_XMax(b), ST_YMin(b), ST_ZMin(b), ST_ZMax(b), ST_ZMax(Box3D(ST_Point(1, 2)))
FROM (SELECT ST_3DMakeBox(ST_PointZ(4, 1, 9), ST_PointZ(2, 3, 5)) AS b)
----
4.0 | 1.0 | 5.0 | 9.0 | 0.0
