package io.sedonaj.spark;

import io.sedonaj.AsyncByteLoader;
import io.sedonaj.LoaderProvider;
import java.io.IOException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.Executor;

/** Loads zeros. A URI is a path, whose last part says what goes wrong first. */
public final class Mishaps implements LoaderProvider {
  @Override
  public String format() {
    return "mishap";
  }

  @Override
  public AsyncByteLoader create() {
    Executor threads =
        task -> {
          var thread = new Thread(task);
          thread.setDaemon(true);
          thread.start();
        };
    return AsyncByteLoader.blocking(threads, (request, pixels) -> happen(Path.of(request.uri())));
  }

  private static void happen(Path marker) throws IOException {
    try {
      Files.createFile(marker);
    } catch (FileAlreadyExistsException e) {
      return;
    }
    if (marker.endsWith("crash")) {
      Runtime.getRuntime().halt(1);
    }
    try {
      Thread.sleep(Long.MAX_VALUE);
    } catch (InterruptedException e) {
      Files.createFile(marker.resolveSibling("cancelled"));
    }
  }
}
