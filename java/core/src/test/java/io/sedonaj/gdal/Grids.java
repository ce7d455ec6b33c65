package io.sedonaj.gdal;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/** Files that only GDAL reads, written here as text. */
final class Grids {
  static final Path TESTDATA = Path.of(System.getProperty("sedonaj.root"), "testdata");
  static final String SUM = "SELECT RS_SummaryStats(RS_FromPath($1), 'sum')";

  private Grids() {}

  /** Writes a square ASCII grid in which every pixel is {@code value}. */
  static String constant(Path file, int side, int value) throws IOException {
    String header = "ncols %d\nnrows %d\nxllcorner 0\nyllcorner 0\ncellsize 1\n";
    String rows = ((value + " ").repeat(side) + "\n").repeat(side);
    return Files.writeString(file, header.formatted(side, side) + rows).toString();
  }

  static String vrtText(String source, int relative) {
    return """
        <VRTDataset rasterXSize="2" rasterYSize="2"><VRTRasterBand dataType="Int32" band="1">
        <SimpleSource><SourceFilename relativeToVRT="%d">%s</SourceFilename></SimpleSource>
        </VRTRasterBand></VRTDataset>"""
        .formatted(relative, source);
  }

  /** Writes a VRT of two by two pixels of {@code source}. */
  static String vrt(Path file, String source) throws IOException {
    return Files.writeString(file, vrtText(source, 1)).toString();
  }
}
