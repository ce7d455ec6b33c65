package io.sedonaj.storage;

import static org.junit.jupiter.api.Assertions.assertTrue;

import io.sedonaj.SedonaContext;
import io.sedonaj.testing.Await;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/** S3Proxy in a JVM of its own, on loopback. It checks signatures, and keeps buckets as folders. */
final class S3Proxy implements AutoCloseable {
  static final String KEY_ID = "test-key-id";
  static final String SECRET = "test-hush-hush";

  private final Process process;
  private final String endpoint;
  private final Path buckets;

  S3Proxy(Path folder) throws IOException {
    buckets = Files.createDirectory(folder.resolve("buckets"));
    try (var free = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
      endpoint = "http://127.0.0.1:" + free.getLocalPort();
    }
    Path properties = folder.resolve("s3proxy.properties");
    Files.write(
        properties,
        List.of(
            "s3proxy.endpoint=" + endpoint,
            "s3proxy.authorization=aws-v4",
            "s3proxy.identity=" + KEY_ID,
            "s3proxy.credential=" + SECRET,
            "s3proxy.metrics.enabled=false",
            "jclouds.provider=filesystem-nio2",
            "jclouds.identity=unused",
            "jclouds.credential=unused",
            "jclouds.filesystem.basedir=" + buckets));
    Path java = Path.of(System.getProperty("java.home"), "bin", "java");
    Path jar = Path.of(System.getProperty("sedonaj.root"), "java/core/target/servers/s3proxy.jar");
    Path log = folder.resolve("s3proxy.log");
    List<String> command =
        List.of(
            java.toString(),
            "-XX:TieredStopAtLevel=1",
            "-jar",
            jar.toString(),
            "--properties",
            properties.toString());
    process =
        new ProcessBuilder(command).redirectErrorStream(true).redirectOutput(log.toFile()).start();
    try {
      Await.until("S3Proxy listens", () -> !process.isAlive() || read(log).contains("Started"));
      assertTrue(process.isAlive(), () -> read(log));
    } catch (AssertionError failure) {
      close();
      throw failure;
    }
  }

  private static String read(Path log) {
    try {
      return Files.readString(log);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Makes a bucket, and returns the folder that holds its objects. */
  Path bucket(String name) throws IOException {
    return Files.createDirectory(buckets.resolve(name));
  }

  /** Returns a builder with this endpoint and working keys. */
  SedonaContext.Builder context() {
    return SedonaContext.builder()
        .set("sedona.s3.endpoint", endpoint)
        .set("sedona.s3.region", "us-east-1")
        .set("sedona.s3.access_key_id", KEY_ID)
        .set("sedona.s3.secret_access_key", SECRET);
  }

  @Override
  public void close() {
    process.destroyForcibly().onExit().join();
  }
}
