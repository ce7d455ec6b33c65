# Times of any year, and Float32 numbers, as cubes give them. Expected dates are from Python's datetime.

statement
CREATE TABLE t AS SELECT column1::timestamp(6) AS time, column2::float AS depth
FROM (VALUES ('0001-03-15T06:00:00', 0.1), ('1850-07-01T00:00:00', 1.541375), ('2299-12-31T12:30:00', 1))

query
SELECT count(*) FILTER (WHERE time >= '2299-01-01'), count(*) FILTER (WHERE '0585-01-01' > time),
  count(*) FILTER (WHERE time BETWEEN '0001-01-01' AND '2000-01-01'), count(*) FILTER (WHERE time IN ('1850-07-01', '2500-01-01')),
  count(*) FILTER (WHERE time < DATE '2300-01-01'), count(*) FILTER (WHERE time > TIMESTAMP '2299-12-31 12:00:00'),
  count(*) FILTER (WHERE time < now()), count(*) FILTER (WHERE time = time::date),
  count(CASE time WHEN '2299-12-31T12:30:00' THEN 1 END)
FROM t
----
1 | 1 | 2 | 1 | 3 | 1 | 2 | 1 | 1

statement
CREATE VIEW late AS SELECT * FROM t WHERE time > '2262-06-01' AND depth <> 0.1

query
SELECT count(*) FROM late
----
1

query
SELECT date_trunc('year', time), date_trunc('quarter', time), date_trunc('week', time), datetrunc('hour', time) FROM t ORDER BY time
----
0001-01-01T00:00 | 0001-01-01T00:00 | 0001-03-12T00:00 | 0001-03-15T06:00
1850-01-01T00:00 | 1850-07-01T00:00 | 1850-07-01T00:00 | 1850-07-01T00:00
2299-01-01T00:00 | 2299-10-01T00:00 | 2299-12-25T00:00 | 2299-12-31T12:00

query
SELECT date_trunc('month', '2500-02-03'::timestamp(0)), date_trunc('month', NULL::timestamp(6))
----
2500-02-01T00:00 | NULL

query
SELECT date_bin(INTERVAL '6 hours', time), date_bin(INTERVAL '10 years', time), date_bin(INTERVAL '7 days', time, TIMESTAMP '2024-01-01') FROM t ORDER BY time
----
0001-03-15T06:00 | 0000-01-01T00:00 | 0001-03-12T00:00
1850-07-01T00:00 | 1850-01-01T00:00 | 1850-07-01T00:00
2299-12-31T12:00 | 2290-01-01T00:00 | 2299-12-25T00:00

error InvalidQueryException
SELECT date_bin(INTERVAL '7 months', time) FROM t
----
too far from the origin

# The times of a 360-day calendar are text.
query
SELECT date_trunc('month', time), date_part('year', time), extract(month FROM time)
FROM (VALUES ('0002-02-30T00:00:00'), ('2300-12-30T12:00:00')) days(time) ORDER BY time
----
0002-02-01T00:00 | 2 | 2
2300-12-01T00:00 | 2300 | 12

query
SELECT count(*) FILTER (WHERE depth = 1.541375), count(*) FILTER (WHERE depth <= 0.1), count(*) FILTER (WHERE 0.1 < depth),
  count(*) FILTER (WHERE depth IN (0.1, 1.541375, 0.123456789012)), count(*) FILTER (WHERE depth BETWEEN 0.1 AND 1.541375)
FROM t
----
1 | 1 | 2 | 2 | 3

# A number that no Float32 is shown as is not rounded, and nor is one beside a Float64.
query
SELECT count(*) FILTER (WHERE depth > 0.999999999), count(*) FILTER (WHERE depth::double = 0.1) FROM t
----
2 | 0
