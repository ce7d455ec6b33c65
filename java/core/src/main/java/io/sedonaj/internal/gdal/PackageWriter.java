package io.sedonaj.internal.gdal;

import io.sedonaj.Row;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.OffsetDateTime;
import java.time.ZoneOffset;
import java.time.temporal.TemporalAccessor;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;

/** A new GeoPackage of one layer, written in one transaction. */
final class PackageWriter implements GdalService.OpenLayer {
  private static final int NO_ZONE = 0;
  private static final int UTC = 100;
  private static final int BOOLEAN_SUBTYPE = 1;
  private static final Comparator<String> BY_LENGTH = Comparator.comparingInt(String::length);

  /** A kind of column, as {@code gdal/package.rs} names it, with its {@code OGRFieldType}. */
  enum Kind {
    BOOLEAN(0),
    INTEGER(0),
    REAL(2),
    TEXT(4),
    BLOB(8),
    DATE(9),
    DATETIME(11),
    BIGINT(12);

    private final int fieldType;

    Kind(int fieldType) {
      this.fieldType = fieldType;
    }
  }

  record Column(String name, Kind kind) {
    static Column parse(Members column) {
      return new Column(column.text("name"), Kind.valueOf(column.text("kind")));
    }
  }

  private final GdalApi api = Gdal.api();
  private long dataset;
  private long layer;

  /** Returns the names of the layers and rasters in an existing package. */
  static List<String> tables(String path) {
    GdalApi api = Gdal.api();
    try (Dataset file = Dataset.open(path, Dataset.VECTOR | Dataset.RASTER)) {
      List<String> names = new ArrayList<>();
      for (int index = 0; index < api.GDALDatasetGetLayerCount(file.handle); index++) {
        names.add(api.OGR_L_GetName(api.GDALDatasetGetLayer(file.handle, index)));
      }
      if (api.GDALGetRasterCount(file.handle) > 0
          || !Gdal.metadata(file.handle, "SUBDATASETS").isEmpty()) {
        names.add("raster tiles");
      }
      return names;
    }
  }

  void create(Request.Create request) {
    Optional<String> crs = request.crs();
    List<Column> columns = request.columns();
    // With no type, the layer takes whichever geometries come.
    dataset = api.GDALCreate(api.GDALGetDriverByName("GPKG"), request.path(), 0, 0, 0, 0, 0);
    Errors.check(dataset != 0, "GDAL cannot create the file");
    // A column named "fid" would become the key, and be refused unless it held unique integers.
    String key = "fid";
    for (String taken : columns.stream().map(Column::name).sorted(BY_LENGTH).toList()) {
      key = taken.equalsIgnoreCase(key) ? key + "_" : key;
    }
    long reference = crs.isPresent() ? api.OSRNewSpatialReference("") : 0;
    try {
      crs.ifPresent(
          text ->
              Errors.check(api.OSRSetFromUserInput(reference, text) == 0, "GDAL lacks the CRS"));
      layer =
          Gdal.withOptions(
              List.of("FID=" + key, "GEOMETRY_NAME=" + request.geometry()),
              options ->
                  api.GDALDatasetCreateLayer(dataset, request.layer(), reference, 0, options));
      if (layer == 0) {
        throw Errors.failure("GDAL cannot create the layer");
      }
      // For a CRS that WKT 1 cannot express, GDAL reports a failure and then stores WKT 2.
      Errors.clear();
    } finally {
      if (reference != 0) {
        api.OSRRelease(reference);
      }
    }
    columns.forEach(this::add);
    Errors.check(api.GDALDatasetStartTransaction(dataset, 0) == 0, "GDAL cannot begin to write");
  }

  private void add(Column column) {
    long field = api.OGR_Fld_Create(column.name(), column.kind().fieldType);
    if (column.kind() == Kind.BOOLEAN) {
      api.OGR_Fld_SetSubType(field, BOOLEAN_SUBTYPE);
    }
    int outcome = api.OGR_L_CreateField(layer, field, 0);
    api.OGR_Fld_Destroy(field);
    Errors.check(outcome == 0, "GDAL cannot create the column '" + column.name() + "'");
  }

  /** Each row has the request, then WKB, then the attributes. */
  void write(List<Row> rows) {
    for (Row row : rows) {
      long feature = api.OGR_F_Create(api.OGR_L_GetLayerDefn(layer));
      try {
        if (row.get(1) instanceof byte[] wkb) {
          api.OGR_F_SetGeometryDirectly(feature, Wkb.parse(wkb));
        }
        for (int column = 2; column < row.size(); column++) {
          Object value = row.get(column);
          if (value != null) {
            set(feature, column - 2, value);
          }
        }
        Errors.check(api.OGR_L_CreateFeature(layer, feature) == 0, "GDAL cannot write a row");
      } finally {
        api.OGR_F_Destroy(feature);
      }
    }
  }

  private void set(long feature, int field, Object value) {
    if (value instanceof Boolean flag) {
      api.OGR_F_SetFieldInteger64(feature, field, flag ? 1 : 0);
    } else if (value instanceof Long number) {
      api.OGR_F_SetFieldInteger64(feature, field, number);
    } else if (value instanceof Double number) {
      api.OGR_F_SetFieldDouble(feature, field, number);
    } else if (value instanceof byte[] bytes) {
      api.OGR_F_SetFieldBinary(feature, field, bytes.length, bytes);
    } else if (value instanceof LocalDate date) {
      setTime(feature, field, date.atStartOfDay(), NO_ZONE);
    } else if (value instanceof LocalDateTime time) {
      setTime(feature, field, time, NO_ZONE);
    } else if (value instanceof TemporalAccessor time) {
      OffsetDateTime utc = Instant.from(time).atOffset(ZoneOffset.UTC);
      setTime(feature, field, utc.toLocalDateTime(), UTC);
    } else if (value.toString().indexOf('\0') >= 0) {
      throw Gdal.invalid("GeoPackage cannot hold text with a NUL in it");
    } else {
      api.OGR_F_SetFieldString(feature, field, value.toString());
    }
  }

  private void setTime(long feature, int field, LocalDateTime time, int zone) {
    // Whole milliseconds, since GDAL would round 59.9996 up to a second that does not exist.
    int millis = time.getNano() / 1_000_000;
    api.OGR_F_SetFieldDateTimeEx(
        feature,
        field,
        time.getYear(),
        time.getMonthValue(),
        time.getDayOfMonth(),
        time.getHour(),
        time.getMinute(),
        time.getSecond() + millis / 1000f,
        zone);
  }

  void finish() {
    Errors.check(api.GDALDatasetCommitTransaction(dataset) == 0, "GDAL cannot finish the file");
    close();
    Errors.check(true, "");
  }

  @Override
  public void close() {
    if (dataset != 0) {
      api.GDALClose(dataset);
      dataset = 0;
    }
  }
}
