package io.sedonaj.cli;

import io.sedonaj.SedonaContext;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.regex.Pattern;
import jdk.jshell.JShell;
import jdk.jshell.Snippet;
import jdk.jshell.SnippetEvent;
import jdk.jshell.SourceCodeAnalysis.CompletionInfo;

/** Runs a page's SQL blocks, and its Java blocks as {@code sedonaj shell} would, in one context. */
public final class ManualPage {
  public static final SedonaContext SEDONA = SedonaContext.create();

  private static final Pattern BLOCK = Pattern.compile("(?ms)^ *```(sql|java)\n(.*?)^ *```$");

  /** Those of JShell's own start-up script. */
  private static final String IMPORTS =
      """
      import java.io.*; import java.math.*; import java.net.*; import java.nio.file.*;
      import java.util.*; import java.util.concurrent.*; import java.util.function.*;
      import java.util.regex.*; import java.util.stream.*;
      """;

  record Example(String language, String code) {}

  private ManualPage() {}

  static List<Example> examples(Path page) {
    try {
      return BLOCK
          .matcher(Files.readString(page))
          .results()
          .map(block -> new Example(block.group(1), block.group(2)))
          .toList();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Takes the page, and the shell's start-up script. */
  public static void main(String[] args) {
    try (SEDONA;
        JShell shell = JShell.builder().executionEngine("local").build()) {
      String startup =
          IMPORTS
              + Files.readString(Path.of(args[1]))
              + "sedona.close(); sedona = io.sedonaj.cli.ManualPage.SEDONA;";
      for (Example example : examples(Path.of(args[0]))) {
        System.out.println(example.code());
        if (example.language().equals("sql")) {
          Scripts.split(example.code()).forEach(sql -> SEDONA.sql(sql).collect());
        } else {
          evaluate(shell, startup + example.code());
          startup = "";
        }
      }
    } catch (Exception e) {
      e.printStackTrace();
      System.exit(1);
    }
    // An example may have left an executor running.
    System.exit(0);
  }

  private static void evaluate(JShell shell, String code) {
    for (String rest = code; !rest.isBlank(); ) {
      CompletionInfo next = shell.sourceCodeAnalysis().analyzeCompletion(rest);
      boolean complete = next.completeness().isComplete();
      for (SnippetEvent event : shell.eval(complete ? next.source() : rest)) {
        if (event.exception() != null) {
          throw new IllegalStateException(event.snippet().source(), event.exception());
        }
        if (event.causeSnippet() == null && event.status() != Snippet.Status.VALID) {
          var faults = shell.diagnostics(event.snippet()).map(d -> d.getMessage(Locale.ROOT));
          throw new IllegalStateException(event.snippet().source() + faults.toList());
        }
      }
      rest = complete ? next.remaining() : "";
    }
  }
}
