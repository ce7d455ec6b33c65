/** Measures memory and the bridge through the public API; {@code scripts/java-bench} runs it. */
@NullMarked
package io.sedonaj.benchmarks;

import org.jspecify.annotations.NullMarked;
