package io.sedonaj.cli;

import com.fasterxml.jackson.core.JsonGenerator;
import io.sedonaj.DataFrame;
import io.sedonaj.Row;
import io.sedonaj.internal.values.Texts;
import java.io.IOException;
import java.io.PrintStream;
import java.util.Iterator;
import java.util.List;
import java.util.Objects;
import java.util.function.UnaryOperator;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** How results are printed. A statement without columns prints nothing. */
enum Format {
  TABLE {
    @Override
    void print(DataFrame frame, PrintStream out) {
      frame.show(Long.MAX_VALUE, out);
    }
  },

  CSV {
    @Override
    void print(DataFrame frame, PrintStream out) throws IOException {
      printCsv(frame, out, "", Format::guarded);
    }
  },

  /** CSV with text exactly as it is, for programs. */
  RAW_CSV {
    @Override
    void print(DataFrame frame, PrintStream out) throws IOException {
      printCsv(frame, out, "", text -> text);
    }
  },

  /** CSV that a spreadsheet reads as UTF-8. */
  SPREADSHEET {
    @Override
    void print(DataFrame frame, PrintStream out) throws IOException {
      printCsv(frame, out, Scripts.BYTE_ORDER_MARK, Format::guarded);
    }
  },

  JSON {
    @Override
    void print(DataFrame frame, PrintStream out) throws IOException {
      try (Stream<Row> stream = frame.stream();
          JsonGenerator json = Texts.generator(out)) {
        forEach(
            stream.iterator(),
            out,
            row -> {
              Texts.writeRow(row, json);
              json.writeRaw('\n');
              json.flush();
            });
      }
    }
  };

  private static final int ROWS_BETWEEN_FLUSHES = 1024;
  private static final Pattern NEEDS_QUOTES = Pattern.compile("[\",\r\n]|^$");

  /** As {@code files/formulas.rs} has it, so that the engine's reader gives the text back. */
  private static final Pattern FORMULA =
      Pattern.compile("'*+(?:[\t\r]|\\p{IsWhite_Space}*+[-=+@＝＋－＠])");

  abstract void print(DataFrame frame, PrintStream out) throws IOException;

  /** Keeps text from running as a formula in a spreadsheet. */
  private static String guarded(String text) {
    return FORMULA.matcher(text).lookingAt() ? "'" + text : text;
  }

  private interface RowPrinter {
    void print(Row row) throws IOException;
  }

  /** Stops early once nobody reads the output, as after {@code | head}. */
  private static void forEach(Iterator<Row> rows, PrintStream out, RowPrinter printer)
      throws IOException {
    for (long count = 1; rows.hasNext(); count++) {
      printer.print(rows.next());
      if (count % ROWS_BETWEEN_FLUSHES == 0 && out.checkError()) {
        return;
      }
    }
  }

  private static void printCsv(
      DataFrame frame, PrintStream out, String start, UnaryOperator<String> guard)
      throws IOException {
    try (Stream<Row> stream = frame.stream()) {
      Iterator<Row> rows = stream.iterator();
      // A query that fails at once prints no header.
      if (rows.hasNext() || !frame.columnNames().isEmpty()) {
        out.print(start);
        printLine(frame.columnNames(), out, guard);
      }
      forEach(rows, out, row -> printLine(row.values(), out, guard));
    }
  }

  /**
   * NULL is an empty field, and empty text is {@code ""}. A row of only NULLs begins with that too,
   * or readers would skip it.
   */
  private static void printLine(
      List<? extends @Nullable Object> values, PrintStream out, UnaryOperator<String> guard)
      throws IOException {
    var line = new StringBuilder(values.stream().allMatch(Objects::isNull) ? "\"\"" : "");
    for (int i = 0; i < values.size(); i++) {
      line.append(i == 0 ? "" : ",");
      Object value = values.get(i);
      if (value != null) {
        String text = value instanceof String own ? guard.apply(own) : Texts.text(value);
        line.append(
            NEEDS_QUOTES.matcher(text).find() ? '"' + text.replace("\"", "\"\"") + '"' : text);
      }
    }
    out.print(line.append('\n'));
  }
}
