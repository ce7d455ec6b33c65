package io.sedonaj;

import java.io.IOException;

/** Gives credentials that expire; see {@link SedonaContext.Builder#credentials}. */
@FunctionalInterface
public interface CredentialSupplier {
  /**
   * Called on a daemon thread when a bucket is first used, and again shortly before the answer
   * expires. It may block.
   *
   * @param bucket a URL such as {@code s3://name}
   */
  StoreCredentials credentials(String bucket) throws IOException;
}
