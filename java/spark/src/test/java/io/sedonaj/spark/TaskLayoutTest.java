package io.sedonaj.spark;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.util.List;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;

class TaskLayoutTest {
  @Test
  void aLargeRasterIsCutIntoBandsOfRows() {
    var layout = new TaskLayout(new long[] {10}, new long[] {400}, 2, 1000);

    assertEquals(4, layout.tasks());
    assertEquals(
        List.of(0, 0, 0, 1, 2, 3, 3),
        LongStream.of(-7, 0, 99, 100, 250, 399, 900).mapToObj(r -> layout.taskOf(0, r)).toList());
  }

  @Test
  void smallNeighboursShareATask() {
    var layout = new TaskLayout(new long[] {5, 5, 0, 10}, new long[] {5, 5, 0, 5}, 2, 1000);

    assertEquals(
        List.of(0, 0, 1), List.of(layout.taskOf(0, 4), layout.taskOf(1, 4), layout.taskOf(3, 0)));
  }
}
