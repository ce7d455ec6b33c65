# Chunks of 3 x 3 x 2 in an array of 4 x 3 x 4; see testdata/cubes/make.py. The last ones end with the array.
query
SELECT RS_NumBands(raster), RS_UpperLeftX(raster), RS_DimSize(raster, 'time'), split_part(RS_BandPath(raster, 2), '#', 2),
       RS_SummaryStats(RS_Slice(raster, 'time', 0), 'sum', 1)
FROM read_zarr('{testdata}/cubes/weather3.zarr', 'unscale=false')
----
2 | 10 | 3 | array=t&chunk=0,0,0 | 63
2 | 12 | 3 | array=t&chunk=0,0,1 | 75
2 | 10 | 1 | array=t&chunk=1,0,0 | 1863
2 | 12 | 1 | array=t&chunk=1,0,1 | 1875

query
SELECT DISTINCT RS_NumBands(raster), RS_BandPixelType(raster, 1), RS_BandNoDataValue(raster, 1)
FROM read_zarr('{testdata}/cubes/weather2.zarr', 'arrays=packed;unscale=false')
----
1 | SIGNED_16BITS | -1

# A row is a shard, of which a function reads only the chunks that it needs.
query
SELECT RS_Width(raster), RS_SummaryStats(raster, 'sum') FROM read_zarr('{testdata}/cubes/codecs3.zarr', 'arrays=sharded')
----
3 | 99
1 | 39

# A bare array: chunks of 1, of 2, absent with the fill value 7, and damaged.
query
SELECT RS_SRID(raster), RS_UpperLeftX(raster), RS_UpperLeftY(raster), RS_SummaryStats(raster, 'mean')
FROM read_zarr('{testdata}/cubes/damaged.zarr')
WHERE RS_UpperLeftX(raster) = 500000 OR RS_UpperLeftY(raster) = 4000000 ORDER BY 4
----
32633 | 500000 | 4000000 | 1
32633 | 500020 | 4000000 | 2
32633 | 500000 | 3999980 | 7

query
SELECT RS_Value(raster, ST_Point(500025, 3999995)) FROM read_cube('{testdata}/cubes/damaged.zarr', '')
----
2

error InvalidDataException
SELECT RS_SummaryStats(raster, 'sum') FROM read_cube('{testdata}/cubes/damaged.zarr', '')
----
damaged.zarr/c/1/1
cannot be decoded

error InvalidQueryException
SELECT * FROM read_zarr('{testdata}/cubes/weather3.zarr', 'arrays=t,snow')
----
'snow'
packed, t

error
SELECT * FROM read_zarr('{testdata}/gdal')
----
no Zarr store

error InvalidDataException
SELECT RS_Count(RS_OutDb('{testdata}/cubes/damaged.zarr#array=&chunk=0,0', 'zarr', 'int16', 2, 2))
----
uint8
int16

error InvalidDataException
SELECT RS_Count(RS_OutDb('{testdata}/cubes/damaged.zarr#array=&chunk=0,0', 'zarr', 'uint8', 3, 2))
----
[2, 2]
[2, 3]

error InvalidDataException
SELECT RS_Count(RS_OutDb('{testdata}/cubes/damaged.zarr#array=&chunk=0,2', 'zarr', 'uint8', 2, 2))
----
no such chunk

error InvalidDataException
SELECT RS_Count(RS_OutDb('{testdata}/cubes/damaged.zarr#chunk=0,x', 'zarr', 'uint8', 2, 2))
----
is not of the form
