# A write is made once for each row that the query keeps, and only there. Counts are by arithmetic.

# The column is not used.

query
SELECT count(*) FROM (SELECT value, RS_Write(RS_Example(), '{tmp}/count/' || value || '.tif') FROM range(3))
----
3

query
SELECT count(*) FROM read_raster('{tmp}/count')
----
3

query
WITH w AS (SELECT value, RS_Write(RS_Example(), '{tmp}/other/' || value || '.tif') AS p FROM range(3)) SELECT sum(value) FROM w
----
3

query
SELECT count(*) FROM read_raster('{tmp}/other')
----
3

statement
CREATE VIEW writing AS SELECT value, RS_Write(RS_Example(), '{tmp}/view/' || value || '.tif') AS p FROM range(4)

error
SELECT * FROM read_raster('{tmp}/view/*.tif')
----
no 

query
SELECT count(*) FROM writing WHERE value > 0
----
3

query
SELECT count(*) FROM read_raster('{tmp}/view')
----
3

query
SELECT count(*) FROM (SELECT RS_Write(RS_Example(), '{tmp}/union/' || value || '.tif') FROM range(2) UNION ALL SELECT RS_Write(RS_Example(), '{tmp}/union/' || value || '.tif') FROM range(2, 5))
----
5

query
SELECT count(*) FROM read_raster('{tmp}/union')
----
5

query
SELECT count(*) FROM range(3) a LEFT JOIN (SELECT value, RS_Write(RS_Example(), '{tmp}/join/' || value || '.tif') FROM range(3)) b ON a.value = b.value
----
3

query
SELECT count(*) FROM read_raster('{tmp}/join')
----
3

query
SELECT count(*) FROM (SELECT value % 2, max(RS_Write(RS_Example(), '{tmp}/grouped/' || value || '.tif')) FROM range(3) GROUP BY 1)
----
2

query
SELECT count(*) FROM read_raster('{tmp}/grouped')
----
3

query
SELECT count(*) FROM (SELECT count(RS_Write(RS_Example(), '{tmp}/total/' || value || '.tif')) FROM range(3))
----
1

query
SELECT count(*) FROM read_raster('{tmp}/total')
----
3

query
SELECT count(*) FROM (SELECT max(RS_Write(RS_Example(), '{tmp}/window/' || value || '.tif')) OVER () FROM range(3))
----
3

query
SELECT count(*) FROM read_raster('{tmp}/window')
----
3

query
SELECT count(*) FROM range(2) WHERE EXISTS (SELECT RS_Write(RS_Example(), '{tmp}/exists/' || value || '.tif') FROM range(1))
----
2

query
SELECT count(*) FROM read_raster('{tmp}/exists')
----
1

query
SELECT count(*) FROM range(5) WHERE value IN (SELECT value FROM (SELECT value, RS_Write(RS_Example(), '{tmp}/in/' || value || '.tif') FROM range(2)))
----
2

query
SELECT count(*) FROM read_raster('{tmp}/in')
----
2

query
SELECT count(*) FROM (SELECT (SELECT RS_Write(RS_Example(), '{tmp}/scalar/' || value || '.tif') FROM range(1)) FROM range(3))
----
3

query
SELECT count(*) FROM read_raster('{tmp}/scalar')
----
1

query
SELECT count(*) FROM (VALUES (RS_Write(RS_Example(), '{tmp}/values/' || 1 || '.tif')), (NULL), (RS_Write(RS_Example(), '{tmp}/values/' || 2 || '.tif')))
----
3

query
SELECT count(*) FROM read_raster('{tmp}/values')
----
2

statement
CREATE TABLE counted AS SELECT count(*) FROM (SELECT RS_Write(RS_Example(), '{tmp}/table/' || value || '.tif') FROM range(2))

query
SELECT count(*) FROM read_raster('{tmp}/table')
----
2

query
SELECT count(DISTINCT a.value) FROM range(2) a LEFT JOIN (SELECT value, RS_Write(RS_Example(), '{tmp}/unused-side/' || value || '.tif') FROM range(2)) b ON a.value = b.value
----
2

query
SELECT count(*) FROM read_raster('{tmp}/unused-side')
----
2

