package io.sedonaj.sqltest;

import io.sedonaj.SedonaContext;
import io.sedonaj.SedonaException;
import java.util.List;
import java.util.Locale;
import java.util.Optional;

/** One statement of a {@link SqlFile}, and what it must give. */
record SqlRecord(
    int line,
    String kind,
    List<String> options,
    boolean needsOptimizer,
    String sql,
    List<String> expected) {
  static SqlRecord parse(int line, List<String> lines) {
    List<String> header = List.of(lines.get(0).strip().split(" +"));
    int rule = lines.contains("----") ? lines.indexOf("----") : lines.size();
    return new SqlRecord(
        line,
        header.get(0),
        header.stream().skip(1).filter(word -> !word.matches("java|optimized")).toList(),
        header.contains("optimized"),
        String.join("\n", lines.subList(1, rule)),
        lines.subList(Math.min(rule + 1, lines.size()), lines.size()));
  }

  /** Returns what is wrong, if anything. */
  Optional<String> check(SedonaContext sedona) {
    if (!isWellFormed()) {
      return Optional.of("malformed record: " + kind + " " + options);
    }
    List<String> rows;
    try {
      rows = sedona.sql(sql).collect().stream().map(Results::render).toList();
    } catch (SedonaException e) {
      return kind.equals("error") && matches(e) ? Optional.empty() : fault(List.of(e.toString()));
    }
    return matches(rows) ? Optional.empty() : fault(rows);
  }

  private boolean isWellFormed() {
    return switch (kind) {
      case "statement" -> options.isEmpty() && expected.isEmpty();
      case "query" ->
          options.stream().allMatch(o -> o.matches("(tolerance|absolute)=.+|unordered"));
      case "error" -> options.size() <= 1 && !expected.isEmpty();
      case "contains" -> options.isEmpty() && !expected.isEmpty();
      default -> false;
    };
  }

  private boolean matches(SedonaException e) {
    String message = String.valueOf(e.getMessage()).toLowerCase(Locale.ROOT);
    return !message.contains("internal error")
        && !message.contains("panick")
        && options.stream().allMatch(e.getClass().getSimpleName()::equals)
        && expected.stream().allMatch(words -> message.contains(words.toLowerCase(Locale.ROOT)));
  }

  private boolean matches(List<String> rows) {
    return switch (kind) {
      case "statement" -> true;
      case "query" ->
          new Results(number("tolerance=", 1e-9), number("absolute=", 1e-12))
              .agree(ordered(expected), ordered(rows));
      case "contains" -> expected.stream().allMatch(words -> holds(rows, words));
      default -> false;
    };
  }

  private static boolean holds(List<String> rows, String words) {
    String text = String.join("\n", rows);
    return words.startsWith("!") ? !text.contains(words.substring(1)) : text.contains(words);
  }

  private List<String> ordered(List<String> rows) {
    return options.contains("unordered") ? rows.stream().sorted().toList() : rows;
  }

  private double number(String prefix, double otherwise) {
    return options.stream()
        .filter(option -> option.startsWith(prefix))
        .mapToDouble(option -> Double.parseDouble(option.substring(prefix.length())))
        .findFirst()
        .orElse(otherwise);
  }

  private Optional<String> fault(List<String> got) {
    String wanted = String.join("\n", expected).indent(2);
    return Optional.of(
        "wanted " + kind + "\n" + wanted + "got\n" + String.join("\n", got).indent(2));
  }
}
