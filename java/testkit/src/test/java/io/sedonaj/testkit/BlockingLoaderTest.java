package io.sedonaj.testkit;

import io.sedonaj.AsyncByteLoader;
import io.sedonaj.Band;
import io.sedonaj.LoadRequest;
import java.io.FileNotFoundException;
import java.util.List;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.stream.IntStream;
import org.apache.arrow.memory.ArrowBuf;
import org.junit.jupiter.api.AutoClose;

/** A lambda and an executor meet the contract. A pixel is its index plus its URI's number. */
class BlockingLoaderTest extends LoaderContract {
  @AutoClose("shutdown")
  private final ExecutorService executor = Executors.newFixedThreadPool(3);

  static void read(LoadRequest request, ArrowBuf pixels) throws FileNotFoundException {
    if (request.uri().equals("missing")) {
      throw new FileNotFoundException(request.uri());
    }
    long[] start = request.window().start();
    long[] shape = request.window().shape();
    for (long row = start[0]; row < start[0] + shape[0]; row++) {
      for (long column = start[1]; column < start[1] + shape[1]; column++) {
        long index = row * request.sourceShape()[1] + column;
        pixels.writeDouble(Double.parseDouble(request.uri()) + (double) index);
      }
    }
  }

  private static Sample sample(int first, int width, int height) {
    double[] values = IntStream.range(first, first + width * height).asDoubleStream().toArray();
    return new Sample("" + first, Band.of(width, height, values));
  }

  @Override
  protected AsyncByteLoader newLoader() {
    return AsyncByteLoader.blocking(executor, BlockingLoaderTest::read);
  }

  @Override
  protected List<Sample> samples() {
    return List.of(sample(0, 30, 20), sample(1000, 7, 11));
  }

  @Override
  protected String missingUri() {
    return "missing";
  }
}
