/**
 * GDAL, through jnr-ffi: two loaders that use only the public loader API, and the service that
 * answers the engine's {@code gdal} module. Not part of the API.
 */
@NullMarked
package io.sedonaj.internal.gdal;

import org.jspecify.annotations.NullMarked;
