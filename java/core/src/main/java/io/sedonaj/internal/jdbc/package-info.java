/** The JDBC driver. Each object is a {@link io.sedonaj.internal.jdbc.Facade} of its interface. */
@NullMarked
package io.sedonaj.internal.jdbc;

import org.jspecify.annotations.NullMarked;
