package consumer;

import io.sedonaj.AsyncByteLoader;
import io.sedonaj.LoaderProvider;

/** A loader that the context must find by itself. */
public final class Zeros implements LoaderProvider {
  @Override
  public String format() {
    return "zeros";
  }

  @Override
  public AsyncByteLoader create() {
    return AsyncByteLoader.blocking(Runnable::run, (request, pixels) -> {});
  }
}
