package io.sedonaj;

import java.time.Instant;
import java.util.Map;
import java.util.Optional;

/**
 * What a {@link CredentialSupplier} gives for one bucket.
 *
 * @param values named as after {@code sedona.s3.} and its like, such as {@code access_key_id}; with
 *     none, the context's settings hold
 * @param expires when they stop working
 */
public record StoreCredentials(Map<String, String> values, Optional<Instant> expires) {
  /** Copies {@code values}. */
  public StoreCredentials {
    values = Map.copyOf(values);
  }

  /** Leaves out the secrets. */
  @Override
  public String toString() {
    return "StoreCredentials" + values.keySet();
  }
}
