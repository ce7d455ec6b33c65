package io.sedonaj.internal.bridge;

import io.sedonaj.Row;
import java.lang.ref.Reference;
import java.util.Collections;
import java.util.Iterator;
import java.util.List;
import java.util.Spliterators;
import java.util.function.Consumer;

/** A cursor's rows, with one batch of them on the heap at a time. */
final class RowSpliterator extends Spliterators.AbstractSpliterator<Row> {
  private final Cursor cursor;
  private Iterator<Row> batch = Collections.emptyIterator();

  RowSpliterator(Cursor cursor) {
    super(Long.MAX_VALUE, ORDERED | NONNULL);
    this.cursor = cursor;
  }

  @Override
  public boolean tryAdvance(Consumer<? super Row> action) {
    try {
      cursor.checkOpen();
      while (!batch.hasNext()) {
        batch = Collections.emptyIterator();
        List<Row> rows = cursor.nextRows();
        if (rows == null) {
          return false;
        }
        batch = rows.iterator();
      }
      action.accept(batch.next());
      return true;
    } finally {
      // The cursor is cancelled once this object is unreachable.
      Reference.reachabilityFence(this);
    }
  }
}
