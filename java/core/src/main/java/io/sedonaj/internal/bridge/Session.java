package io.sedonaj.internal.bridge;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.sedonaj.AsyncByteLoader;
import io.sedonaj.BatchFunction;
import io.sedonaj.BlockFunction;
import io.sedonaj.CredentialSupplier;
import io.sedonaj.MemoryUsage;
import io.sedonaj.QueryCancelledException;
import io.sedonaj.SqlFunction;
import io.sedonaj.StoreCredentials;
import io.sedonaj.internal.callbacks.BlockAdapter;
import io.sedonaj.internal.callbacks.FunctionAdapter;
import io.sedonaj.internal.callbacks.LoaderAdapter;
import io.sedonaj.internal.gdal.GdalService;
import io.sedonaj.internal.jts.Topology;
import io.sedonaj.internal.values.ExportedBatch;
import io.sedonaj.internal.values.Json;
import io.sedonaj.internal.values.Parameters;
import io.sedonaj.internal.values.RecordBatches;
import java.lang.System.Logger.Level;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.LongConsumer;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.memory.RootAllocator;
import org.apache.arrow.vector.ipc.ArrowReader;
import org.jspecify.annotations.Nullable;

/** One native context, and all that Java holds for it. */
public final class Session {
  final long id;
  final BufferAllocator allocator = new RootAllocator();

  private final BufferAllocator loaderAllocator = CollectedMemory.newAllocator();
  private final Callbacks callbacks;
  private final Mailbox mailbox;
  private final GdalService gdal;
  private final Set<Cursor> cursors = ConcurrentHashMap.newKeySet();
  private final Set<AsyncByteLoader> loaders = Collections.newSetFromMap(new IdentityHashMap<>());
  private final AtomicBoolean closing = new AtomicBoolean();
  private final CompletableFuture<Boolean> engineClosed = new CompletableFuture<>();

  private Session(long id) {
    this.id = id;
    callbacks = new Callbacks(id, allocator);
    mailbox = new Mailbox(id, callbacks);
    gdal = new GdalService(this::readForGdal, loaderAllocator);
  }

  /** A {@code memoryLimit} of 0 is the default one, and null {@code locations} allow all. */
  public static Session open(
      long memoryLimit, Map<String, String> settings, @Nullable List<String> locations) {
    NativeLibrary.load();
    List<String> pairs = new ArrayList<>();
    settings.forEach((key, value) -> Collections.addAll(pairs, key, value));
    byte[][] allowed = utf8(locations == null ? List.of() : locations);
    boolean confined = locations != null;
    long heapBytes = Runtime.getRuntime().maxMemory();
    long id = Native.open(memoryLimit, heapBytes, utf8(pairs), confined, allowed);
    var session = new Session(id);
    session.mailbox.start();
    session.serveLibraries();
    return session;
  }

  private void serveLibraries() {
    Native.serveJts(id, callbacks.register(call -> FunctionAdapter.answer(call, Topology::answer)));
    Native.serveGdal(id, callbacks.register(gdal::answer), GdalService.MOUNTS.getBytes(UTF_8));
  }

  private byte[] readForGdal(byte[] request, Runnable tick) {
    long outcome = run(task -> Native.readForGdal(id, task, request), new Watch(null), tick);
    return Native.takeBytes(id, outcome);
  }

  private static byte[][] utf8(List<String> texts) {
    return texts.stream().map(text -> text.getBytes(UTF_8)).toArray(byte[][]::new);
  }

  /** Plans a query, or runs a statement. The parameters have names such as {@code $1}. */
  public Frame sql(String sql, Map<String, ?> parameters, Watch watch) {
    byte[] text = sql.getBytes(UTF_8);
    LongConsumer plan =
        task -> {
          if (parameters.isEmpty()) {
            Native.plan(id, task, text, 0, 0);
            return;
          }
          try (ExportedBatch values = Parameters.export(parameters, allocator)) {
            Native.plan(id, task, text, values.array(), values.schema());
          }
        };
    return new Frame(this, run(plan, watch, () -> {}));
  }

  /** Starts a task and waits. Returns the id of its outcome, which the caller must forget. */
  long run(LongConsumer start, Watch watch, Runnable tick) {
    watch.check();
    long task = Ids.next();
    CompletableFuture<Boolean> done = mailbox.expect(task);
    try {
      start.accept(task);
      if (Native.endsSoon(id, task)) {
        mailbox.abandon(task);
        watch.tickIfDue(tick);
      } else {
        watch.await(done, tick);
      }
      Native.check(id, task);
      return task;
    } catch (RuntimeException | Error e) {
      mailbox.abandon(task);
      Native.forget(id, task);
      throw e;
    }
  }

