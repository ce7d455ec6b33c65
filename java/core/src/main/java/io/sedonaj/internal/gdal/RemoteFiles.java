package io.sedonaj.internal.gdal;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import jnr.ffi.Pointer;
import jnr.ffi.Runtime;

/**
 * A virtual file system of GDAL's, whose files the engine's stores read. So GDAL gets their
 * retries, their credentials and their ways with odd servers, and a cancel ends its wait.
 */
final class RemoteFiles {
  private static final String PREFIX = GdalService.MOUNTS;

  // The places in VSIFilesystemPluginCallbacksStruct, in words.
  private static final int STAT = 1;
  private static final int OPEN = 7;
  private static final int TELL = 8;
  private static final int SEEK = 9;
  private static final int READ = 10;
  private static final int EOF = 13;
  private static final int CLOSE = 17;

  /** Where 64-bit Linux keeps the size in a {@code struct stat}, in words. */
  private static final int SIZE = 6;

  private static final int SEEK_CUR = 1;
  private static final int SEEK_END = 2;

  /** Gives a remote file all of a {@code struct stat} but its size, whatever the layout. */
  private static final String PLAIN_FILE = "/vsimem" + PREFIX + "plain";

  private static final Map<Long, RemoteFile> FILES = new ConcurrentHashMap<>();
  private static final AtomicLong LAST_HANDLE = new AtomicLong();

  /** The native code for a callback lasts only while its object is reachable. */
  private static final List<Object> CALLBACKS = new ArrayList<>();

  private RemoteFiles() {}

  static void install(GdalApi api) {
    api.VSIFCloseL(api.VSIFOpenL(PLAIN_FILE, "wb"));
    long table = api.VSIAllocFilesystemPluginCallbacksStruct();
    put(table, STAT, GdalApi.StatFile.class, (user, name, stat, flags) -> stat(name, stat));
    put(table, OPEN, GdalApi.OpenFile.class, (user, name, access) -> open(name, access));
    put(table, TELL, GdalApi.TellFile.class, handle -> file(handle).position());
    put(table, SEEK, GdalApi.SeekFile.class, RemoteFiles::seek);
    put(table, READ, GdalApi.ReadFile.class, RemoteFiles::read);
    put(table, EOF, GdalApi.AskFile.class, handle -> file(handle).isPastEnd() ? 1 : 0);
    put(table, CLOSE, GdalApi.AskFile.class, handle -> FILES.remove(handle) == null ? -1 : 0);
    // GDAL keeps the prefix's address, so that is never freed.
    api.VSIInstallPluginHandler(api.CPLStrdup(PREFIX), table);
    api.VSIFree(table);
  }

  private static <T> void put(long table, int word, Class<T> type, T callback) {
    CALLBACKS.add(callback);
    Pointer code = Runtime.getSystemRuntime().getClosureManager().getClosurePointer(type, callback);
    Gdal.at(table).putPointer((long) word * Long.BYTES, code);
  }

  /** Returns a message of GDAL's without the folders of mounts. */
  static String withoutMounts(String message) {
    return message.replaceAll(PREFIX + "[^/]+", "");
  }

  private static RemoteFile file(long handle) {
    return Objects.requireNonNull(FILES.get(handle));
  }

  private static int stat(long name, long stat) {
    Optional<RemoteFile> file = RemoteFile.open(Gdal.text(name));
    if (file.isEmpty() || Gdal.api().VSIStatL(PLAIN_FILE, stat) != 0) {
      return -1;
    }
    Gdal.at(stat).putLongLong((long) SIZE * Long.BYTES, file.get().size);
    return 0;
  }

  private static long open(long name, long access) {
    Optional<RemoteFile> file =
        Gdal.text(access).matches("r[bt]?") ? RemoteFile.open(Gdal.text(name)) : Optional.empty();
    if (file.isEmpty()) {
      return 0;
    }
    long handle = LAST_HANDLE.incrementAndGet();
    FILES.put(handle, file.get());
    return handle;
  }

  private static int seek(long handle, long offset, int whence) {
    RemoteFile file = file(handle);
    file.seek(offset + (whence == SEEK_END ? file.size : whence == SEEK_CUR ? file.position() : 0));
    return 0;
  }

  private static long read(long handle, long buffer, long size, long count) {
    return size == 0 ? 0 : file(handle).read(buffer, size * count) / size;
  }
}
