package io.sedonaj.gdal;

import io.sedonaj.SedonaContext;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import org.gdal.gdal.Dataset;

/**
 * Lends a {@link Dataset} to SQL as a lazy raster: queries read only the windows that they need.
 *
 * <pre>{@code
 * try (SharedDataset dem = SharedDataset.of(dataset)) {
 *   dem.createView(sedona, "dem");
 *   sedona.sql("SELECT RS_SummaryStats(raster, 'mean') FROM dem").show();
 * }
 * dataset.delete();
 * }</pre>
 *
 * <p>A dataset is not thread-safe. The engine's threads use it only while {@code synchronized} on
 * it, and so must any other code while a query runs. Do not delete it before {@link #close}.
 */
public final class SharedDataset implements AutoCloseable {
  /** The format of its bands, as in {@code RS_FromPath($1, 'format=gdal-dataset')}. */
  public static final String FORMAT = "gdal-dataset";

  private static final Map<String, Dataset> SHARED = new ConcurrentHashMap<>();

  private final String uri = FORMAT + ":" + UUID.randomUUID();
  private final Dataset dataset;

  private SharedDataset(Dataset dataset) {
    this.dataset = dataset;
    SHARED.put(uri, dataset);
  }

  /** Shares {@code dataset} with every context in this JVM that is given its {@link #uri}. */
  public static SharedDataset of(Dataset dataset) {
    return new SharedDataset(dataset);
  }

  /** Returns the location for {@code RS_FromPath}, which cannot be guessed. */
  public String uri() {
    return uri;
  }

  /**
   * Creates or replaces a view of one row and one column, {@code raster}, under this exact name.
   */
  public void createView(SedonaContext sedona, String name) {
    sedona.sql(
        "CREATE OR REPLACE VIEW \"%s\" AS SELECT RS_FromPath('%s', 'format=%s') AS raster"
            .formatted(name.replace("\"", "\"\""), uri, FORMAT));
  }

  /** Waits for a read in progress, and makes later ones fail. The dataset stays open. */
  @Override
  public void close() {
    synchronized (dataset) {
      SHARED.remove(uri);
    }
  }

  /** Runs {@code work} with sole use of the dataset at {@code uri}. */
  static <T> T use(String uri, Function<Dataset, T> work) {
    Dataset dataset = SHARED.get(uri);
    if (dataset != null) {
      synchronized (dataset) {
        if (SHARED.containsKey(uri)) {
          return work.apply(dataset);
        }
      }
    }
    throw new IllegalStateException("no open SharedDataset has the URI " + uri);
  }
}
