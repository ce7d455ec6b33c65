/** Raster SQL on Spark 4. Start at {@link io.sedonaj.spark.SedonaSpark}. */
@NullMarked
package io.sedonaj.spark;

import org.jspecify.annotations.NullMarked;
