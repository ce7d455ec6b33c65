package io.sedonaj;

/**
 * Gives every new context functions, also where no code of yours makes it, as on Spark's executors.
 * Name the implementation in {@code META-INF/services/io.sedonaj.FunctionProvider}, or in a
 * module's {@code provides}.
 */
public interface FunctionProvider {
  /** Registers the functions with a context that is not yet in use. */
  void register(SedonaContext context);
}
