# CSV that we write holds no formula, and is read back whole.
statement
CREATE TABLE t AS SELECT * FROM (VALUES
  (-1, '=1+1', 'x'), (2, '-5', 'x'), (3, '''=a', 'x'), (4, ' @a ', '-y'), (5, '''s', '-y'), (6, 'a=b', ' y'), (7, '+1,2', 'x')) t(n, "=text", k)

statement
COPY (SELECT * FROM t ORDER BY n) TO '{tmp}/a.csv'

query
SELECT n, rtrim("'=text") FROM read_csv('{tmp}/a.csv', 'formulas=true') ORDER BY n
----
-1 | '=1+1
2 | '-5
3 | ''=a
4 | ' @a
5 | 's
6 | a=b
7 | '+1,2

statement
COPY t TO '{tmp}/parts' STORED AS CSV PARTITIONED BY (k)

statement
CREATE EXTERNAL TABLE stated (n BIGINT, "=text" TEXT, k TEXT) STORED AS CSV LOCATION '{tmp}/growing/'

statement
INSERT INTO stated SELECT * FROM t

# Each of our readers gives the text back.
query
SELECT (SELECT count(*) FROM '{tmp}/a.csv' JOIN t USING (n, "=text", k)) AS a, (SELECT count(*) FROM '{tmp}/parts' JOIN t USING (n, "=text", k)) AS b,
  (SELECT count(*) FROM stated JOIN t USING (n, "=text", k)) AS c, (SELECT count(*) FROM stated WHERE "=text" = '=1+1') AS d,
  (SELECT count(*) FROM read_csv('{tmp}/growing', 'formulas=true') WHERE "'=text" = '''=1+1') AS e
----
7 | 7 | 7 | 1 | 1

statement
COPY t TO '{tmp}/raw.csv' OPTIONS (formulas true)

query
SELECT "=text" FROM read_csv('{tmp}/raw.csv', 'formulas=true') WHERE n IN (-1, 3) ORDER BY n
----
=1+1
'=a

# Text that looks like a number stays text, and order is that of the text without its apostrophe.
statement
COPY (SELECT unnest(['-5', '!', '+7', '0']) AS code ORDER BY code) TO '{tmp}/codes.csv'

query
SELECT code || '' FROM '{tmp}/codes.csv'
----
!
+7
-5
0

# Rows that could pass for an empty row, a remark or the header.
statement
COPY (SELECT * FROM (VALUES (NULL, NULL), ('# 12 Main St', NULL), ('a', 'b'), (NULL, NULL)) t(a, b)) TO '{tmp}/odd.csv'

statement
COPY (SELECT nullif(value, 1) AS mean FROM range(3)) TO '{tmp}/one.csv'

statement
COPY (SELECT unnest(['x;y', '1;2', '3;4']) AS "crop list") TO '{tmp}/lists.csv'

statement
COPY (SELECT 5 AS "1", 6 AS "2.5") TO '{tmp}/numbered.csv'

statement
COPY (SELECT n FROM t WHERE n > 99) TO '{tmp}/none.csv'

query
SELECT (SELECT count(*) FROM '{tmp}/odd.csv') AS f, (SELECT count(a) FROM '{tmp}/odd.csv') AS g, (SELECT count(*) FROM '{tmp}/one.csv') AS h,
  (SELECT count("crop list") FROM '{tmp}/lists.csv') AS i, (SELECT "2.5" FROM '{tmp}/numbered.csv') AS j, (SELECT count(n) FROM '{tmp}/none.csv') AS k
----
4 | 2 | 3 | 3 | 6 | 0
