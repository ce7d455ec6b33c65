package io.sedonaj.internal.gdal;

import java.util.Optional;

/** Some pixels of a file. */
sealed interface Item {
  /**
   * A 2-D band, as GDAL's raster drivers show it, or its mask.
   *
   * @param number counted from 1, among the variable's bands
   * @param overview 0 is full resolution
   */
  record Band(int number, int overview, Optional<String> variable, boolean mask) implements Item {
    static Band parse(Members band) {
      return new Band(
          Math.toIntExact(band.number("number")),
          (int) Math.min(band.number("overview"), Integer.MAX_VALUE),
          band.optionalText("variable"),
          band.flag("mask"));
    }

    Band sibling(int other) {
      return new Band(other, overview, variable, mask);
    }
  }

  /** A whole variable, with all its axes. Slashes part the names in its path. */
  record Array(String path) implements Item {}

  static Item parse(Members item) {
    return item.optionalText("path").<Item>map(Array::new).orElseGet(() -> Band.parse(item));
  }
}
