package io.sedonaj.spark;

import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.function.Function;
import java.util.function.ToLongFunction;

/** Lazy views of an iterator, so that a task holds a bounded part of its input. */
final class Runs {
  private Runs() {}

  /** Cuts items into runs, each ending with the item that brings it to {@code bytes}. */
  static <T> Iterator<List<T>> of(Iterator<T> items, ToLongFunction<T> size, long bytes) {
    return new Iterator<>() {
      @Override
      public boolean hasNext() {
        return items.hasNext();
      }

      @Override
      public List<T> next() {
        List<T> run = new ArrayList<>();
        long held = 0;
        do {
          T item = items.next();
          run.add(item);
          held += size.applyAsLong(item);
        } while (held < bytes && items.hasNext());
        return run;
      }
    };
  }

  static <T, R> Iterator<R> map(Iterator<T> items, Function<T, R> function) {
    return new Iterator<>() {
      @Override
      public boolean hasNext() {
        return items.hasNext();
      }

      @Override
      public R next() {
        return function.apply(items.next());
      }
    };
  }
}
