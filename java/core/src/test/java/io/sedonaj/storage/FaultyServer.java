package io.sedonaj.storage;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.BufferedReader;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.OutputStream;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Function;
import java.util.function.IntFunction;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.zip.GZIPOutputStream;

/** A web server on loopback that notes each request, and misbehaves on demand. */
final class FaultyServer implements AutoCloseable {
  enum Fault {
    NONE,
    UNAVAILABLE,
    FORBIDDEN,
    HANGS_UP,
    BREAKS_OFF,
    IGNORES_RANGE,
    GIVES_NO_LENGTH,
    /** Sends all of the file with {@code Content-Encoding: gzip}. */
    COMPRESSES,
    /** As a bucket does with an object that was stored so: ranges count compressed bytes. */
    HOLDS_GZIP
  }

  /** {@code target} is the path and query as they were sent; header names are in lower case. */
  record Request(String method, String target, Map<String, String> headers, int bytes) {
    String path() {
      return target.split("\\?", 2)[0];
    }
  }

  private static final Pattern RANGE = Pattern.compile("bytes=(\\d*)-(\\d*)");

  private final ServerSocket socket = new ServerSocket(0, 256, InetAddress.getLoopbackAddress());
  private final Map<String, byte[]> files = new ConcurrentHashMap<>();
  private final Map<String, String> redirects = new ConcurrentHashMap<>();
  private final List<Request> requests = new CopyOnWriteArrayList<>();
  private IntFunction<Fault> faults = number -> Fault.NONE;
  private int answered;
  private volatile Function<Request, Optional<String>> interceptor = request -> Optional.empty();

  FaultyServer() throws IOException {
    inBackground(this::accept);
  }

  String url() {
    return "http://127.0.0.1:" + socket.getLocalPort();
  }

  /** Returns the file's URL. */
  String put(String path, byte[] bytes) {
    files.put(path, bytes);
    return url() + path;
  }

  /** Returns the URL that redirects. */
  String redirect(String path, String target) {
    redirects.put(path, target);
    return url() + path;
  }

  /** Sets the fault of each request for a file that exists from now on, counted from 0. */
  synchronized void misbehave(IntFunction<Fault> faults) {
    this.faults = faults;
    answered = 0;
  }

  List<Request> requests() {
    return requests;
  }

  /** Returns the requests for files that exist. */
  List<Request> hits() {
    return requests.stream().filter(request -> files.containsKey(request.path())).toList();
  }

  /** Has {@code interceptor} see each request first, and give its status and headers if it will. */
  void intercept(Function<Request, Optional<String>> interceptor) {
    this.interceptor = interceptor;
  }

  @Override
  public void close() throws IOException {
    socket.close();
  }

  private synchronized Fault nextFault() {
    return faults.apply(answered++);
  }

  private interface Work {
    void run() throws IOException;
  }

  private static void inBackground(Work work) {
    Runnable quietly =
        () -> {
          try {
            work.run();
          } catch (IOException expected) {
            // The server was closed, or a client had seen enough.
          }
        };
    var thread = new Thread(quietly);
    thread.setDaemon(true);
    thread.start();
  }

  private void accept() throws IOException {
    while (!socket.isClosed()) {
      Socket connection = socket.accept();
      inBackground(() -> serve(connection));
    }
  }

  private void serve(Socket connection) throws IOException {
    try (connection) {
      var in = new BufferedReader(new InputStreamReader(connection.getInputStream(), ISO_8859_1));
      String first = in.readLine();
      if (first == null) {
        return;
      }
      Map<String, String> headers = new HashMap<>();
      for (String line = in.readLine(); line != null && !line.isEmpty(); line = in.readLine()) {
        String[] header = line.split(": *", 2);
        headers.put(header[0].toLowerCase(Locale.ROOT), header[1]);
      }
      String[] words = first.split(" ", -1);
      answer(new Request(words[0], words[1], headers, 0), connection.getOutputStream());
    }
  }

  private void answer(Request request, OutputStream out) throws IOException {
    Optional<String> intercepted = interceptor.apply(request);
    if (intercepted.isPresent()) {
      requests.add(request);
      out.write(head(intercepted.get() + "\r\nContent-Length: 0"));
      return;
    }
    String path = request.path();
    Fault fault = files.containsKey(path) ? nextFault() : Fault.NONE;
    byte[] file = files.get(path);
    if (file != null
        && !List.of(Fault.UNAVAILABLE, Fault.FORBIDDEN, Fault.HANGS_UP).contains(fault)) {
      send(request, file, fault, out);
      return;
    }
    requests.add(request);
    String moved =
        redirects.containsKey(path) ? "302 Found\r\nLocation: " + redirects.get(path) : "";
    String status =
        switch (fault) {
          case UNAVAILABLE -> "503 Service Unavailable";
          case FORBIDDEN -> "403 Forbidden";
          default -> moved.isEmpty() ? "404 Not Found" : moved;
        };
    if (fault != Fault.HANGS_UP) {
      out.write(head(status + "\r\nContent-Length: 0"));
    }
  }

  static byte[] gzip(byte[] plain) throws IOException {
    var bytes = new ByteArrayOutputStream();
    try (var out = new GZIPOutputStream(bytes)) {
      out.write(plain);
    }
    return bytes.toByteArray();
  }

  private void send(Request request, byte[] plain, Fault fault, OutputStream out)
      throws IOException {
    boolean isGzip = fault == Fault.COMPRESSES || fault == Fault.HOLDS_GZIP;
    byte[] file = isGzip ? gzip(plain) : plain;
    Matcher range = RANGE.matcher(request.headers().getOrDefault("range", ""));
    int start = 0;
    int end = file.length;
    String head = "200 OK";
    if (range.matches()
        && !List.of(Fault.IGNORES_RANGE, Fault.GIVES_NO_LENGTH, Fault.COMPRESSES).contains(fault)) {
      long last = range.group(2).isEmpty() ? end : Long.parseUnsignedLong(range.group(2));
      if (range.group(1).isEmpty()) {
        start = (int) Math.max(0, end - last);
      } else {
        start = Integer.parseInt(range.group(1));
        end = (int) Math.min(end, last + 1);
      }
      if (start >= file.length) {
        out.write(head("416 Range Not Satisfiable\r\nContent-Range: bytes */" + file.length));
        return;
      }
      head =
          "206 Partial Content\r\nContent-Range: bytes %d-%d/%d"
              .formatted(start, end - 1, file.length);
    }
    head +=
        "\r\nETag: \""
            + Arrays.hashCode(file)
            + "\"\r\nLast-Modified: Mon, 01 Jan 2024 00:00:00 GMT";
    head += fault == Fault.GIVES_NO_LENGTH ? "" : "\r\nContent-Length: " + (end - start);
    head += isGzip ? "\r\nContent-Encoding: gzip" : "";
    int bytes =
        request.method().equals("HEAD") ? 0 : (end - start) / (fault == Fault.BREAKS_OFF ? 2 : 1);
    requests.add(new Request(request.method(), request.target(), request.headers(), bytes));
    out.write(head(head));
    out.write(file, start, bytes);
  }

  private static byte[] head(String statusAndHeaders) {
    return ("HTTP/1.1 " + statusAndHeaders + "\r\nConnection: close\r\n\r\n").getBytes(ISO_8859_1);
  }
}
