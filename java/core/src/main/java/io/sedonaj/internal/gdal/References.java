package io.sedonaj.internal.gdal;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Locale;
import java.util.Set;

/**
 * The files that a VRT or an {@code .aux.xml} names. GDAL's own parser reads the XML, since another
 * might see something else in it.
 */
final class References {
  private static final int TEXT = 1;
  private static final Set<String> NAMING = Set.of("sourcefilename", "sourcedataset");

  /** Elements and values through which GDAL reaches files in other ways, or runs code. */
  private static final Set<String> UNCHECKABLE =
      Set.of(
          "dempath",
          "geolocation",
          "geoloctransformer",
          "group",
          "overview_file",
          "pixelfunctioncode",
          "pixelfunctionlanguage",
          "processingsteps",
          "root_path",
          "verticalshiftgrids");

  private References() {}

  /** A {@code CPLXMLNode}: an element, attribute or text. */
  private record Node(long address) {
    boolean isText() {
      return Gdal.at(address).getInt(0) == TEXT;
    }

    String value() {
      return Gdal.text(Gdal.at(address).getAddress(8));
    }

    static List<Node> from(long first) {
      List<Node> nodes = new ArrayList<>();
      for (long next = first; next != 0; next = Gdal.at(next).getAddress(16)) {
        nodes.add(new Node(next));
      }
      return nodes;
    }

    List<Node> children() {
      return from(Gdal.at(address).getAddress(24));
    }

    List<String> texts() {
      return children().stream().filter(Node::isText).map(Node::value).toList();
    }
  }

  static List<String> in(String path) {
    long root = Gdal.api().CPLParseXMLFile(path);
    if (root == 0) {
      throw Errors.failure("it is not XML");
    }
    try {
      List<String> files = new ArrayList<>();
      Deque<Node> pending = new ArrayDeque<>(Node.from(root));
      for (Node node; (node = pending.poll()) != null; pending.addAll(node.children())) {
        String name = node.value().toLowerCase(Locale.ROOT);
        if (UNCHECKABLE.contains(name)) {
          throw refusal(node.value());
        }
        if (NAMING.contains(name)) {
          files.addAll(resolve(node, path.substring(0, path.lastIndexOf('/') + 1)));
        }
      }
      return files;
    } finally {
      Gdal.api().CPLDestroyXMLNode(root);
    }
  }

  private static List<String> resolve(Node source, String folder) {
    List<String> flags =
        source.children().stream()
            .filter(child -> child.value().equalsIgnoreCase("relativeToVRT"))
            .flatMap(child -> child.texts().stream())
            .toList();
    List<String> files = new ArrayList<>();
    for (String name : source.texts()) {
      if (!isPlainPath(name)) {
        throw refusal(name);
      }
      boolean isAbsolute = name.startsWith("/");
      // Kinds of source differ in what they take an absent or odd flag for, so both must be
      // allowed.
      if (!isAbsolute && !flags.equals(List.of("0"))) {
        files.add(folder + name);
      }
      if (isAbsolute || !flags.equals(List.of("1"))) {
        files.add(name);
      }
    }
    return files;
  }

  /** Returns false for what GDAL takes for a connection string, a URL or an inline dataset. */
  static boolean isPlainPath(String name) {
    return !name.matches("(?s)/vsi.*|.*[:<\\\\].*");
  }

  private static RuntimeException refusal(String what) {
    return Gdal.refused(
        "with allowLocations, GDAL's XML may only name plain paths, but it has '" + what + "'");
  }
}
