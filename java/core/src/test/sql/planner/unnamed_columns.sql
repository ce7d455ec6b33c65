# Columns need no alias. Expected values are by arithmetic.

statement
CREATE TABLE t AS VALUES (10.5, TIMESTAMP '2020-01-02 03:00:00'), (9.5, TIMESTAMP '2020-01-02 01:00:00')

statement
CREATE VIEW v AS SELECT column1 AS x, column2 AS time FROM t

query
SELECT x::text, time::date FROM v ORDER BY x, time
----
9.5 | 2020-01-02
10.5 | 2020-01-02

query
SELECT (SELECT count(*) FROM v), (SELECT count(*) FROM v WHERE x > 10), 1, 1, NULL, NULL
----
2 | 1 | 1 | 1 | NULL | NULL

query
SELECT x, X, v.x, x::int, CAST(x AS text) FROM v ORDER BY 4
----
9.5 | 9.5 | 9.5 | 9 | 9.5
10.5 | 10.5 | 10.5 | 10 | 10.5

query
SELECT *, x FROM v ORDER BY x LIMIT 1
----
9.5 | 2020-01-02T01:00 | 9.5

query
SELECT sum(x), sum(x::int), count(*), count(*) FROM v
----
20.0 | 19 | 2 | 2

query
SELECT sum(x) AS exact, sum(x::int) AS whole FROM v
----
20.0 | 19

query
SELECT time::date, time, max(x) FROM v GROUP BY time::date, time ORDER BY time
----
2020-01-02 | 2020-01-02T01:00 | 9.5
2020-01-02 | 2020-01-02T03:00 | 10.5

query
SELECT time::date, count(*) FROM v GROUP BY time ORDER BY time DESC
----
2020-01-02 | 1
2020-01-02 | 1

query
SELECT x::int, sum(x) OVER (ORDER BY x), sum(x::int) OVER (ORDER BY x) FROM v ORDER BY x
----
9 | 9.5 | 9
10 | 20.0 | 19

statement
CREATE TABLE named AS SELECT x, x, x::int, x + 1 AS x_1 FROM v

query
SELECT column_name FROM information_schema.columns WHERE table_name = 'named' ORDER BY ordinal_position
----
x
x_2
x::INT
x_1

error InvalidQueryException
SELECT x FROM v a, v b
----
ambiguous
