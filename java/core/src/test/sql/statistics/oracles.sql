# testdata/statistics/make.py computes every expected value with GDAL, NumPy and exactextract.

statement
CREATE TABLE scene AS SELECT RS_FromPath('{testdata}/statistics/scene.tif') AS r

statement
CREATE TABLE zones AS SELECT *, ST_GeomFromText(wkt, 32633) AS zone FROM '{testdata}/statistics/zones.csv'

statement
CREATE VIEW both_ways AS SELECT * FROM zones, (SELECT r FROM scene UNION ALL SELECT RS_EnsureLoaded(r) FROM scene)

query
SELECT count(*) FROM (SELECT *, RS_ZonalStatsAll(r, zone) AS s FROM both_ways)
WHERE s['count'] = pixels AND s['sum'] = total AND s['median'] = middle AND s['mode'] = commonest
  AND abs(s['stddev'] - deviation) < 1e-9
----
34

query
SELECT count(*) FROM both_ways
WHERE RS_ZonalStats(r, zone, 'count') = pixels AND abs(RS_ZonalStats(r, zone, 'AVG') - total::double / pixels) < 1e-9
  AND abs(RS_ZonalStats(r, zone, 'variance') - deviation * deviation) < 1e-9
  AND RS_ZonalStats(r, zone, 1, 'count', true) = touched_pixels AND RS_ZonalStats(r, zone, 1, 'sum', true) = touched_total
----
34

query
SELECT count(*) FROM zones, scene WHERE RS_ZonalStats(r, ST_Transform(zone, 4326), 'sum') = total
----
17

query
SELECT count(*) FROM both_ways
WHERE abs(RS_Quantiles(r, [0.1], zone)[1] - decile) < 1e-9 AND RS_Histogram(r, [-20, 0, 10], zone)[1] = negative
  AND cardinality(RS_ValueCounts(r, zone)) = different
----
34

# exactextract keeps its fractions in single precision.
query
SELECT count(*) FROM (SELECT *, RS_CoverageStats(r, zone) AS s FROM both_ways)
WHERE abs(s['count'] - covered_count) < 1e-4 AND abs(s['mean'] - covered_mean) < 1e-4 AND abs(s['stddev'] - covered_stdev) < 1e-4
----
24

query
SELECT count(*) FROM zones, scene
WHERE RS_SummaryStats(RS_AsRaster(zone, r, 'uint8', true, 1, 0, false), 'sum') = RS_ZonalStats(r, zone, 1, 'count', true, false)
----
17

query
SELECT RS_Count(r), RS_Count(r, 1, false), RS_SummaryStatsAll(r) FROM scene
----
1905 | 2000 | {count: 1905, sum: 36226, mean: 19.016272965879, stddev: 22.80639151029301, min: -20, max: 59}

query
SELECT count(*), sum(ST_Area(p['geom'])), sum(ST_Area(p['geom']) * p['value']) / 100
FROM (SELECT unnest(RS_Polygonize(r, 1)) AS p FROM scene)
----
1870 | 190500 | 36226

query
SELECT count(*), sum(p['value']), count(*) FILTER (WHERE RS_Value(r, p['geom']) = p['value'])
FROM (SELECT r, unnest(RS_PixelAsCentroids(r, 1)) AS p FROM scene)
----
1905 | 36226 | 1905

# The corner between four blocks, whose pixels hold 16, -15, 22 and 41.
query
SELECT RS_Value(r, p), RS_Value(r, p, 1, 'bilinear'), RS_Value(r, 17, 16, 1) FROM scene, (SELECT ST_Point(500160, 4999840) AS p)
----
41 | 16 | -15
