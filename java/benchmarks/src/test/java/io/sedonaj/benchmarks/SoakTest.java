package io.sedonaj.benchmarks;

import static org.junit.jupiter.api.Assertions.assertTrue;

import java.time.Duration;
import org.junit.jupiter.api.Test;

class SoakTest {
  @Test
  void aShortSoakStaysFlat() throws Exception {
    assertTrue(Soak.run(Duration.ofSeconds(20)), "see the table above");
  }
}
