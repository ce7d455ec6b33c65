package io.sedonaj.internal.gdal;

import io.sedonaj.LoadResult;
import io.sedonaj.QueryCancelledException;
import io.sedonaj.internal.callbacks.Call;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;
import org.apache.arrow.memory.ArrowBuf;
import org.apache.arrow.memory.BufferAllocator;

/** One context's answers about files, from the datasets that the current worker has open. */
final class FileAnswers {
  private static final int MANY_BANDS = 16;

  private final BufferAllocator allocator;

  FileAnswers(BufferAllocator allocator) {
    this.allocator = allocator;
  }

  void answer(Request.OfFile request, Call call) {
    Handle file = request.file();
    if (!(request instanceof Request.Read read)) {
      call.answerJson(reading(file, () -> describe(request)));
      return;
    }
    List<LoadResult> results = new ArrayList<>();
    try {
      reading(file, () -> read(read, results));
    } catch (RuntimeException | Error e) {
      results.forEach(LoadResult::close);
      throw e;
    }
    call.answerResults(results, results.size());
  }

  private static <T> T reading(Handle file, Supplier<T> work) {
    try {
      return file.configured(work);
    } catch (RuntimeException e) {
      // A dataset that has failed once may answer the next read with zeros, and no error.
      Worker.current().close(key -> key.file().equals(file));
      throw e;
    }
  }

  private Object describe(Request.OfFile request) {
    Handle file = request.file();
    if (request instanceof Request.Inspect inspect) {
      return inspect(file.path(), inspect.question());
    }
    if (request instanceof Request.Describe describe) {
      Dataset dataset = bands(file, describe.band());
      return about(dataset, Description.of(dataset, describe.band()));
    }
    if (request instanceof Request.Metadata metadata) {
      Dataset dataset = bands(file, metadata.band());
      return about(dataset, new RasterBand(dataset.bands(), metadata.band()).metadata(dataset));
    }
    if (request instanceof Request.Layout layout && layout.item() instanceof Item.Band band) {
      Dataset dataset = bands(file, band);
      return about(
          dataset,
          List.of(new RasterBand(dataset.bands(), band).blockShape(), dataset.interleavedBands()));
    }
    Dataset dataset = arrays(file);
    if (request instanceof Request.Layout layout && layout.item() instanceof Item.Array item) {
      try (MdArray array = MdArray.open(dataset, item.path())) {
        return about(dataset, List.of(array.chunkShape(), 1));
      }
    }
    if (request instanceof Request.Labels labels) {
      try (MdArray array = MdArray.open(dataset, labels.array())) {
        return about(dataset, array.labels(allocator));
      }
    }
    return about(dataset, Contents.of(dataset));
  }

  private static Object about(Dataset dataset, Object answer) {
    return Map.of("driver", dataset.driver, "files", dataset.files, "answer", answer);
  }

  private static Object inspect(String path, Request.Question question) {
    return switch (question) {
      case DRIVER -> Dataset.identify(path);
      case REFERENCES -> References.in(path);
      case OVERVIEW_FILE -> Dataset.overviewFile(path);
      case TABLES -> PackageWriter.tables(path);
      case LINKS -> {
        if (Dataset.identify(path).orElse("").equals("GPKG")) {
          VirtualTables.refuseIn(path);
        }
        yield Hdf5Links.in(path);
      }
    };
  }

  /** One worker reads them all, so that bands that are interleaved are decoded once. */
  private List<LoadResult> read(Request.Read read, List<LoadResult> results) {
    int bandsRead = 0;
    for (Claims window : read.windows()) {
      if (Thread.currentThread().isInterrupted()) {
        throw new QueryCancelledException("the query was cancelled", null);
      }
      long bytes = Math.multiplyExact(window.bytes(), 1 + window.siblings().length);
      ArrowBuf pixels = allocator.buffer(bytes);
      results.add(LoadResult.window(pixels));
      pixels.setZero(0, bytes).writerIndex(bytes);
      if (window.item() instanceof Item.Band band) {
        List<Long> bands = bands(read.file(), band).bands();
        new RasterBand(bands, band).read(window, pixels, 0);
        long offset = 0;
        for (long number : window.siblings()) {
          offset += window.bytes();
          new RasterBand(bands, band.sibling(Math.toIntExact(number))).read(window, pixels, offset);
        }
        bandsRead += 1 + window.siblings().length;
      } else if (window.item() instanceof Item.Array item) {
        try (MdArray array = MdArray.open(arrays(read.file()), item.path())) {
          array.read(window, pixels);
        }
      }
    }
    if (bandsRead > MANY_BANDS && read.windows().get(0).item() instanceof Item.Band band) {
      Dataset dataset = bands(read.file(), band);
      int interleaved = dataset.interleavedBands();
      if (interleaved > MANY_BANDS && bandsRead >= interleaved) {
        // The engine has all that was decoded, and the next read can use the same pages.
        Gdal.api().GDALFlushCache(dataset.handle);
      }
    }
    return results;
  }

  private Dataset bands(Handle file, Item.Band band) {
    var key = new Worker.Key(this, file, band.variable(), Dataset.RASTER);
    return Worker.current().dataset(key, () -> Variables.open(file.path(), band.variable()));
  }

  private Dataset arrays(Handle file) {
    var key = new Worker.Key(this, file, Optional.empty(), Dataset.ARRAYS);
    return Worker.current().dataset(key, () -> Dataset.openArrays(file.path()));
  }
}
