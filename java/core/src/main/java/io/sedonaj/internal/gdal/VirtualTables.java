package io.sedonaj.internal.gdal;

import java.util.regex.Pattern;

/** A GeoPackage is a database of SQLite, whose virtual tables may read any file. */
final class VirtualTables {
  private static final String STATEMENTS = "SELECT sql FROM sqlite_master WHERE sql IS NOT NULL";

  /** As SQLite stores what was created. Its own indexes of boxes and of text stay in the file. */
  private static final Pattern SELF_CONTAINED =
      Pattern.compile(
          "(?is)CREATE (TABLE|(UNIQUE )?INDEX|TRIGGER|VIEW)\\s.*"
              + "|CREATE VIRTUAL TABLE (\"[^\"]*\"|'[^']*'|\\w+)\\s+USING\\s+(rtree|fts\\d)\\s*\\(.*");

  private VirtualTables() {}

  static void refuseIn(String path) {
    GdalApi api = Gdal.api();
    long database = api.GDALOpenEx(path, Dataset.RASTER | Dataset.VECTOR, 0, 0, 0);
    long rows = database == 0 ? 0 : api.GDALDatasetExecuteSQL(database, STATEMENTS, 0, null);
    try {
      // GDAL's own message might quote what such a table has read.
      if (rows == 0) {
        throw Gdal.invalid("GDAL cannot open it as a GeoPackage");
      }
      for (long row; (row = api.OGR_L_GetNextFeature(rows)) != 0; ) {
        String statement = api.OGR_F_GetFieldAsString(row, 0);
        api.OGR_F_Destroy(row);
        if (!SELF_CONTAINED.matcher(statement).matches()) {
          throw Gdal.refused(
              "with allowLocations, GDAL does not read a GeoPackage with a virtual table,"
                  + " since that may open other locations");
        }
      }
    } finally {
      if (rows != 0) {
        api.GDALDatasetReleaseResultSet(database, rows);
      }
      if (database != 0) {
        api.GDALClose(database);
      }
    }
  }
}
