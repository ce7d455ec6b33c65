package io.sedonaj.internal.gdal;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.LongConsumer;
import java.util.stream.Stream;

/**
 * The files that an HDF5 or NetCDF-4 file leads to, through external links, virtual datasets and
 * external storage. The library that would follow them lists them, and opens none.
 */
final class Hdf5Links {
  private static final int HARD_LINK = 0;
  private static final int SOFT_LINK = 1;
  private static final int EXTERNAL_LINK = 64;
  private static final int DATASET = 5;
  private static final int VIRTUAL = 3;
  private static final int NATIVE_ORDER = 2;

  /** Longer than any path. */
  private static final int NAME_BYTES = 8192;

  private static final List<String> SEARCH_PATHS =
      List.of("HDF5_EXT_PREFIX", "HDF5_VDS_PREFIX", "HDF5_EXTFILE_PREFIX");

  private record Link(String name, int type) {}

  private static final ThreadLocal<List<Link>> VISITED = ThreadLocal.withInitial(ArrayList::new);

  /** A constant, since the native code for a callback lasts only while its object is reachable. */
  private static final GdalApi.LinkVisitor VISITOR =
      (group, name, info, data) -> {
        VISITED.get().add(new Link(Gdal.text(name), Gdal.at(info).getInt(0)));
        return 0;
      };

  private final GdalApi api = Gdal.api();
  private final String folder;
  private final Set<String> datasets = new LinkedHashSet<>();
  private final Set<String> fallbacks = new LinkedHashSet<>();
  private final Set<String> plain = new LinkedHashSet<>();

  private Hdf5Links(String path) {
    folder = path.substring(0, path.lastIndexOf('/') + 1);
  }

  /** Returns what {@code Links} of {@code gdal/confinement.rs} holds for a local file. */
  static Map<String, List<String>> in(String path) {
    var links = new Hdf5Links(path);
    if (isHdf5(path)) {
      links.readFile(path);
    }
    return Map.of(
        "datasets", List.copyOf(links.datasets),
        "fallbacks", List.copyOf(links.fallbacks),
        "plain", List.copyOf(links.plain));
  }

  private static boolean isHdf5(String path) {
    GdalApi api = Gdal.api();
    // Without either driver, nothing reads HDF5, and its functions may be missing.
    return Stream.of("HDF5", "netCDF").anyMatch(name -> api.GDALGetDriverByName(name) != 0)
        && api.H5Fis_hdf5(path) > 0;
  }

  private void readFile(String path) {
    using(
        api.H5Fopen(path, 0, 0),
        file -> {
          for (Link link : links(file)) {
            switch (link.type()) {
              case HARD_LINK -> using(api.H5Oopen(file, exact(link.name()), 0), this::readObject);
              case EXTERNAL_LINK -> addDataset(externalFile(file, exact(link.name())));
              default -> check(link.type() == SOFT_LINK);
            }
          }
        });
  }

  private List<Link> links(long file) {
    try {
      check(visit(file) >= 0);
      return VISITED.get();
    } finally {
      VISITED.remove();
    }
  }

  private int visit(long file) {
    try {
      return api.H5Lvisit2(file, 0, NATIVE_ORDER, VISITOR, 0);
    } catch (UnsatisfiedLinkError olderThanVersion12) {
      return api.H5Lvisit(file, 0, NATIVE_ORDER, VISITOR, 0);
    }
  }

  private String externalFile(long file, String link) {
    byte[] value = new byte[NAME_BYTES];
    check(api.H5Lget_val(file, link, value, value.length, 0) >= 0);
    // A byte of flags comes first.
    return text(value, 1);
  }

  private void readObject(long object) {
    if (api.H5Iget_type(object) == DATASET) {
      using(api.H5Dget_create_plist(object), this::readStorage);
    }
  }

  private void readStorage(long properties) {
    byte[] name = new byte[NAME_BYTES];
    int external = api.H5Pget_external_count(properties);
    int layout = api.H5Pget_layout(properties);
    check(external >= 0 && layout >= 0);
    for (int index = 0; index < external; index++) {
      check(api.H5Pget_external(properties, index, name.length, name, 0, 0) >= 0);
      plain.add(plainPath(text(name, 0)));
    }
    long[] sources = {0};
    check(layout != VIRTUAL || api.H5Pget_virtual_count(properties, sources) >= 0);
    for (long index = 0; index < sources[0]; index++) {
      check(api.H5Pget_virtual_filename(properties, index, name, name.length) >= 0);
      String source = text(name, 0);
      if (source.contains("%")) {
        throw refusal(source);
      }
      if (!source.equals(".")) {
        addDataset(source);
      }
    }
  }

  /** Where the first place does not open, the library looks beside the file and then from here. */
  private void addDataset(String name) {
    boolean isAbsolute = plainPath(name).startsWith("/");
    datasets.add(isAbsolute ? name : folder + name);
    String relative = isAbsolute ? name.substring(name.lastIndexOf('/') + 1) : name;
    fallbacks.addAll(List.of(folder + relative, "./" + relative));
  }

  private static String plainPath(String name) {
    if (!References.isPlainPath(name)
        || SEARCH_PATHS.stream().anyMatch(variable -> System.getenv(variable) != null)) {
      throw refusal(name);
    }
    return name;
  }

  private static String text(byte[] buffer, int start) {
    int end = start;
    while (end < buffer.length - 1 && buffer[end] != 0) {
      end++;
    }
    check(end < buffer.length - 1);
    return exact(new String(buffer, start, end - start, UTF_8));
  }

  /** A name that is not UTF-8 would stand for another once it is decoded. */
  private static String exact(String name) {
    check(name.indexOf('\uFFFD') < 0);
    return name;
  }

  private void using(long id, LongConsumer use) {
    check(id >= 0);
    try {
      use.accept(id);
    } finally {
      api.H5Idec_ref(id);
    }
  }

  private static void check(boolean succeeded) {
    if (!succeeded) {
      throw Gdal.refused("with allowLocations, an HDF5 file's links must be listed, which failed");
    }
  }

  private static RuntimeException refusal(String name) {
    return Gdal.refused(
        "with allowLocations, an HDF5 file may only name plain paths, but it has '" + name + "'");
  }
}
