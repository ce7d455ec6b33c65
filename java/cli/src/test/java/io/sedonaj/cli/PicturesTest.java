package io.sedonaj.cli;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.sedonaj.SedonaContext;
import java.io.ByteArrayInputStream;
import java.util.Base64;
import java.util.List;
import java.util.stream.IntStream;
import javax.imageio.ImageIO;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.Test;
import org.w3c.dom.Element;

class PicturesTest {
  private static final SedonaContext SEDONA = SedonaContext.create();

  @AfterAll
  static void close() {
    SEDONA.close();
  }

  private static List<Element> all(Svg svg, String name) {
    var nodes = svg.root.getElementsByTagName(name);
    return IntStream.range(0, nodes.getLength()).mapToObj(i -> (Element) nodes.item(i)).toList();
  }

  private static List<String> paths(Svg svg, String colour) {
    return all(svg, "path").stream()
        .filter(path -> path.getAttribute("stroke").equals(colour))
        .map(path -> path.getAttribute("d"))
        .toList();
  }

  @Test
  void aLargeRasterIsShrunkAndOutlinesAreMovedOntoIt() throws Exception {
    Svg svg =
        RasterMap.draw(
            SEDONA,
            "SELECT RS_Calc('if(b1 = 0, 7, 0)', RS_SetSRID(RS_MakeEmptyRaster(1, 'B', 4000, 2000, 0, 2000, 1), 3857));",
            "SELECT ST_Transform(ST_GeomFromText('LINESTRING (0 0, 2000 1000)', 3857), 4326)");
    String href = all(svg, "image").get(0).getAttribute("href");
    var image =
        ImageIO.read(new ByteArrayInputStream(Base64.getDecoder().decode(href.split(",", -1)[1])));
    assertEquals(
        List.of(800, 400, 0xff440154),
        List.of(image.getWidth(), image.getHeight(), image.getRGB(5, 5)));
    assertEquals(
        List.of("M0.0 400.0L400.0 200.0h0"),
        paths(svg, "#e4002b").stream().map(path -> path.replace("-", "")).toList());
    assertEquals(
        List.of("7", "7"), all(svg, "text").stream().map(Element::getTextContent).toList());
  }

  @Test
  void aGapBreaksTheLineAndANameStaysText() {
    Svg svg =
        Chart.draw(
            SEDONA.sql(
                """
        SELECT CAST(d AS DATE) AS day, v AS "<b> & c" FROM (VALUES
          ('2020-01-05', 1), ('2020-01-01', 0), ('2020-01-02', 2), ('2020-01-03', NULL)) AS t(d, v)"""));
    assertEquals(List.of("M80.0 340.0L240.0 20.0h0", "M720.0 180.0h0"), paths(svg, "#0072b2"));
    assertTrue(svg.toString().contains("&lt;b&gt; &amp; c"), svg.toString());
  }

  @Test
  void textCannotBeCharted() {
    var thrown =
        assertThrows(
            IllegalArgumentException.class, () -> Chart.draw(SEDONA.sql("SELECT 1, 'a' AS name")));
    assertEquals("column 'name' holds neither numbers nor times", thrown.getMessage());
  }
}
