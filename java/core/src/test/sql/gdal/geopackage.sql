only java

query
COPY (SELECT name, fid, flag, share, day, seen, bytes, ST_Point(x, 4000000, 32633) AS geometry
      FROM (VALUES ('none', 7, NULL, NULL, NULL, NULL, NULL, NULL),
                   ('Köln''s "a"; --', 7, true, 0.25, DATE '1969-07-20', TIMESTAMP '2024-02-29 23:59:59.9999', X'00FF', 500000))
           AS t(name, fid, flag, share, day, seen, bytes, x))
TO '{tmp}/new folder/my towns.gpkg'
----
2

query
SELECT name, fid, flag, share, day, to_char(seen, '%F %T%.3f'), bytes, ST_X(geometry), ST_SRID(geometry)
FROM read_vector('{tmp}/new folder/my towns.gpkg', 'layer=my towns')
----
none | 7 | NULL | NULL | NULL | NULL | NULL | NULL | NULL
Köln's "a"; -- | 7 | true | 0.25 | 1969-07-20 | 2024-02-29 23:59:59.999 | 00ff | 500000 | 32633

# More rows than one batch holds, in degrees: x stays east.
statement
COPY (SELECT value AS n, ST_Point(value / 1000.0, -45, 4326) AS geometry FROM range(10000)) TO '{tmp}/many.gpkg'

query
SELECT count(*), sum(n), max(ST_X(geometry)), max(ST_Y(geometry)), min(ST_SRID(geometry)) FROM read_vector('{tmp}/many.gpkg')
----
10000 | 49995000 | 9.999 | -45 | 4326

error InvalidQueryException
COPY (SELECT ST_Point(1, 2, 4326) AS geometry UNION ALL SELECT ST_Point(1, 2, 3857)) TO '{tmp}/many.gpkg'
----
many.gpkg
one CRS

error InvalidQueryException
COPY (SELECT [1, 2] AS pair, ST_Point(1, 2) AS geometry) TO '{tmp}/many.gpkg'
----
'pair'

# Neither failure has touched the file.
query
SELECT count(*) FROM read_vector('{tmp}/many.gpkg')
----
10000

statement
COPY (SELECT value AS n, ST_Point(1, 2) AS geometry FROM range(0)) TO '{tmp}/many.gpkg'

query
SELECT count(n) FROM read_vector('{tmp}/many.gpkg')
----
0

# The days around 1970, which GDAL's own Arrow stream confuses.
statement
COPY (SELECT DATE '1970-01-01' + value::int AS day, ST_Point(1, 2) AS geometry FROM range(-2, 2)) TO '{tmp}/days.gpkg'

query
SELECT day FROM read_vector('{tmp}/days.gpkg')
----
1969-12-30
1969-12-31
1970-01-01
1970-01-02

# Without a CRS, none is made up.
statement
COPY (SELECT ST_Point(1, 2) AS geometry) TO '{tmp}/plain.gpkg'

query
SELECT ST_SRID(geometry), ST_CRS(geometry) FROM read_vector('{tmp}/plain.gpkg')
----
0 | 0
