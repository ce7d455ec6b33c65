# zarr-python wrote 10 y + x on 3 rows and 4 columns in each way; see testdata/cubes/make.py.

query
SELECT RS_BandAsArray(raster, 1) FROM read_cube('{testdata}/cubes/codecs2.zarr', 'big_endian')
----
[0, 1, 2, 3, 10, 11, 12, 13, 20, 21, 22, 23]

query
SELECT RS_BandAsArray(raster, 1) FROM read_cube('{testdata}/cubes/codecs2.zarr', 'blosc')
----
[0, 1, 2, 3, 10, 11, 12, 13, 20, 21, 22, 23]

query
SELECT RS_BandAsArray(raster, 1) FROM read_cube('{testdata}/cubes/codecs2.zarr', 'bz2')
----
[0, 1, 2, 3, 10, 11, 12, 13, 20, 21, 22, 23]

query
SELECT RS_BandAsArray(raster, 1) FROM read_cube('{testdata}/cubes/codecs2.zarr', 'checksum')
----
[0, 1, 2, 3, 10, 11, 12, 13, 20, 21, 22, 23]

query
SELECT RS_BandAsArray(raster, 1) FROM read_cube('{testdata}/cubes/codecs2.zarr', 'delta')
----
[0, 1, 2, 3, 10, 11, 12, 13, 20, 21, 22, 23]

query
SELECT RS_BandAsArray(raster, 1) FROM read_cube('{testdata}/cubes/codecs2.zarr', 'fortran')
----
[0, 1, 2, 3, 10, 11, 12, 13, 20, 21, 22, 23]

query
SELECT RS_BandAsArray(raster, 1) FROM read_cube('{testdata}/cubes/codecs2.zarr', 'gzip')
----
[0, 1, 2, 3, 10, 11, 12, 13, 20, 21, 22, 23]

query
SELECT RS_BandAsArray(raster, 1) FROM read_cube('{testdata}/cubes/codecs2.zarr', 'half')
----
[0, 1, 2, 3, 10, 11, 12, 13, 20, 21, 22, 23]

query
SELECT RS_BandAsArray(raster, 1) FROM read_cube('{testdata}/cubes/codecs2.zarr', 'lz4')
----
[0, 1, 2, 3, 10, 11, 12, 13, 20, 21, 22, 23]

query
SELECT RS_BandAsArray(raster, 1) FROM read_cube('{testdata}/cubes/codecs2.zarr', 'lzma')
----
[0, 1, 2, 3, 10, 11, 12, 13, 20, 21, 22, 23]

query
SELECT RS_BandAsArray(raster, 1) FROM read_cube('{testdata}/cubes/codecs2.zarr', 'nested')
----
[0, 1, 2, 3, 10, 11, 12, 13, 20, 21, 22, 23]

query
SELECT RS_BandAsArray(raster, 1) FROM read_cube('{testdata}/cubes/codecs2.zarr', 'scaled')
----
[0, 1, 2, 3, 10, 11, 12, 13, 20, 21, 22, 23]

query
SELECT RS_BandAsArray(raster, 1) FROM read_cube('{testdata}/cubes/codecs2.zarr', 'shuffle')
----
[0, 1, 2, 3, 10, 11, 12, 13, 20, 21, 22, 23]

query
SELECT RS_BandAsArray(raster, 1) FROM read_cube('{testdata}/cubes/codecs3.zarr', 'big_endian')
----
[0, 1, 2, 3, 10, 11, 12, 13, 20, 21, 22, 23]

query
SELECT RS_BandAsArray(raster, 1) FROM read_cube('{testdata}/cubes/codecs3.zarr', 'blosc')
----
[0, 1, 2, 3, 10, 11, 12, 13, 20, 21, 22, 23]

query
SELECT RS_BandAsArray(raster, 1) FROM read_cube('{testdata}/cubes/codecs3.zarr', 'checksum')
----
[0, 1, 2, 3, 10, 11, 12, 13, 20, 21, 22, 23]

query
SELECT RS_BandAsArray(raster, 1) FROM read_cube('{testdata}/cubes/codecs3.zarr', 'sharded')
----
[0, 1, 2, 3, 10, 11, 12, 13, 20, 21, 22, 23]

query
SELECT RS_BandAsArray(raster, 1) FROM read_cube('{testdata}/cubes/codecs3.zarr', 'sharded_start')
----
[0, 1, 2, 3, 10, 11, 12, 13, 20, 21, 22, 23]

query
SELECT RS_BandAsArray(raster, 1) FROM read_cube('{testdata}/cubes/codecs3.zarr', 'transposed')
----
[0, 1, 2, 3, 10, 11, 12, 13, 20, 21, 22, 23]
