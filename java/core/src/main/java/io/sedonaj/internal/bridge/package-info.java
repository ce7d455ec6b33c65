/** The Java half of the bridge to the native engine. Not API: it may change in any release. */
@NullMarked
package io.sedonaj.internal.bridge;

import org.jspecify.annotations.NullMarked;
