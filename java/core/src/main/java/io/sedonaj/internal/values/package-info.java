/** Arrow's values as Java's, and back. It calls no native code of ours. Not API. */
@NullMarked
package io.sedonaj.internal.values;

import org.jspecify.annotations.NullMarked;
