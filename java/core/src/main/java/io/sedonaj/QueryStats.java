package io.sedonaj;

import java.time.Duration;
import java.util.Map;

/**
 * How far one run of a frame has got; see {@link DataFrame#onProgress}.
 *
 * @param elapsed the time since it started
 * @param rows the rows that have reached Java
 * @param counters the engine's figures, named as in {@code EXPLAIN ANALYZE}
 * @param ended whether these are the last figures, however the run ended
 */
public record QueryStats(Duration elapsed, long rows, Map<String, Long> counters, boolean ended) {}
