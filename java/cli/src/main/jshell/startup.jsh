import io.sedonaj.*;
import java.time.*;
import org.locationtech.jts.geom.Geometry;

SedonaContext sedona = io.sedonaj.cli.Shell.open();
