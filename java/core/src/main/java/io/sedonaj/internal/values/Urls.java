package io.sedonaj.internal.values;

import java.util.regex.Pattern;

/** Keeps the passwords and signatures of URLs out of what is printed. */
public final class Urls {
  private static final Pattern USER = Pattern.compile("://[^/?]*@");
  private static final Pattern QUERY = Pattern.compile("(://[^?]*\\?)[^#]*");

  private Urls() {}

  /** Returns a location or a band's URI without its user and its query. */
  public static String redact(String uri) {
    return QUERY.matcher(USER.matcher(uri).replaceFirst("://***@")).replaceFirst("$1***");
  }
}
