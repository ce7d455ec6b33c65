#!/usr/bin/env bash
# Makes Shapefiles and a GeoPackage small enough to be the fuzzer's seeds. Needs GDAL's programs.
set -euo pipefail
cd "$(dirname "$0")"
rm -f areas.* tracks.*
convert() { ogr2ogr "$@" CSV:/vsistdin/ -oo AUTODETECT_TYPE=YES -oo KEEP_GEOM_COLUMNS=NO; }

areas='WKT,name,people,share,since
"POLYGON ((0 0,4 0,4 4,0 4,0 0),(1 1,1 2,2 2,2 1,1 1))",Évora,53591,0.25,2020-02-29
"MULTIPOLYGON (((10 10,11 10,11 11,10 10)),((20 20,22 20,22 22,20 20)))",Beja,,1.5,
,nowhere,0,,1999-12-31'
tracks='WKT,id
"LINESTRING ZM (0 0 1 5,3 4 2 6)",1
"MULTILINESTRING ZM ((0 0 0 0,0 1 0 1),(5 5 0 2,5 7 0 3))",2'

convert areas.shp -a_srs EPSG:4326 -lco SPATIAL_INDEX=YES -lco ENCODING=ISO-8859-1 -lco RESIZE=YES <<<"$areas"
convert tracks.shp -nlt LINESTRINGZM -lco SPATIAL_INDEX=YES <<<"$tracks"
OGR_SQLITE_PRAGMA=page_size=512 convert areas.gpkg -a_srs EPSG:4326 -nln areas \
  -dsco ADD_GPKG_OGR_CONTENTS=NO <<<"$areas"
python3 -m zipfile -c areas.zip areas.shp areas.shx areas.dbf areas.prj areas.cpg
