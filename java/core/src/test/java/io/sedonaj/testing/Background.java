package io.sedonaj.testing;

import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertThrows;

import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;

/** Work on a thread of its own. */
public record Background<T>(Thread thread, FutureTask<T> task) {
  public static <T> Background<T> start(Callable<T> work) {
    var task = new FutureTask<>(work);
    var thread = new Thread(task);
    thread.setDaemon(true);
    thread.start();
    return new Background<>(thread, task);
  }

  public T result() throws Exception {
    return task.get(Await.PATIENCE_SECONDS, TimeUnit.SECONDS);
  }

  public <E extends Throwable> E failure(Class<E> type) {
    return assertInstanceOf(type, assertThrows(ExecutionException.class, this::result).getCause());
  }
}
