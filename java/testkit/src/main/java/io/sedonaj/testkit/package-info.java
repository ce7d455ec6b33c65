/** Tests for authors of loaders: extend {@link io.sedonaj.testkit.LoaderContract}. */
@NullMarked
package io.sedonaj.testkit;

import org.jspecify.annotations.NullMarked;
