package io.sedonaj.gdal;

import io.sedonaj.AsyncByteLoader;
import io.sedonaj.LoaderProvider;

/** Gives every context the loader of {@link SharedDataset}s. */
public final class DatasetLoaderProvider implements LoaderProvider {
  /** For {@link java.util.ServiceLoader}. */
  public DatasetLoaderProvider() {}

  @Override
  public String format() {
    return SharedDataset.FORMAT;
  }

  @Override
  public AsyncByteLoader create() {
    return new DatasetLoader();
  }
}
