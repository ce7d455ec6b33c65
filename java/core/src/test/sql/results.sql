# How values reach Java.

query
SELECT true, 1, 2.5, 'a', '', NULL, X'00ff', [1, NULL], named_struct('b', 1, 'a', [2]), MAP {'k': 1}
----
true | 1 | 2.5 | a | (empty) | NULL | 00ff | [1, NULL] | {b: 1, a: [2]} | {k: 1}

query
SELECT arrow_cast(255, 'UInt8'), arrow_cast(65535, 'UInt16'), arrow_cast(4294967295, 'UInt32'), 18446744073709551615
----
255 | 65535 | 4294967295 | 18446744073709551615

query
SELECT arrow_cast(1.5, 'Float16'), 1.25::decimal(5, 2), arrow_cast(1.25, 'Decimal32(5, 2)'), arrow_cast(1.25, 'Decimal256(50, 2)')
----
1.5 | 1.25 | 1.25 | 1.25

query
SELECT arrow_cast('a', 'Dictionary(Int32, Utf8)'), [arrow_cast('b', 'Dictionary(Int8, Utf8)')], arrow_cast('c', 'LargeUtf8'),
  arrow_cast('longer than twelve bytes', 'Utf8View'), arrow_cast([1, 2], 'LargeList(Int64)'), arrow_cast([3, 4], 'FixedSizeList(2, Int64)')
----
a | [b] | c | longer than twelve bytes | [1, 2] | [3, 4]

query java
SELECT DATE '1969-12-31', arrow_cast(DATE '2020-02-29', 'Date64'), TIME '01:02:03.5', TIMESTAMP '1969-12-31 23:59:59.25',
  arrow_cast('2020-06-01T12:00:00Z', 'Timestamp(Second, Some("Europe/Oslo"))')
----
1969-12-31 | 2020-02-29 | 01:02:03.500 | 1969-12-31T23:59:59.250 | 2020-06-01T14:00+02:00

query java
SELECT INTERVAL '90 minutes', INTERVAL '1 month 2 days', TIMESTAMP '2020-01-02' - TIMESTAMP '2020-01-01'
----
PT1H30M | P1M2D | PT24H

# A join may repeat a name.
query
SELECT * FROM (SELECT 1 AS id) a, (SELECT 'two' AS id) b
----
1 | two

query
SELECT 1 WHERE false
----

error InvalidQueryException
SELECT nothing
----
nothing
