package io.sedonaj.internal.gdal;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.sedonaj.QueryCancelledException;
import io.sedonaj.Row;
import io.sedonaj.internal.callbacks.Call;
import io.sedonaj.internal.values.Json;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.FutureTask;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Predicate;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.memory.RootAllocator;

/** One context's GDAL. It hands each {@link Request} to a worker. */
public final class GdalService implements AutoCloseable {
  /** How the paths of remote files begin. Each class loader's copy of this needs its own. */
  public static final String MOUNTS =
      "/vsisedonaj%x/".formatted(System.identityHashCode(GdalService.class));

  private static final byte[] DONE = "null".getBytes(UTF_8);

  /** A layer that is read or written over several calls, all on one worker. */
  interface OpenLayer {
    void close();
  }

  private record Pinned(Worker worker, OpenLayer layer) {}

  private final Stores stores;
  private final FileAnswers files;

  /** Never closed, since a worker may still be using it when the context ends. */
  private final BufferAllocator allocator = new RootAllocator();

  private final Map<Long, Pinned> layers = new HashMap<>();
  private boolean closed;

  /** Loads nothing yet. The engine takes over the buffers that come from {@code pixels}. */
  public GdalService(Stores stores, BufferAllocator pixels) {
    this.stores = stores;
    files = new FileAnswers(pixels);
  }

  /** Answers the request in the call's first value. Other columns are rows to write. */
  public void answer(Call call) throws IOException {
    List<Row> rows = call.arguments();
    var members = new Members((Map<?, ?>) Json.parse(rows.get(0).getString(0).getBytes(UTF_8)));
    Request request = Request.parse(members, stores);
    if (request instanceof Request.OfFile ofFile) {
      start(Worker.forPath(ofFile.file().path()), call, () -> files.answer(ofFile, call));
    } else if (request instanceof Request.Forget forget) {
      forget(forget);
      call.answerBytes(DONE);
    } else if (request instanceof Request.Scratch scratch) {
      call.answerJson(scratch(scratch.names()));
    } else if (request instanceof Request.Open open) {
      pin(open.id(), open.file().path(), new LayerCursor(open.file(), allocator));
      on(open.id(), call, LayerCursor.class, cursor -> cursor.open(open.layer()));
    } else if (request instanceof Request.Next next) {
      on(next.id(), call, LayerCursor.class, LayerCursor::next);
    } else if (request instanceof Request.Create create) {
      pin(create.id(), create.path(), new PackageWriter());
      write(create.id(), call, writer -> writer.create(create));
    } else if (request instanceof Request.Write write) {
      write(write.id(), call, writer -> writer.write(rows));
    } else if (request instanceof Request.Finish finish) {
      write(finish.id(), call, PackageWriter::finish);
    } else if (request instanceof Request.Close close) {
      release(close.id());
      call.answerBytes(DONE);
    }
  }

  /** A cancel of the call interrupts the worker. */
  private static void start(Worker worker, Call call, Runnable answer) {
    Runnable reporting =
        () -> {
          try {
            answer.run();
          } catch (RuntimeException | Error e) {
            call.fail(e);
          }
        };
    var task = new FutureTask<>(reporting, true);
    call.continueIn(task);
    worker.execute(task);
  }

  /** Closes a file, and waits: the NetCDF driver shares an open file, among contexts too. */
  private static void forget(Request.Forget request) {
    limitCache(request.cacheBytes());
    Predicate<Worker.Key> ofPath = key -> key.file().path().equals(request.path());
    for (Worker worker : Worker.holding(ofPath)) {
      worker.runAndWait(() -> worker.close(ofPath));
    }
    if (request.downloads()) {
      Worker.forPath(request.path()).runAndWait(Gdal.api()::VSICurlClearCache);
    }
  }

  /** The process has one cache, so it is as small as the tightest context needs. */
  private static synchronized void limitCache(long bytes) {
    if (Gdal.api().GDALGetCacheMax64() > bytes) {
      Gdal.api().GDALSetCacheMax64(bytes);
    }
  }

  /** The engine deletes the folder when it is done with it, unless the JVM ends first. */
  private static String scratch(List<String> names) throws IOException {
    File folder = Files.createTempDirectory("sedonaj-").toFile();
    folder.deleteOnExit();
    names.forEach(name -> new File(folder, name).deleteOnExit());
    return folder.getAbsolutePath();
  }

  private void write(long id, Call call, Consumer<PackageWriter> step) {
    on(
        id,
        call,
        PackageWriter.class,
        writer -> {
          step.accept(writer);
          return DONE;
        });
  }

  private <T> void on(long id, Call call, Class<T> kind, Function<T, byte[]> step) {
    // Looked up again on the worker, where a release may have got in first.
    start(
        pinned(id).worker(),
        call,
        () -> call.answerBytes(step.apply(kind.cast(pinned(id).layer()))));
  }

  private synchronized void pin(long id, String path, OpenLayer layer) {
    if (closed || Thread.currentThread().isInterrupted()) {
      throw cancelled();
    }
    layers.put(id, new Pinned(Worker.forPath(path), layer));
  }

  private synchronized Pinned pinned(long id) {
    Pinned pinned = layers.get(id);
    if (pinned == null) {
      throw cancelled();
    }
    return pinned;
  }

  private synchronized void release(long id) {
    Pinned pinned = layers.remove(id);
    if (pinned != null) {
      pinned.worker().execute(pinned.layer()::close);
    }
  }

  private static QueryCancelledException cancelled() {
    return new QueryCancelledException("the query was cancelled", null);
  }

  /** Has this context's datasets closed, without waiting for a read that is stuck. */
  @Override
  public synchronized void close() {
    closed = true;
    List.copyOf(layers.keySet()).forEach(this::release);
    Predicate<Worker.Key> own = key -> key.owner() == files;
    Worker.holding(own).forEach(worker -> worker.execute(() -> worker.close(own)));
  }
}
