/**
 * Raster SQL for the JVM. This descriptor is only added to the jar, so that the tests and the
 * linters work on the class path; ci/package runs the jar on the module path.
 */
module io.sedonaj {
  requires transitive java.desktop;
  requires transitive java.sql;
  requires transitive org.apache.arrow.memory.core;
  requires transitive org.apache.arrow.vector;
  requires transitive org.jspecify;
  requires transitive org.locationtech.jts;
  requires com.fasterxml.jackson.core;
  requires jdk.jfr;
  requires org.apache.arrow.c;
  requires org.apache.arrow.format;
  requires org.apache.arrow.memory.unsafe;
  requires org.jnrproject.ffi;

  // jnr-ffi needs these and, having no descriptor, cannot ask for them.
  requires java.logging;
  requires org.objectweb.asm.commons;
  requires org.objectweb.asm.util;

  exports io.sedonaj;

  // jnr-ffi implements the interface to GDAL in a class loader of its own, which no clause can
  // name.
  opens io.sedonaj.internal.gdal;

  uses io.sedonaj.FunctionProvider;
  uses io.sedonaj.LoaderProvider;

  provides java.sql.Driver with
      io.sedonaj.SedonaDriver;
}
