package io.sedonaj.spark;

import java.io.Serializable;

/**
 * Lays all rasters end to end, row by row, and cuts that into tasks of equally many pixels. Whole
 * rows suit strips and tiles alike, and neighbours in the list, such as a cube's planes, stay
 * together.
 */
final class TaskLayout implements Serializable {
  private static final long serialVersionUID = 1;
  private static final int MOST_TASKS = 1 << 17;

  /** The number of pixels before each raster, and then of all. */
  private final double[] starts;

  private final long[] heights;
  private final int tasks;

  TaskLayout(long[] widths, long[] heights, int leastTasks, long pixelsPerTask) {
    this.heights = heights.clone();
    starts = new double[widths.length + 1];
    for (int i = 0; i < widths.length; i++) {
      starts[i + 1] = starts[i] + (double) widths[i] * (double) heights[i];
    }
    double needed = Math.ceil(starts[widths.length] / (double) pixelsPerTask);
    tasks = (int) Math.min(MOST_TASKS, Math.max(leastTasks, needed));
  }

  int tasks() {
    return tasks;
  }

  /** {@code row} counts from 0, and may lie off the raster. */
  int taskOf(int raster, long row) {
    long height = Math.max(1, heights[raster]);
    double down = ((double) Math.max(0, Math.min(height - 1, row)) + 0.5) / (double) height;
    double position = starts[raster] + down * (starts[raster + 1] - starts[raster]);
    return Math.min(tasks - 1, (int) (position / Math.max(1, starts[heights.length]) * tasks));
  }
}
