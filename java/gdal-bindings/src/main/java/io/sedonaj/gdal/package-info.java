/**
 * Queries over the datasets of GDAL's own Java bindings; see {@link io.sedonaj.gdal.SharedDataset}.
 */
@NullMarked
package io.sedonaj.gdal;

import org.jspecify.annotations.NullMarked;
