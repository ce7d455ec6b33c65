package io.sedonaj.internal.gdal;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.net.URLDecoder;
import java.util.Optional;

/** {@code <location>#band=N[&overview=n][&unscale=true][&variable=…][&mask=true]}, as in Rust. */
record BandUri(
    String location,
    int band,
    int overview,
    boolean unscale,
    Optional<String> variable,
    boolean mask) {

  /** A URI with no {@code #band=} fragment is all location, and means band 1. */
  static BandUri parse(String uri) {
    int hash = uri.lastIndexOf('#');
    if (hash < 0 || !uri.startsWith("band=", hash + 1)) {
      return new BandUri(uri, 1, 0, false, Optional.empty(), false);
    }
    int band = 1;
    int overview = 0;
    boolean unscale = false;
    boolean mask = false;
    Optional<String> variable = Optional.empty();
    for (String entry : uri.substring(hash + 1).split("&", -1)) {
      String value = entry.substring(entry.indexOf('=') + 1);
      if (entry.matches("band=0*[1-9]\\d{0,8}")) {
        band = Integer.parseInt(value);
      } else if (entry.matches("overview=\\d{1,9}")) {
        overview = Integer.parseInt(value);
      } else if (entry.matches("unscale=(true|false)")) {
        unscale = Boolean.parseBoolean(value);
      } else if (entry.matches("mask=(true|false)")) {
        mask = Boolean.parseBoolean(value);
      } else if (entry.startsWith("variable=")) {
        variable = Optional.of(URLDecoder.decode(value.replace("+", "%2B"), UTF_8));
      } else {
        throw Gdal.invalid("'" + entry + "' is not valid in a band's URI");
      }
    }
    return new BandUri(uri.substring(0, hash), band, overview, unscale, variable, mask);
  }

  BandUri withBand(int number) {
    return new BandUri(location, number, overview, unscale, variable, mask);
  }

  BandUri ofMask() {
    return new BandUri(location, band, overview, false, variable, true);
  }

  @Override
  public String toString() {
    Optional<String> escaped =
        variable.map(name -> name.replace("%", "%25").replace("&", "%26").replace("#", "%23"));
    return (location + "#band=" + band)
        + (overview > 0 ? "&overview=" + overview : "")
        + (unscale ? "&unscale=true" : "")
        + escaped.map(name -> "&variable=" + name).orElse("")
        + (mask ? "&mask=true" : "");
  }
}
