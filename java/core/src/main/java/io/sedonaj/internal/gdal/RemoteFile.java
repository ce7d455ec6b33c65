package io.sedonaj.internal.gdal;

import io.sedonaj.StorageException;
import java.nio.ByteBuffer;
import java.util.Optional;

/** A file of a {@link Mount} that GDAL has open. One thread at a time uses it. */
final class RemoteFile {
  private static final int PAGE_BYTES = 64 << 10;
  private static final int MOST_FETCHED_BYTES = 8 << 20;
  private static final int HEADER_BYTES = 2 * Long.BYTES;

  private final String mount;
  private final String path;
  private final long stamp;
  final long size;

  private long position;
  private boolean isPastEnd;
  private ByteBuffer window = ByteBuffer.allocate(0);
  private long windowStart;

  private RemoteFile(String mount, String path, ByteBuffer header) {
    this.mount = mount;
    this.path = path;
    size = header.getLong();
    stamp = header.getLong();
  }

  /** Takes a mount's id and a path in it, such as {@code id/a/b.jp2}. */
  static Optional<RemoteFile> open(String name) {
    int slash = name.indexOf('/');
    if (slash < 0) {
      return Optional.empty();
    }
    String id = name.substring(0, slash);
    String path = name.substring(slash);
    return Mount.attempt(id, mount -> mount.read(path, 0, 0))
        .map(header -> new RemoteFile(id, path, header));
  }

  long position() {
    return position;
  }

  void seek(long target) {
    position = target;
    isPastEnd = false;
  }

  boolean isPastEnd() {
    return isPastEnd;
  }

  /** Copies up to {@code wanted} bytes to {@code address}, and returns how many. */
  long read(long address, long wanted) {
    long copied = 0;
    while (copied < wanted && position >= 0 && position < size && reach(wanted - copied)) {
      int from = (int) (position - windowStart);
      int count = (int) Math.min(wanted - copied, window.limit() - from);
      Gdal.at(address).put(copied, window.array(), HEADER_BYTES + from, count);
      copied += count;
      position += count;
    }
    isPastEnd |= copied < wanted;
    return copied;
  }

  /** Moves the window to the position, and returns whether that could be done. */
  private boolean reach(long wanted) {
    long windowEnd = windowStart + window.limit();
    if (windowStart <= position && position < windowEnd) {
      return true;
    }
    // Reading on is a sign of more to come.
    long ahead = position == windowEnd ? 2L * window.limit() : 0;
    long start = position - position % PAGE_BYTES;
    long bytes = Math.min(Math.max(ahead, position - start + wanted), MOST_FETCHED_BYTES);
    int length = (int) (bytes + PAGE_BYTES - 1) / PAGE_BYTES * PAGE_BYTES;
    Optional<ByteBuffer> fetched =
        Mount.attempt(mount, known -> Optional.of(fetch(known, start, length)));
    if (fetched.isPresent()) {
      window = fetched.get();
      windowStart = start;
    }
    return fetched.isPresent();
  }

  private ByteBuffer fetch(Mount known, long start, int length) {
    return known
        .read(path, start, length)
        .filter(answer -> answer.getLong(Long.BYTES) == stamp)
        .orElseThrow(
            () ->
                new StorageException(
                    path + ": the file changed while the query was reading it; run it again", null))
        .position(HEADER_BYTES)
        .slice();
  }
}
