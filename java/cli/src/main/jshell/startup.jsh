import io.sedonaj.*;
import java.time.*;
import org.locationtech.jts.geom.Geometry;

SedonaContext sedona = io.sedonaj.cli.Shell.open();

java.nio.file.Path map(String raster, String outlines) throws java.io.IOException { return io.sedonaj.cli.Pictures.map(sedona, raster, outlines); }
java.nio.file.Path map(String raster) throws java.io.IOException { return map(raster, null); }
java.nio.file.Path chart(String series) throws java.io.IOException { return io.sedonaj.cli.Pictures.chart(sedona.sql(series)); }
