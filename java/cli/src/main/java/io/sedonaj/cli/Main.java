package io.sedonaj.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.sedonaj.SedonaContext;
import io.sedonaj.SedonaException;
import java.io.BufferedOutputStream;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.PrintStream;
import java.io.PrintWriter;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** Runs SQL statements and prints their results. */
@Command(
    name = "sedonaj",
    customSynopsis = {
      "sedonaj [OPTION]... \"SQL; SQL\"",
      "       sedonaj [OPTION]... -f FILE",
      "       sedonaj shell       JShell, with a context named sedona",
      "       sedonaj classpath   prints the class path for java -cp"
    },
    description = "%nRuns raster SQL and streams the results.%n",
    sortOptions = false,
    footer = {
      "%nExamples:",
      "  sedonaj \"SELECT RS_SummaryStatsAll(RS_FromPath('dem.tif'))\"",
      "  sedonaj --format csv \"",
      "    SELECT name, RS_ZonalStats(RS_FromPath('dem.tif'), geometry, 'mean')",
      "    FROM read_vector('fields.geojson')\" > means.csv",
      "  sedonaj --memory-limit 512m --set sedona.s3.anonymous=true -f job.sql"
    })
public final class Main implements Callable<Integer> {
  private static final int FAILED = 1;

  @Parameters(paramLabel = "SQL", description = "Statements, parted by semicolons.")
  private List<String> sql = new ArrayList<>();

  @Option(
      names = {"-f", "--file"},
      paramLabel = "FILE",
      description = "Read the statements from a UTF-8 file; - is standard input.")
  private List<String> files = new ArrayList<>();

  @Option(
      names = "--format",
      paramLabel = "FORMAT",
      description =
          "table (the default); csv, in which no text is a formula; spreadsheet, the same with a"
              + " byte order mark; raw_csv, with text as it is; or json, one object a line.")
  private Format format = Format.TABLE;

  @Option(names = "--set", paramLabel = "KEY=VALUE", description = "A setting, as SET takes it.")
  private Map<String, String> settings = new LinkedHashMap<>();

  @Option(
      names = "--memory-limit",
      paramLabel = "SIZE",
      converter = ByteSize.class,
      description =
          "Bytes, or a number with k, m, g or t. Unset, half of what the machine leaves beside the"
              + " heap.")
  private @Nullable Long memoryLimit;

  @Option(
      names = {"-h", "--help"},
      usageHelp = true,
      description = "Print this help.")
  boolean help;

  private final PrintStream out;
  private final PrintStream err;

  private Main(PrintStream out, PrintStream err) {
    this.out = out;
    this.err = err;
  }

  /** Runs the command, and exits with 0 or 1. */
  public static void main(String[] args) {
    var out = new BufferedOutputStream(new FileOutputStream(FileDescriptor.out));
    var err = new FileOutputStream(FileDescriptor.err);
    System.exit(run(new PrintStream(out, false, UTF_8), new PrintStream(err, true, UTF_8), args));
  }

  static int run(PrintStream out, PrintStream err, String... args) {
    var main = new Main(out, err);
    int status =
        new CommandLine(main)
            .setOut(new PrintWriter(out, true, UTF_8))
            .setErr(new PrintWriter(err, true, UTF_8))
            .setExpandAtFiles(false)
            .setCaseInsensitiveEnumValuesAllowed(true)
            // SQL may begin with a -- comment.
            .setUnmatchedOptionsArePositionalParams(true)
            .setParameterExceptionHandler((e, arguments) -> main.misuse(e.getMessage()))
            .execute(args);
    out.flush();
    return status;
  }

  @Override
  public Integer call() {
    for (String argument : sql) {
      if (argument.startsWith("-") && !argument.contains("\n")) {
        return misuse("unknown option " + argument);
      }
    }
    if (sql.size() + files.size() == 0 || (!sql.isEmpty() && !files.isEmpty())) {
      return misuse("give either SQL or -f FILE");
    }
    try {
      List<String> statements = new ArrayList<>();
      for (String file : files) {
        statements.addAll(Scripts.split(Scripts.read(file)));
      }
      sql.forEach(script -> statements.addAll(Scripts.split(script)));
      runAll(statements);
      return 0;
    } catch (SedonaException | IOException e) {
      return fail(e.getMessage());
    }
  }

  private void runAll(List<String> statements) throws IOException {
    SedonaContext.Builder builder = SedonaContext.builder();
    settings.forEach(builder::set);
    if (memoryLimit != null) {
      builder.memoryLimit(memoryLimit);
    }
    try (SedonaContext sedona = builder.build();
        var interrupt = new CloseOnExit(sedona)) {
      for (String statement : statements) {
        try (var progress = new Progress(out, err)) {
          format.print(progress.follow(sedona.sql(statement)), progress.output());
        }
        if (out.checkError()) {
          throw new IOException("cannot write to standard output");
        }
      }
    }
  }

  private int misuse(@Nullable String message) {
    return fail(message + "; see sedonaj --help");
  }

  private int fail(@Nullable String message) {
    out.flush();
    err.println("sedonaj: " + message);
    return FAILED;
  }
}
