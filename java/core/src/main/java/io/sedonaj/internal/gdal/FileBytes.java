package io.sedonaj.internal.gdal;

import io.sedonaj.QueryCancelledException;
import java.io.InputStream;
import java.util.Arrays;

/** A file that GDAL has opened. */
final class FileBytes extends InputStream {
  private long file;

  FileBytes(long file) {
    this.file = file;
  }

  /** Returns false for what is no file. */
  static boolean startsWith(String path, byte[] signature) {
    long file = Gdal.api().VSIFOpenL(path, "rb");
    if (file == 0) {
      return false;
    }
    try (var input = new FileBytes(file)) {
      byte[] start = new byte[signature.length];
      return input.read(start, 0, start.length) > 0 && Arrays.equals(start, signature);
    }
  }

  @Override
  public int read() {
    byte[] one = new byte[1];
    return read(one, 0, 1) < 0 ? -1 : Byte.toUnsignedInt(one[0]);
  }

  @Override
  public int read(byte[] target, int offset, int length) {
    if (Thread.currentThread().isInterrupted()) {
      throw new QueryCancelledException("the query was cancelled", null);
    }
    byte[] bytes = new byte[length];
    int count = (int) Gdal.api().VSIFReadL(bytes, 1, length, file);
    System.arraycopy(bytes, 0, target, offset, count);
    return count == 0 && length > 0 ? -1 : count;
  }

  /** Told of no more bytes, Java's gzip reader stops after the first of several members. */
  @Override
  public int available() {
    return 1;
  }

  @Override
  public void close() {
    if (file != 0) {
      Gdal.api().VSIFCloseL(file);
      file = 0;
    }
  }
}
