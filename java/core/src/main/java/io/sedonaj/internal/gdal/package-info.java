/**
 * GDAL, through jnr-ffi. It answers the requests of the engine's {@code gdal} module, which decides
 * what is opened, under which name and with which options. Not part of the API.
 */
@NullMarked
package io.sedonaj.internal.gdal;

import org.jspecify.annotations.NullMarked;
