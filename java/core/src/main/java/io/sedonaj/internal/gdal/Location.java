package io.sedonaj.internal.gdal;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.sedonaj.internal.values.Json;
import java.net.URI;
import java.net.URLDecoder;
import java.util.HashMap;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * A location as GDAL names it.
 *
 * @param config the options that hold while GDAL reads it. The credentials among them are for the
 *     names such as {@code /vsis3/…} in a VRT, which GDAL fetches by itself
 */
record Location(
    String path, Optional<Mount> mount, boolean isConfined, Map<String, String> config) {
  private static final Pattern BUCKET =
      Pattern.compile("(?is)(s3a?|gs|gcs|az|abfss?|wasbs?)://[^/]+(.*)");
  private static final Pattern FILE = Pattern.compile("(?is)file:(?://(?:localhost)?)?(/.*)");
  private static final Pattern WEB = Pattern.compile("(?is)https?://[^/?#]*([^?#]*).*");

  private static final Map<String, String> ALWAYS =
      Map.of(
          // Otherwise a JPEG that is cut short ends in grey.
          "GDAL_ERROR_ON_LIBJPEG_WARNING", "YES",
          "CPL_VSIL_GZIP_WRITE_PROPERTIES", "NO",
          "GDAL_HTTP_MAX_RETRY", "4",
          "GDAL_HTTP_RETRY_DELAY", "0.2",
          "GDAL_HTTP_CONNECTTIMEOUT", "30",
          "GDAL_HTTP_LOW_SPEED_LIMIT", "1",
          "GDAL_HTTP_LOW_SPEED_TIME", "30");

  private static final Map<String, String> S3_KEYS =
      Map.of(
          "region", "AWS_REGION",
          "access_key_id", "AWS_ACCESS_KEY_ID",
          "secret_access_key", "AWS_SECRET_ACCESS_KEY",
          "session_token", "AWS_SESSION_TOKEN",
          "anonymous", "AWS_NO_SIGN_REQUEST");
  private static final Map<String, String> AZURE_KEYS =
      Map.of(
          "endpoint", "CPL_AZURE_ENDPOINT",
          "account_name", "AZURE_STORAGE_ACCOUNT",
          "account_key", "AZURE_STORAGE_ACCESS_KEY",
          "sas_token", "AZURE_STORAGE_SAS_TOKEN",
          "bearer_token", "AZURE_STORAGE_ACCESS_TOKEN",
          "anonymous", "AZURE_NO_SIGN_REQUEST");

  /**
   * Translates a path or URL. Anything else, such as {@code NETCDF:"a.nc":tas}, stays as it is.
   *
   * @param confined whether the context has allowed locations
   */
  static Location of(
      String location,
      Map<String, String> options,
      boolean confined,
      Function<String, Mount> mounts) {
    if (location.indexOf('\0') >= 0) {
      throw Gdal.refused("a location cannot hold a NUL");
    }
    Map<String, String> config = new HashMap<>(ALWAYS);
    Matcher bucket = BUCKET.matcher(location);
    Matcher web = WEB.matcher(location);
    if (!web.matches() && !bucket.matches()) {
      return new Location(localPath(location), Optional.empty(), confined, config);
    }
    config.put("GDAL_DISABLE_READDIR_ON_OPEN", "YES");
    if (bucket.matches()) {
      switch (bucket.group(1).toLowerCase(Locale.ROOT).charAt(0)) {
        case 's' -> s3(options, config);
        case 'g' -> gcs(options, config);
        default -> rename(options, AZURE_KEYS, config);
      }
    }
    Mount mount = mounts.apply(location);
    String path =
        RemoteFiles.PREFIX
            + mount.id()
            + (web.matches() ? web.group(1).replaceFirst("^$", "/") : bucket.group(2));
    return new Location(path, Optional.of(mount), confined, config);
  }

  boolean isRemote() {
    return mount.isPresent();
  }

  private static String localPath(String location) {
    Matcher file = FILE.matcher(location);
    if (file.matches()) {
      return URLDecoder.decode(file.group(1).replace("+", "%2B"), UTF_8);
    }
    // Without a folder in front, GDAL may take a file's name for a connection string.
    boolean isRelative = !location.startsWith("/") && Stamps.of("./" + location).isPresent();
    return isRelative ? "./" + location : location;
  }

  private static void s3(Map<String, String> options, Map<String, String> config) {
    rename(options, S3_KEYS, config);
    if (options.containsKey("access_key_id")) {
      // The environment's token belongs to the environment's key.
      config.putIfAbsent("AWS_SESSION_TOKEN", "");
    }
    if ("true".equals(options.get("requester_pays"))) {
      config.put("AWS_REQUEST_PAYER", "requester");
    }
    String endpoint = options.getOrDefault("endpoint", System.getenv("AWS_ENDPOINT_URL"));
    if (endpoint != null) {
      URI url = URI.create(endpoint.replaceAll("/+$", ""));
      config.put("AWS_S3_ENDPOINT", url.getRawAuthority() + url.getRawPath());
      config.put("AWS_HTTPS", "https".equalsIgnoreCase(url.getScheme()) ? "YES" : "NO");
      config.put("AWS_VIRTUAL_HOSTING", "NO");
    }
  }

  private static void gcs(Map<String, String> options, Map<String, String> config) {
    rename(options, Map.of("anonymous", "GS_NO_SIGN_REQUEST"), config);
    String endpoint = options.get("endpoint");
    if (endpoint != null) {
      config.put("CPL_GS_ENDPOINT", endpoint.replaceAll("/*$", "") + "/");
    }
    String token = options.get("bearer_token");
    if (token != null) {
      config.put("GS_NO_SIGN_REQUEST", "YES");
      config.put("GDAL_HTTP_HEADERS", "Authorization: Bearer " + token);
    }
    String account = options.get("service_account_key");
    if (account != null && Json.parse(account.getBytes(UTF_8)) instanceof Map<?, ?> key) {
      config.put("GS_OAUTH2_PRIVATE_KEY", String.valueOf(key.get("private_key")));
      config.put("GS_OAUTH2_CLIENT_EMAIL", String.valueOf(key.get("client_email")));
    }
  }

  private static void rename(
      Map<String, String> options, Map<String, String> names, Map<String, String> config) {
    names.forEach(
        (ours, theirs) -> {
          String value = options.get(ours);
          if (value != null) {
            config.put(theirs, value);
          }
        });
  }

  /** Runs {@code work} with this location's options set on this thread. */
  <T> T configured(Supplier<T> work) {
    GdalApi api = Gdal.api();
    config.forEach(api::CPLSetThreadLocalConfigOption);
    try {
      return mount.isPresent() ? mount.get().during(work) : work.get();
    } finally {
      config.keySet().forEach(key -> api.CPLSetThreadLocalConfigOption(key, null));
    }
  }

  /** Leaves out the credentials. */
  @Override
  public String toString() {
    return path;
  }
}
