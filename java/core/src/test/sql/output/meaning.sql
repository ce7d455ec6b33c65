# A written file means what its raster meant. The rasters are those of testdata/output/make.py.
statement
CREATE TABLE readers AS SELECT * FROM (VALUES ('format=tiff'), ('format=gdal')) t(reader)

statement
CREATE TABLE sources AS SELECT name, RS_FromPath('{testdata}/output/' || name || '.tif', 'unscale=false') AS r
FROM (VALUES ('nodata'), ('alpha'), ('packed'), ('hidden'), ('speck')) t(name)

# Stored numbers keep their scale: the pixel at column 2 and row 1, from 0, holds 108.
statement
CREATE TABLE packed AS SELECT RS_Write(r, '{tmp}/' || name || '.tif') AS file FROM (
  SELECT 'plain' AS name, r FROM sources WHERE name = 'packed'
  UNION ALL SELECT 'loaded', RS_EnsureLoaded(r) FROM sources WHERE name = 'packed'
  UNION ALL SELECT 'clipped', RS_Clip(r, 0, ST_GeomFromText('POLYGON ((0 21, 20 21, 0 1, 0 21))')) FROM sources WHERE name = 'packed')

query java
SELECT DISTINCT RS_Value(RS_FromPath(file, reader || ';unscale=false'), 3, 2, 1), RS_Value(RS_FromPath(file, reader || ';unscale=true'), 3, 2, 1),
  RS_Value(RS_FromPath(file, reader || ';unscale=true'), 3, 2, 2)
FROM packed, readers
----
108 | 44 | 0.00216

# Whole numbers are not averaged, in an integer type or a float. Fractions and scaled numbers are: 16, 20, 116 and 120.
query
SELECT name, RS_Value(RS_FromPath(RS_Write(r, '{tmp}/overview-' || name || '.tif', 'blocksize=16'), 'overview=1;unscale=false'), 3, 1, 1) FROM (
  SELECT name, r FROM sources WHERE name IN ('nodata', 'packed')
  UNION ALL SELECT 'whole', RS_Calc('b1 * 1.0', r) FROM sources WHERE name = 'nodata'
  UNION ALL SELECT 'fractions', RS_Calc('b1 + 0.5', r) FROM sources WHERE name = 'nodata') ORDER BY name
----
fractions | 68.5
nodata | 16
packed | 68
whole | 16

# One valid pixel stays one at each level: among pixels that a mask or the nodata hides, and under the faintest alpha.
query
SELECT DISTINCT name, RS_Count(RS_FromPath(file, 'overview=' || value), 1), RS_SummaryStats(RS_FromPath(file, 'overview=' || value), 'max', 1)
FROM (
  SELECT name, RS_Write(r, '{tmp}/' || name || how || '.tif', 'blocksize=16;resampling=' || how) AS file
  FROM sources, (VALUES ('average'), ('nearest')) t(how) WHERE name IN ('hidden', 'speck')), range(1, 3) ORDER BY name
----
hidden | 1 | 7
speck | 1 | 34

# JPEG would blur the one column that holds the nodata.
query java
SELECT DISTINCT RS_Count(RS_FromPath(file, reader), 1) FROM readers, (
  SELECT RS_Write(RS_SetBandNoDataValue(RS_Band(RS_FromPath('{testdata}/output/alpha.tif', 'mask=false'), [1]), 20), '{tmp}/lossy.tif', 'compression=jpeg;level=10') AS file)
----
714
