# A dropped table's rows are freed at once, so what still refers to them fails, and never passes for empty.

statement
CREATE TABLE t AS SELECT * FROM range(3)

statement
CREATE VIEW v AS SELECT * FROM t

statement
CREATE TABLE copy_of_t AS SELECT * FROM t

error
DROP VIEW t
----
t

query
SELECT count(*) FROM v
----
3

statement
DROP TABLE t

error InvalidQueryException
SELECT (SELECT count(*) FROM v)
----
't' was dropped

query
SELECT sum(value) FROM copy_of_t
----
3

statement
CREATE SCHEMA s

statement
CREATE TABLE s.t AS SELECT 1 AS one

statement
CREATE VIEW w AS SELECT * FROM s.t

statement
DROP SCHEMA s CASCADE

error InvalidQueryException
SELECT * FROM w
----
's.t' was dropped