query
SELECT count(*) FROM (SELECT DISTINCT ON (value) value, RS_Write(RS_Example(), '{tmp}/distinct-on/' || value || '.tif') FROM range(2))
----
2

query
SELECT count(*) FROM read_raster('{tmp}/distinct-on')
----
2

query
SELECT RS_Write(RS_Example(), '{tmp}/or-true/' || value || '.tif') IS NULL OR true FROM range(1)
----
true

query
SELECT count(*) FROM read_raster('{tmp}/or-true')
----
1

query
SELECT RS_Write(RS_Example(), '{tmp}/null/' || value || '.tif') || NULL FROM range(1)
----
NULL

query
SELECT count(*) FROM read_raster('{tmp}/null')
----
1

statement
PREPARE counting(int) AS SELECT count(*) FROM (SELECT RS_Write(RS_Example(), '{tmp}/prepared/' || $1 || '.tif'))

query
EXECUTE counting(4)
----
1

query
SELECT count(*) FROM read_raster('{tmp}/prepared')
----
1

query unordered
SELECT count(*) FROM (SELECT RS_Write(RS_Example(), '{tmp}/alike/' || value || '.tif') FROM range(2)) t
UNION ALL SELECT count(*) FROM (SELECT RS_Write(RS_Example(), '{tmp}/alike/' || value || '.tif') FROM range(2, 5)) t
----
2
3

statement
CREATE TABLE jobs AS SELECT value, '' AS p FROM range(3)

contains
EXPLAIN DELETE FROM jobs
----
Delete

query
UPDATE jobs SET p = RS_Write(RS_Example(), '{tmp}/updated/' || value || '.tif') WHERE value > 0
----
2

query
DELETE FROM jobs WHERE RS_Width(RS_FromPath(nullif(p, ''))) = 64
----
2

query
SELECT count(*) FROM read_raster('{tmp}/updated')
----
2

# A limit chooses the rows before they are written.

query
SELECT count(*) FROM (SELECT RS_Write(RS_Example(), '{tmp}/limit/' || value || '.tif') FROM range(9) LIMIT 2 OFFSET 3)
----
2

query
SELECT count(*) FROM read_raster('{tmp}/limit')
----
2

query
SELECT RS_Write(RS_Example(), '{tmp}/top/' || value || '.tif') FROM range(9) ORDER BY value DESC LIMIT 2
----
{tmp}/top/8.tif
{tmp}/top/7.tif

query
SELECT count(*) FROM read_raster('{tmp}/top')
----
2

query
SELECT count(*) FROM (SELECT RS_Write(RS_Example(), '{tmp}/counted-top/' || value || '.tif') FROM range(9) ORDER BY value DESC LIMIT 2)
----
2

query
SELECT count(*) FROM read_raster('{tmp}/counted-top')
----
2

# A second write to one location would fail.

query
SELECT count(coalesce(RS_Write(RS_Example(), '{tmp}/coalesce/' || value || '.tif'), 'none')) FROM range(3)
----
3

query
SELECT count(*) FROM read_raster('{tmp}/coalesce')
----
3

query
SELECT count(*) FROM range(3) WHERE length(RS_Write(RS_Example(), '{tmp}/between/' || value || '.tif')) BETWEEN 1 AND 9999
----
3

query
SELECT count(*) FROM read_raster('{tmp}/between')
----
3

query
WITH w AS (SELECT value, RS_Write(RS_Example(), '{tmp}/twice/' || value || '.tif') AS p FROM range(3))
SELECT (SELECT count(*) FROM w), (SELECT max(p) FROM w WHERE value < 2)
----
3 | {tmp}/twice/1.tif

query
SELECT count(*) FROM read_raster('{tmp}/twice')
----
3

query
WITH w AS (SELECT value, RS_Write(RS_Example(), '{tmp}/self/' || value || '.tif') AS p FROM range(3))
SELECT count(*) FROM w a JOIN w b ON a.value < b.value
----
3

query
SELECT count(*) FROM read_raster('{tmp}/self')
----
3

query
SELECT count(coalesce(RS_Write(RS_Example(), '{tmp}/random/' || uuid() || '.tif'), RS_Write(RS_Example(), '{tmp}/random/' || uuid() || '.tif'))), count(RS_Write(RS_Example(), '{tmp}/random/' || uuid() || '.tif') || '') FROM range(3)
----
3 | 3

