statement
CREATE TABLE t AS SELECT RS_FromPath('{testdata}/derived/earth/heat.tif') AS heat,
  ST_GeomFromText('POLYGON ((400020 5499990, 400480 5499900, 400150 5499620, 400020 5499990))') AS zone

# Shapely: each pixel of people counts by its own share in the zone, with the heat under its centre.
query
SELECT name, s['count'], s['mean'] FROM (
  SELECT name, RS_CoverageStats(r, zone, 1, RS_FromPath('{testdata}/derived/earth/people-' || name || '.tif')) AS s
  FROM (SELECT heat AS r, zone FROM t UNION ALL SELECT RS_EnsureLoaded(heat), zone FROM t), (VALUES ('nested'), ('offset')) v(name))
ORDER BY name
----
nested | 822.8468877060129 | 14.466107843625391
nested | 822.8468877060129 | 14.466107843625391
offset | 901.5582978229254 | 15.092621397908692
offset | 901.5582978229254 | 15.092621397908692

# Weights in another CRS: a zone without one stays in that of the values. The triangle has 79,250 square metres on the
# map, whose scale there is 0.99972.
query tolerance=1e-4
SELECT RS_CoverageStats(heat, zone, 1, RS_PixelArea(RS_Transform(heat, 4326, 'Nearest', 0.00002)))['count'] FROM t
----
79294.0
