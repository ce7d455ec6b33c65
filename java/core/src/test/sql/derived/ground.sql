# Each hill falls by 1 in 2 along pyproj's geodesics, so its slope is 26.565 degrees all over: in any projection, unit of
# length, angle or height, direction of the rows, and planet.
query absolute=0.01
SELECT name, RS_Count(s), RS_SummaryStats(s, 'min'), RS_SummaryStats(s, 'max')
FROM (SELECT name, RS_Slope(RS_FromPath('{testdata}/derived/earth/hill-' || name || '.tif')) AS s
  FROM (VALUES ('feet_over_metres'), ('grads'), ('limb'), ('mars'), ('mercator'), ('metres_over_feet'), ('polar'), ('sinusoidal'),
    ('south_up'), ('state_plane')) v(name))
ORDER BY name
----
feet_over_metres | 120 | 26.565 | 26.565
grads | 120 | 26.565 | 26.565
limb | 120 | 26.565 | 26.565
mars | 120 | 26.565 | 26.565
mercator | 120 | 26.565 | 26.565
metres_over_feet | 120 | 26.565 | 26.565
polar | 120 | 26.565 | 26.565
sinusoidal | 120 | 26.565 | 26.565
south_up | 120 | 26.565 | 26.565
state_plane | 120 | 26.565 | 26.565

# The unit of heights comes along through loading and clipping, and a CRS can state it.
query absolute=0.01
SELECT RS_SummaryStats(RS_Slope(RS_EnsureLoaded(r)), 'mean'), RS_SummaryStats(RS_Slope(RS_Clip(r, 1, RS_Envelope(r))), 'mean'),
  RS_SummaryStats(RS_Slope(RS_SetCRS(RS_Calc('b1', r), 'EPSG:26916+6360')), 'mean')
FROM (SELECT RS_FromPath('{testdata}/derived/earth/hill-feet_over_metres.tif') AS r)
----
26.565 | 26.565 | 26.565

# EPSG:6933 at latitude 50 is 1.35 times too wide and as much too low. Ground that rises as much for each column as for
# each row is therefore steeper toward the east, by the square of that: (cos 30 / cos 50)^2 on a sphere.
query tolerance=0.005
SELECT tan(radians(RS_Value(RS_Aspect(RS_SetValue(RS_MakeEmptyRaster(1, 'D', 3, 3, 0, 5614050, 100, -100, 0, 0, 6933), 1, 3, 8)), 2, 2, 1)))
----
1.815

# On a map of equal areas, even a pixel of 750 km has its own.
query tolerance=1e-4
SELECT RS_SummaryStats(r, 'min'), RS_SummaryStats(r, 'max')
FROM (SELECT RS_PixelArea(RS_MakeEmptyRaster(1, 'B', 8, 8, 2000000, 7000000, 750000, -750000, 0, 0, srid)) AS r FROM (VALUES (6933), (8857)) v(srid))
----
5.625e11 | 5.625e11
5.625e11 | 5.625e11

# The origin of this rotated grid is at latitude 80, where the ellipsoid is flatter than on the equator. pyproj: the
# pixel there has 1247047.6 square metres and is 1116.826 metres wide, so Horn's 2 * 500 / 8 m a pixel rises at 0.1119243.
query tolerance=1e-5
SELECT RS_Value(RS_PixelArea(r), 2, 2, 1), tan(radians(RS_Value(RS_Slope(r), 2, 2, 1)))
FROM (SELECT RS_SetCRS(RS_SetValue(RS_MakeEmptyRaster(1, 'D', 3, 3, -0.015, 0.015, 0.01, -0.01, 0, 0, 0), 1, 2, 500),
  'GEOGCRS["rotated",BASEGEOGCRS["WGS 84",DATUM["World Geodetic System 1984",ELLIPSOID["WGS 84",6378137,298.257223563]]],
  DERIVINGCONVERSION["rotation",METHOD["PROJ ob_tran o_proj=longlat"],PARAMETER["o_lat_p",10,ANGLEUNIT["degree",0.0174532925199433]]],
  CS[ellipsoidal,2],AXIS["longitude",east],AXIS["latitude",north],ANGLEUNIT["degree",0.0174532925199433]]') AS r)
----
1247047.6 | 0.1119243
