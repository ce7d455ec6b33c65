/** Users' loaders and functions, as answers to the engine's calls. Not API. */
@NullMarked
package io.sedonaj.internal.callbacks;

import org.jspecify.annotations.NullMarked;
