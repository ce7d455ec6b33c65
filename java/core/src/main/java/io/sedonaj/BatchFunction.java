package io.sedonaj;

import org.apache.arrow.vector.FieldVector;
import org.apache.arrow.vector.VectorSchemaRoot;

/** The body of a {@link SqlFunction}, for a batch of rows at a time. */
@FunctionalInterface
public interface BatchFunction {
  /**
   * Sets a result for each row; one that is left unset is NULL. The engine owns all the vectors,
   * which live only during this call.
   *
   * @param arguments a column for each argument, in the engine's own memory: do not change them
   * @param result an empty vector of the declared type, to fill with {@code setSafe}
   */
  void apply(VectorSchemaRoot arguments, FieldVector result) throws Exception;
}
