package io.sedonaj.internal.gdal;

import java.util.List;
import java.util.Optional;

/** Numbers that change whenever local files do. */
final class Stamps {
  /** Room for any {@code struct stat}. */
  private static final int STAT_WORDS = 32;

  /** Where 64-bit Linux keeps the inode, the size, and the times of the last write and change. */
  private static final int[] TELLING_WORDS = {1, 6, 11, 12, 13, 14};

  static final int SIZE_WORD = 6;
  private static final long MIXER = 0x9E3779B97F4A7C15L;

  private Stamps() {}

  /** Asks GDAL, since Java cannot name a file that is not ASCII under the C locale. */
  static Optional<Long> of(String path) {
    long[] stat = new long[STAT_WORDS];
    if (path.startsWith("/vsi") || Gdal.api().VSIStatL(path, stat) != 0) {
      return Optional.empty();
    }
    long stamp = 0;
    for (int word : TELLING_WORDS) {
      stamp = mix(stamp, stat[word]);
    }
    return Optional.of(stamp);
  }

  /** Returns the bytes of a file, remote or not; -1 if it is not there. */
  static long size(String path) {
    long[] stat = new long[STAT_WORDS];
    return Gdal.api().VSIStatL(path, stat) == 0 ? stat[SIZE_WORD] : -1;
  }

  /** Returns none unless all the files are local, and exist. */
  static Optional<Long> ofAll(List<String> paths) {
    Optional<Long> stamp = paths.isEmpty() ? Optional.empty() : Optional.of(0L);
    for (String path : paths) {
      stamp = stamp.flatMap(earlier -> of(path).map(own -> mix(earlier, own)));
    }
    return stamp;
  }

  private static long mix(long stamp, long word) {
    return Long.rotateLeft((stamp ^ word) * MIXER, 29);
  }
}
