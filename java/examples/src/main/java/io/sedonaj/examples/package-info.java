/** Small programs to copy from. Not API. */
@NullMarked
package io.sedonaj.examples;

import org.jspecify.annotations.NullMarked;