  /** Starts a task that cleans up and cannot fail, and waits whether interrupted or not. */
  void runToEnd(LongConsumer start) {
    long task = Ids.next();
    CompletableFuture<Boolean> done = mailbox.expect(task);
    try {
      start.accept(task);
      done.join();
    } catch (QueryCancelledException alreadyClosed) {
      mailbox.abandon(task);
    } finally {
      Native.forget(id, task);
    }
  }

  void adopt(Cursor cursor) {
    cursors.add(cursor);
  }

  void disown(Cursor cursor) {
    cursors.remove(cursor);
  }

  /** Makes {@code loader} serve {@code format}. */
  public void registerLoader(String format, AsyncByteLoader loader) {
    synchronized (loaders) {
      if (closing.get()) {
        throw new QueryCancelledException("the context is closed", null);
      }
      var adapter = new LoaderAdapter(loader, loaderAllocator);
      Native.registerLoader(
          id,
          format.getBytes(UTF_8),
          callbacks.register(adapter::load),
          adapter.opens() ? callbacks.register(adapter::open) : 0,
          adapter.hasLayouts() ? callbacks.register(adapter::layouts) : 0);
      loaders.add(loader);
    }
  }

  /** Adds a SQL function that runs in Java. */
  public void registerFunction(SqlFunction function, BatchFunction body) {
    long callback = callbacks.register(call -> FunctionAdapter.answer(call, body));
    Native.registerFunction(id, FunctionAdapter.declaration(function), callback);
  }

  /** Adds a SQL function whose rasters are computed in Java, window by window. */
  public void registerFunction(BlockFunction function, BlockFunction.Body body) {
    var adapter = new BlockAdapter(function, body, loaderAllocator);
    Native.registerBlockFunction(id, adapter.declaration(), callbacks.register(adapter::answer));
  }

  /** Has buckets' credentials come from {@code supplier}. */
  public void supplyCredentials(CredentialSupplier supplier) {
    Callbacks.Callback callback =
        call -> {
          StoreCredentials credentials = supplier.credentials(call.arguments().get(0).getString(0));
          call.answerJson(
              List.of(credentials.values(), credentials.expires().map(Instant::toEpochMilli)));
        };
    Native.supplyCredentials(id, callbacks.register(callback));
  }

  /** Returns the keys of all loaders. */
  public List<String> registeredFormats() {
    List<?> formats = (List<?>) Json.parse(Native.registeredFormats(id));
    return formats.stream().map(String.class::cast).toList();
  }

  /** Copies all of {@code reader} into a table, and closes it. */
  public void registerTable(String name, ArrowReader reader) {
    Tables.register(this, name, reader);
  }

  /** Copies records into a table. */
  public <T extends Record> void registerTable(
      String name, Class<T> type, Iterable<? extends T> rows) {
    registerTable(name, new RecordBatches(type, rows, allocator));
  }

  /** Returns whether {@link #close} has been called. */
  public boolean isClosed() {
    return closing.get();
  }

  /** Returns the limit in bytes. */
  public long memoryLimit() {
    return Native.memoryLimit(id);
  }

  /** Returns a live view. */
  public MemoryUsage memory() {
    return mailbox;
  }

  /** Cancels everything, waits for the engine to let go, then closes the loaders. */
  public void close() {
    if (closing.getAndSet(true)) {
      engineClosed.join();
      return;
    }
    try {
      closeCursors();
      runToEnd(task -> Native.close(id, task));
      // Other threads may have opened more in the meantime.
      closeCursors();
    } finally {
      engineClosed.complete(true);
    }
    callbacks.close();
    closeLoaders();
    gdal.close();
  }

  private void closeCursors() {
    cursors.forEach(Cursor::closeWithContext);
  }

  private void closeLoaders() {
    List<AsyncByteLoader> registered;
    synchronized (loaders) {
      registered = List.copyOf(loaders);
      loaders.clear();
    }
    for (AsyncByteLoader loader : registered) {
      try {
        loader.close();
      } catch (RuntimeException e) {
        NativeLog.LOGGER.log(Level.WARNING, "a loader failed to close", e);
      }
    }
  }
}
