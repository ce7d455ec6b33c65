package io.sedonaj.internal.gdal;

import io.sedonaj.QueryCancelledException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Executor;
import java.util.concurrent.FutureTask;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * One of the process's threads for GDAL, with the datasets that it has open. A dataset stays with
 * its thread, because GDAL shares the sources of VRTs among the datasets that one thread opens.
 */
final class Worker implements Executor {
  private static final int THREADS =
      Math.max(8, Math.min(32, Runtime.getRuntime().availableProcessors()));

  /** All threads for local files together stay well within a limit of 256 descriptors. */
  private static final int MOST_DATASETS = 64 / THREADS;

  /** An open NetCDF-4 file is locked against writers, so an idle thread ends and closes its own. */
  private static final long IDLE_SECONDS = 3;

  private static final Pattern REMOTE = Pattern.compile("://|/vsi(sedonaj|curl|s3|gs|az)");
  private static final long STACK_BYTES = 16 << 20;
  private static final ThreadLocal<Worker> CURRENT = new ThreadLocal<>();

  private static final List<Worker> ALL = new CopyOnWriteArrayList<>();

  /**
   * What makes two openings the same.
   *
   * @param owner stands for the context
   */
  record Key(Object owner, Handle file, Optional<String> variable, int kind) {}

  private final ThreadPoolExecutor thread =
      new ThreadPoolExecutor(
          1, 1, IDLE_SECONDS, TimeUnit.SECONDS, new LinkedBlockingQueue<>(), this::newThread);
  private final AtomicInteger pending = new AtomicInteger();

  /** The least recently used first. Guarded by itself, since other threads look at it. */
  private final Map<Key, Dataset> datasets = new LinkedHashMap<>(16, 0.75f, true);

  /** Local files have workers of their own, which no slow server holds up. */
  private final boolean isForRemote;

  private volatile @Nullable Thread running;

  private Worker(boolean isForRemote) {
    this.isForRemote = isForRemote;
    thread.allowCoreThreadTimeOut(true);
  }

  static Worker current() {
    return CURRENT.get();
  }

  /** Returns the workers that have such a dataset open. */
  static List<Worker> holding(Predicate<Key> which) {
    return ALL.stream().filter(worker -> worker.holds(which)).toList();
  }

  /** Returns the least busy worker; of several, one that has {@code path} open. */
  static Worker forPath(String path) {
    Comparator<Worker> byLoad = Comparator.comparingInt(worker -> worker.pending.get());
    Comparator<Worker> byWarmth =
        Comparator.comparing(worker -> !worker.holds(key -> key.file().path().equals(path)));
    boolean isRemote = REMOTE.matcher(path).find();
    return crew(isRemote).stream().min(byLoad.thenComparing(byWarmth)).orElseThrow();
  }

  /** Others stand in for the workers that GDAL keeps waiting although their query has ended. */
  private static synchronized List<Worker> crew(boolean isRemote) {
    List<Worker> crew = new ArrayList<>();
    for (Worker worker : ALL) {
      if (crew.size() < THREADS && worker.isForRemote == isRemote && !worker.isAbandoned()) {
        crew.add(worker);
      }
    }
    while (crew.size() < THREADS) {
      var added = new Worker(isRemote);
      ALL.add(added);
      crew.add(added);
    }
    return crew;
  }

  private boolean isAbandoned() {
    Thread busy = running;
    return busy != null && busy.isInterrupted();
  }

  private Thread newThread(Runnable work) {
    Runnable life =
        () -> {
          CURRENT.set(this);
          Errors.quietenHdf5();
          try {
            work.run();
          } finally {
            handlingErrors(() -> close(key -> true));
          }
        };
    var created = new Thread(null, life, "sedonaj-gdal", STACK_BYTES, false);
    created.setDaemon(true);
    return created;
  }

  /** Synchronized, since the next thread may start while the last still closes its datasets. */
  private synchronized void handlingErrors(Runnable work) {
    Errors.clear();
    Gdal.api().CPLPushErrorHandler(Errors.HANDLER);
    try {
      work.run();
    } finally {
      Hdf4Turn.end();
      Gdal.api().CPLPopErrorHandler();
    }
  }

  @Override
  public void execute(Runnable task) {
    // Without the library, this fails the caller instead of a thread that nobody watches.
    Gdal.api();
    pending.incrementAndGet();
    thread.execute(
        () -> {
          running = Thread.currentThread();
          try {
            handlingErrors(task);
          } finally {
            running = null;
            pending.decrementAndGet();
          }
        });
  }

  /** Runs {@code work} on this worker, and waits. An interrupt ends the wait. */
  void runAndWait(Runnable work) {
    var task = new FutureTask<>(work, true);
    execute(task);
    try {
      task.get();
    } catch (InterruptedException e) {
      task.cancel(true);
      Thread.currentThread().interrupt();
      throw new QueryCancelledException("the query was cancelled", e);
    } catch (ExecutionException e) {
      if (e.getCause() instanceof RuntimeException thrown) {
        throw thrown;
      }
      throw new IllegalStateException(String.valueOf(e.getCause()), e);
    }
  }

  /** Returns a dataset that stays open until this thread asks for another. */
  Dataset dataset(Key key, Supplier<Dataset> open) {
    Dataset dataset;
    Key eldest;
    synchronized (datasets) {
      dataset = datasets.get(key);
      eldest = datasets.size() < MOST_DATASETS ? null : datasets.keySet().iterator().next();
    }
    if (dataset == null) {
      close(other -> other.equals(eldest));
      dataset = open.get();
      synchronized (datasets) {
        datasets.put(key, dataset);
      }
    }
    dataset.takeTurn();
    return dataset;
  }

  private boolean holds(Predicate<Key> which) {
    synchronized (datasets) {
      return datasets.keySet().stream().anyMatch(which);
    }
  }

  /** Only this worker's own thread may call this. */
  void close(Predicate<Key> which) {
    Map<Key, Dataset> closing;
    synchronized (datasets) {
      closing = new LinkedHashMap<>(datasets);
      closing.keySet().removeIf(which.negate());
      datasets.keySet().removeIf(which);
    }
    if (closing.keySet().stream().anyMatch(key -> key.file().reachesHdf4())) {
      Hdf4Turn.take();
    }
    closing.values().forEach(Dataset::close);
  }
}
