package io.sedonaj;

import org.jspecify.annotations.Nullable;

/** The body of a {@link SqlFunction}, for one row at a time. */
@FunctionalInterface
public interface RowFunction {
  /** Returns the result, in the Java form of its {@link SqlType}, or null. */
  @Nullable Object apply(Row arguments) throws Exception;
}
