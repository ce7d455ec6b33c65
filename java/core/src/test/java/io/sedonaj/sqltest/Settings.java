package io.sedonaj.sqltest;

import io.sedonaj.SedonaContext;
import java.util.Map;

/** The settings under which every SQL file must give the same results. */
enum Settings {
  DEFAULTS,
  TINY_BUDGET,
  ONE_PARTITION,
  UNOPTIMIZED;

  SedonaContext open() {
    Map<String, Object> values =
        switch (this) {
          case DEFAULTS -> Map.of();
          case TINY_BUDGET ->
              Map.of("sedona.raster.max_batch_bytes", 1000, "sedona.raster.cache_max_bytes", 0);
          case ONE_PARTITION -> Map.of("datafusion.execution.target_partitions", 1);
          case UNOPTIMIZED -> Map.of("sedona.optimize", false);
        };
    SedonaContext.Builder builder = SedonaContext.builder();
    values.forEach(builder::set);
    return builder.build();
  }
}
