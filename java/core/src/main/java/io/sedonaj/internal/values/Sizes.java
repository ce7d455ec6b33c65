package io.sedonaj.internal.values;

import java.math.BigDecimal;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Reads sizes such as {@code 512m}, {@code 1.5G} and {@code 2GiB}, all in powers of 1024. */
public final class Sizes {
  private static final Pattern SIZE = Pattern.compile("([0-9]*\\.?[0-9]+) ?(?:([kmgt])i?)?b?");

  private Sizes() {}

  public static long bytes(String text) {
    Matcher size = SIZE.matcher(text.toLowerCase(Locale.ROOT));
    if (size.matches()) {
      int power = size.group(2) == null ? 0 : 1 + "kmgt".indexOf(size.group(2));
      var bytes = new BigDecimal(size.group(1)).multiply(BigDecimal.valueOf(1024).pow(power));
      if (bytes.toBigInteger().bitLength() < Long.SIZE && bytes.longValue() > 0) {
        return bytes.longValue();
      }
    }
    throw new IllegalArgumentException("'" + text + "' is not a size such as 512m");
  }
}
