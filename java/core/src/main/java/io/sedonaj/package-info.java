/**
 * Raster SQL for the JVM. Start at {@link io.sedonaj.SedonaContext}.
 *
 * <p>This package is the whole public API. Its subpackages may change in any release.
 */
@NullMarked
package io.sedonaj;

import org.jspecify.annotations.NullMarked;
