# examples/make.py writes 512 by 384 pixels in blocks of 128.
statement
CREATE TABLE dem AS SELECT RS_FromPath('{root}/examples/dem.tif') AS r

query
SELECT RS_BlockSize(r), RS_BlockSize(RS_Tile(r, 100, 200)[1]['tile']), RS_BlockSize(RS_EnsureLoaded(r)), RS_BlockSize(r, NULL) FROM dem
----
{width: 128, height: 128} | {width: 100, height: 128} | {width: 512, height: 384} | NULL

error
SELECT RS_BlockSize(r, 2) FROM dem
----
band
