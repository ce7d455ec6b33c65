# RS_Example has 64 by 32 pixels; band n is n, but for its first pixel, which is the nodata 127.
query
SELECT RS_SummaryStats(r, 'sum', 1), RS_SummaryStats(r, 'sum', 2) FROM (SELECT RS_SetValue(RS_Example(), 2, 3, 4, 9.9) AS r)
----
2047.0 | 4101.0

query
SELECT RS_Count(RS_SetBandNoDataValue(RS_Example(), 1, NULL)), RS_Count(RS_SetBandNoDataValue(RS_Example(), 1, 1))
----
2048 | 1

query
SELECT RS_NumBands(r), RS_Value(r, 2, 1, 1), RS_Value(r, 2, 1, 3) FROM (SELECT RS_Stack(RS_Band(RS_Example(), [3, 3]), RS_Example()) AS r)
----
5 | 3.0 | 1.0

error InvalidQueryException
SELECT RS_SetValue(RS_Example(), 1, 65, 1, 0)
----
65

error InvalidQueryException
SELECT RS_SetValue(RS_Example(), 1, 1, 0)
----
band must be specified

error InvalidQueryException
SELECT RS_SetBandNoDataValue(RS_Example(), 1, 256)
----
256
uint8

error InvalidQueryException
SELECT RS_Stack(RS_Example(), RS_SetSRID(RS_Example(), 3857))
----
CRS

query
SELECT t['x'], t['y'], RS_Width(t['tile']), RS_Height(t['tile']), RS_UpperLeftX(t['tile']), RS_SummaryStats(t['tile'], 'sum')
FROM (SELECT unnest(RS_Tile(RS_Example(), [2], 40, 20)) AS t)
----
0 | 0 | 40 | 20 | 43.08 | 1598.0
1 | 0 | 24 | 20 | 123.08 | 960.0
0 | 1 | 40 | 12 | 63.08 | 960.0
1 | 1 | 24 | 12 | 143.08 | 576.0

query
SELECT RS_Width(t['tile']), RS_BandNoDataValue(t['tile']), RS_Count(t['tile'])
FROM (SELECT unnest(RS_Tile(RS_Example(), 40, 32, true, 9)) AS t)
----
40 | 127.0 | 1279
40 | 9.0 | 768

error InvalidQueryException
SELECT RS_Tile(RS_OutDb('a', 'b', 'B', 1000000, 1000000), 1, 1)
----
too many

statement
CREATE TABLE cube AS SELECT RS_BandToDim(RS_Example(), 'time') AS r

query
SELECT RS_Shape(r), RS_DimNames(r), RS_DimSize(r, 'time'), RS_DimSize(r, 'depth'), RS_NumDimensions(r, 2) FROM cube
----
[3, 32, 64] | [time, y, x] | 3 | NULL | NULL

query
SELECT RS_Value(RS_Slice(RS_SliceRange(r, 'time', 1, 3), 'time', 1), 2, 2, 1), RS_Value(RS_DimToBand(r, 'time'), 2, 2, 2) FROM cube
----
3.0 | 2.0

error InvalidQueryException
SELECT RS_Slice(r, 'time', 3) FROM cube
----
time
out of range

error InvalidQueryException
SELECT RS_Slice(r, 'x', 0) FROM cube
----
spatial

error InvalidQueryException
SELECT RS_SummaryStats(r, 'sum') FROM cube
----
RS_Slice
