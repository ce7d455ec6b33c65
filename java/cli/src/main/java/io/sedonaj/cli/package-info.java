/** The command line. Not API. */
@NullMarked
package io.sedonaj.cli;

import org.jspecify.annotations.NullMarked;