query
SELECT count(*) FROM read_raster('{tmp}/random')
----
6

# Branches that are not taken.

query
SELECT max(RS_Write(RS_Example(), '{tmp}/never/' || value || '.tif')) FILTER (WHERE value < 0) OVER (), false AND RS_Write(RS_Example(), '{tmp}/never/' || value || '.tif') IS NULL FROM range(1)
----
NULL | false

query
SELECT count(CASE WHEN random() < 0 THEN RS_Write(RS_Example(), '{tmp}/never/' || value || '.tif') END) FROM range(3)
----
0

error
SELECT * FROM read_raster('{tmp}/never/*.tif')
----
no 

query
SELECT bool_and(random() < 2 OR RS_Write(RS_Example(), '{tmp}/never/' || value || '.tif') IS NULL), bool_or(random() < 0 AND RS_Write(RS_Example(), '{tmp}/never/' || value || '.tif') IS NULL) FROM range(3)
----
true | false

error
SELECT * FROM read_raster('{tmp}/never/*.tif')
----
no 

query
SELECT count(coalesce(uuid(), RS_Write(RS_Example(), '{tmp}/never/' || value || '.tif'))) FROM range(3)
----
3

error
SELECT * FROM read_raster('{tmp}/never/*.tif')
----
no 

query
SELECT count(RS_Write(RS_Example(), '{tmp}/never/' || value || '.tif')) FILTER (WHERE random() < 0) FROM range(3)
----
0

error
SELECT * FROM read_raster('{tmp}/never/*.tif')
----
no 

query
SELECT count(CASE WHEN value < 0 THEN (SELECT RS_Write(RS_Example(), '{tmp}/never/' || value || '.tif') FROM range(1)) END) FROM range(3)
----
0

error
SELECT * FROM read_raster('{tmp}/never/*.tif')
----
no 

query
SELECT count(CASE WHEN x < 0 THEN RS_Write(RS_Example(), '{tmp}/never/' || value || '.tif') END) FROM (SELECT value, random() AS x FROM range(3))
----
0

error
SELECT * FROM read_raster('{tmp}/never/*.tif')
----
no 

query
SELECT count(*) FROM range(3) JOIN (SELECT value AS v FROM range(3)) ON v + value >= 0 OR RS_Write(RS_Example(), '{tmp}/never/' || value || '.tif') IS NULL
----
9

error
SELECT * FROM read_raster('{tmp}/never/*.tif')
----
no 

query
SELECT * FROM (VALUES (CASE WHEN random() < 0 THEN RS_Write(RS_Example(), '{tmp}/never/' || 1 || '.tif') END))
----
NULL

statement
EXPLAIN SELECT * FROM (VALUES (RS_Write(RS_Example(), '{tmp}/never/' || 1 || '.tif')))

error
SELECT * FROM read_raster('{tmp}/never/*.tif')
----
no 

query
SELECT CASE WHEN random() < 2 THEN 1 ELSE RS_Width(RS_FromPath('missing.tif')) END FROM range(1)
----
1

# A condition that answered anew for its guard would leave rows without a file, or files without a row.

statement
CREATE TABLE chosen AS SELECT CASE WHEN random() < 0.5 THEN RS_Write(RS_Example(), '{tmp}/chosen/' || value || '.tif') END AS p FROM range(60)

query
SELECT count(*) FROM (SELECT p FROM chosen WHERE p IS NOT NULL) FULL JOIN read_raster('{tmp}/chosen') ON p = path
WHERE p IS NULL OR path IS NULL
----
0

query
SELECT count(*) FROM range(60) WHERE CASE WHEN random() < 0.5 THEN RS_Write(RS_Example(), '{tmp}/either/' || value || '.tif') <> '' ELSE RS_Write(RS_Example(), '{tmp}/either/' || value || '.tif') <> 'x' END
----
60

query
SELECT count(*) FROM read_raster('{tmp}/either')
----
60

error
SELECT (SELECT max(RS_Write(RS_Example(), '{tmp}/never/' || b.value || '.tif')) FROM range(3) b WHERE b.value = a.value) FROM range(1) a
----
correlated subquery
