package io.sedonaj.benchmarks;

import java.time.Duration;

/** Runs one benchmark, and exits with 1 if it misses a target. */
public final class Main {
  private static final String USAGE =
      "usage: java-bench streaming [BUDGET_MIB] | limit [QUERY [RASTERS]] | latency | crossing | blocks | soak [SECONDS]";

  private Main() {}

  /** Takes the benchmark's name, and then its arguments. */
  public static void main(String[] args) throws Exception {
    boolean plain = args.length == 1;
    boolean met =
        switch (args.length == 0 ? "" : args[0]) {
          case "streaming" -> plain ? Streaming.runAll() : Streaming.run(Long.parseLong(args[1]));
          case "limit" ->
              plain
                  ? Limit.runAll()
                  : args.length > 2
                      ? Limit.run(args[1], Integer.parseInt(args[2]))
                      : Limit.run(args[1]);
          case "latency" -> Latency.run();
          case "crossing" -> Crossing.run();
          case "blocks" -> Blocks.run();
          case "soak" -> Soak.run(Duration.ofSeconds(plain ? 600 : Long.parseLong(args[1])));
          default -> {
            System.err.println(USAGE);
            yield false;
          }
        };
    System.exit(met ? 0 : 1);
  }
}
