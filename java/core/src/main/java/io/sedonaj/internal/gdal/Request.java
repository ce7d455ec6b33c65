package io.sedonaj.internal.gdal;

import java.util.List;
import java.util.Optional;

/** The enum {@code Request} of {@code gdal/protocol.rs}, which says what each is answered with. */
sealed interface Request {
  /** A request that any worker can answer. */
  sealed interface OfFile extends Request {
    Handle file();
  }

  /** What a file is, and what it leads to. */
  enum Question {
    DRIVER,
    REFERENCES,
    LINKS,
    OVERVIEW_FILE,
    TABLES
  }

  record Inspect(Handle file, Question question) implements OfFile {}

  record Describe(Handle file, Item.Band band) implements OfFile {}

  record Metadata(Handle file, Item.Band band) implements OfFile {}

  record Arrays(Handle file) implements OfFile {}

  record Labels(Handle file, String array) implements OfFile {}

  record Layout(Handle file, Item item) implements OfFile {}

  record Read(Handle file, List<Claims> windows) implements OfFile {}

  record Forget(String path, boolean downloads, long cacheBytes) implements Request {}

  record Scratch(List<String> names) implements Request {}

  record Open(long id, Handle file, Optional<String> layer) implements Request {}

  record Next(long id) implements Request {}

  record Create(
      long id,
      String path,
      String layer,
      String geometry,
      Optional<String> crs,
      List<PackageWriter.Column> columns)
      implements Request {}

  record Write(long id) implements Request {}

  record Finish(long id) implements Request {}

  record Close(long id) implements Request {}

  static Request parse(Members request, Stores stores) {
    String op = request.text("op");
    return switch (op) {
      case "Forget" ->
          new Forget(
              request.text("path"), request.flag("downloads"), request.number("cache_bytes"));
      case "Scratch" -> new Scratch(request.texts("names"));
      case "Next" -> new Next(request.number("id"));
      case "Create" ->
          new Create(
              request.number("id"),
              request.text("path"),
              request.text("layer"),
              request.text("geometry"),
              request.optionalText("crs"),
              request.objects("columns").stream().map(PackageWriter.Column::parse).toList());
      case "Write" -> new Write(request.number("id"));
      case "Finish" -> new Finish(request.number("id"));
      case "Close" -> new Close(request.number("id"));
      default -> parse(op, Handle.parse(request.object("file"), stores), request);
    };
  }

  private static Request parse(String op, Handle file, Members request) {
    return switch (op) {
      case "Inspect" -> new Inspect(file, Question.valueOf(request.text("question")));
      case "Describe" -> new Describe(file, Item.Band.parse(request.object("band")));
      case "Metadata" -> new Metadata(file, Item.Band.parse(request.object("band")));
      case "Arrays" -> new Arrays(file);
      case "Labels" -> new Labels(file, request.text("array"));
      case "Layout" -> new Layout(file, Item.parse(request.object("item")));
      case "Read" ->
          new Read(file, request.objects("windows").stream().map(Claims::parse).toList());
      case "Open" -> new Open(request.number("id"), file, request.optionalText("layer"));
      default -> throw new IllegalArgumentException("GDAL has no answer to " + op);
    };
  }
}
