package io.sedonaj.spark;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Objects;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.spark.scheduler.SparkListener;
import org.apache.spark.scheduler.SparkListenerTaskEnd;
import org.apache.spark.sql.SparkSession;

/** A master, two workers and two executor JVMs of one core each, all on loopback. */
final class LocalCluster {
  private LocalCluster() {}

  static SparkSession.Builder builder(int executorMebibytes) {
    Path home = Path.of(Objects.requireNonNull(System.getenv("SPARK_HOME"), "SPARK_HOME"));
    try {
      // Enough for the workers to take the folder for an installation.
      Files.createDirectories(home.resolve("jars"));
      Files.writeString(home.resolve("RELEASE"), "");
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return SparkSession.builder()
        .master("local-cluster[2,1," + executorMebibytes + "]")
        .config("spark.executor.memory", executorMebibytes + "m")
        .config("spark.executor.cores", 1)
        .config("spark.executor.extraClassPath", System.getProperty("java.class.path"))
        .config("spark.driver.host", "127.0.0.1")
        .config("spark.driver.bindAddress", "127.0.0.1")
        .config("spark.master.rest.enabled", false)
        .config("spark.ui.enabled", false)
        .config("spark.sql.shuffle.partitions", 2)
        .config("spark.sql.warehouse.dir", home.resolve("warehouse").toString())
        .config("spark.scheduler.minRegisteredResourcesRatio", 1.0)
        .config("spark.cores.max", 2);
  }

  /** Runs {@code job}, and returns how many bytes its tasks wrote to shuffles. */
  static long shuffledBytes(SparkSession spark, Runnable job) {
    var bytes = new AtomicLong();
    var listener =
        new SparkListener() {
          @Override
          public void onTaskEnd(SparkListenerTaskEnd end) {
            bytes.addAndGet(end.taskMetrics().shuffleWriteMetrics().bytesWritten());
          }
        };
    spark.sparkContext().addSparkListener(listener);
    try {
      job.run();
      spark.sparkContext().listenerBus().waitUntilEmpty();
    } catch (TimeoutException e) {
      throw new IllegalStateException(e);
    } finally {
      spark.sparkContext().removeSparkListener(listener);
    }
    return bytes.get();
  }
}
