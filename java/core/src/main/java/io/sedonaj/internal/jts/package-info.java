/** The geometry functions that the engine leaves to JTS. */
@NullMarked
package io.sedonaj.internal.jts;

import org.jspecify.annotations.NullMarked;
