package io.sedonaj.spark;

import io.sedonaj.CredentialSupplier;
import io.sedonaj.SedonaContext;
import java.util.ServiceLoader;
import java.util.regex.Pattern;
import org.apache.spark.SparkConf;
import org.apache.spark.SparkEnv;
import org.jspecify.annotations.Nullable;
import scala.Tuple2;

/** The one context of this JVM, which all its tasks share, set up from Spark's configuration. */
final class Engine {
  private static final String PREFIX = "spark.sedonaj.";
  static final String PIXELS_PER_TASK = PREFIX + "pixelsPerTask";
  private static final String MEMORY_LIMIT = PREFIX + "memoryLimit";
  private static final String ALLOW_LOCATIONS = PREFIX + "allowLocations";
  private static final String THREADS_PROPERTY = "sedonaj.threads";
  private static final String SECRET = "secret.";
  private static final Pattern SECRET_NAME = Pattern.compile("^(s3|gcs|azure)\\..*_(key|token)$");
  private static final String USUAL_REDACTION = "(?i)secret|password|token|access[.]?key";
  private static final long MIB = 1 << 20;

  private static @Nullable SparkEnv owner;
  private static @Nullable SedonaContext context;

  private Engine() {}

  static synchronized SedonaContext context() {
    SparkEnv env = SparkEnv.get();
    if (context != null && !env.equals(owner)) {
      // A driver may stop Spark and start it again with other settings.
      context.close();
      context = null;
    }
    if (context == null) {
      context = create(env.conf(), !env.executorId().equals("driver"));
      owner = env;
    }
    return context;
  }

  private static SedonaContext create(SparkConf conf, boolean isExecutor) {
    SedonaContext.Builder builder = SedonaContext.builder();
    if (isExecutor) {
      builder.memoryLimit(bytesOutsideHeap(conf) / 2);
      if (conf.contains("spark.executor.cores") && System.getProperty(THREADS_PROPERTY) == null) {
        System.setProperty(THREADS_PROPERTY, conf.get("spark.executor.cores"));
      }
    }
    for (Tuple2<String, String> setting : conf.getAllWithPrefix(PREFIX)) {
      String key = setting._1();
      switch (PREFIX + key) {
        case PIXELS_PER_TASK -> {}
        case MEMORY_LIMIT -> builder.memoryLimit(conf.getSizeAsBytes(MEMORY_LIMIT));
        case ALLOW_LOCATIONS -> builder.allowLocations(setting._2().strip().split("\\s*,\\s*"));
        default -> builder.set(engineKey(key, setting._2(), conf), setting._2());
      }
    }
    ServiceLoader.load(CredentialSupplier.class).findFirst().ifPresent(builder::credentials);
    return builder.build();
  }

  /** Returns the engine's name for a setting. Refuses a secret that Spark would show and log. */
  static String engineKey(String key, String value, SparkConf conf) {
    String name = key.startsWith(SECRET) ? key.substring(SECRET.length()) : key;
    Pattern hidden = Pattern.compile(conf.get("spark.redaction.regex", USUAL_REDACTION));
    if (SECRET_NAME.matcher(name).find()
        && !hidden.matcher(PREFIX + key).find()
        && !hidden.matcher(value).find()) {
      throw new IllegalArgumentException(
          "Spark's UI and event log show the value of %s; name it %s, or make spark.redaction.regex match it"
              .formatted(PREFIX + key, PREFIX + SECRET + name));
    }
    return name.startsWith("datafusion.") ? name : "sedona." + name;
  }

  /** What Spark asks of the cluster for an executor, beyond its heap. */
  static long bytesOutsideHeap(SparkConf conf) {
    double share = conf.getDouble("spark.executor.memoryOverheadFactor", 0.1);
    long usual =
        Math.max(
            conf.getSizeAsMb("spark.executor.minMemoryOverhead", "384"),
            (long) (share * conf.getSizeAsMb("spark.executor.memory", "1g")));
    long overhead = conf.getSizeAsMb("spark.executor.memoryOverhead", Long.toString(usual)) * MIB;
    return conf.getBoolean("spark.memory.offHeap.enabled", false)
        ? overhead + conf.getSizeAsBytes("spark.memory.offHeap.size", "0")
        : overhead;
  }
}
