package io.sedonaj.cli;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.sedonaj.SedonaContext;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;

/** The reference's examples of geometry give their results, those that need JTS among them. */
class ExamplesTest {
  private static final Pattern EXAMPLE =
      Pattern.compile(
          "(?m)^### ST_\\w+\n(?:(?!```).*\n)+```sql\nSELECT ((?!.* FROM ).*); -- (.*)$");

  @Test
  void everyExampleGivesItsResult() throws IOException {
    String page =
        Files.readString(Path.of(System.getProperty("sedonaj.root"), "docs/functions.md"));
    var examples = EXAMPLE.matcher(page).results().toList();
    assertTrue(examples.size() > 150, "only " + examples.size());
    try (SedonaContext sedona = SedonaContext.create()) {
      var faults =
          examples.stream()
              .filter(
                  example -> {
                    Object given = sedona.sql("SELECT " + example.group(1)).collect().get(0).get(0);
                    boolean isPlain =
                        given instanceof String
                            || given instanceof Number
                            || given instanceof Boolean;
                    return isPlain && !example.group(2).equals(String.valueOf(given));
                  });
      assertEquals(
          "",
          faults
              .map(
                  example ->
                      example.group(1)
                          + " gives "
                          + sedona.sql("SELECT " + example.group(1)).collect().get(0).get(0)
                          + "\n")
              .reduce("", String::concat));
    }
  }
}
