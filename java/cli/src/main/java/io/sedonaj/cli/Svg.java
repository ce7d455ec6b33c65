package io.sedonaj.cli;

import java.math.BigDecimal;
import java.math.MathContext;
import java.util.Locale;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import javax.xml.parsers.DocumentBuilderFactory;
import javax.xml.parsers.ParserConfigurationException;
import org.locationtech.jts.geom.Coordinate;
import org.w3c.dom.Document;
import org.w3c.dom.Element;
import org.w3c.dom.ls.DOMImplementationLS;
import org.w3c.dom.ls.LSSerializer;

/** A drawing. It is built as a document, so that a label is text whatever it holds. */
final class Svg {
  private static final String NAMESPACE = "http://www.w3.org/2000/svg";

  private final Document document;
  final Element root;

  Svg(double width, double height) {
    try {
      document = DocumentBuilderFactory.newInstance().newDocumentBuilder().newDocument();
    } catch (ParserConfigurationException e) {
      throw new IllegalStateException(e);
    }
    root =
        element(
            "svg", "width", width, "height", height, "font-family", "sans-serif", "font-size", 12);
    document.appendChild(root);
    add(root, "rect", "width", width, "height", height, "fill", "white");
  }

  /** The attributes are names and values in turn. */
  Element add(Element parent, String name, Object... attributes) {
    return (Element) parent.appendChild(element(name, attributes));
  }

  void label(String text, double x, double y, String anchor, String colour) {
    add(root, "text", "x", x, "y", y, "text-anchor", anchor, "fill", colour).setTextContent(text);
  }

  /** A lone point shows as a dot. */
  void line(Element parent, Coordinate[] points, String colour) {
    String path =
        Stream.of(points)
            .map(at -> String.format(Locale.ROOT, "%.1f %.1f", at.x, at.y))
            .collect(Collectors.joining("L", "M", "h0"));
    add(
        parent,
        "path",
        "d",
        path,
        "fill",
        "none",
        "stroke",
        colour,
        "stroke-linecap",
        "round",
        "stroke-linejoin",
        "round",
        "stroke-width",
        points.length == 1 ? 5 : 1.5);
  }

  static String number(double value) {
    return new BigDecimal(value).round(new MathContext(6)).stripTrailingZeros().toPlainString();
  }

  private Element element(String name, Object... attributes) {
    Element element = document.createElementNS(NAMESPACE, name);
    for (int i = 0; i < attributes.length; i += 2) {
      element.setAttribute(attributes[i].toString(), attributes[i + 1].toString());
    }
    return element;
  }

  @Override
  public String toString() {
    LSSerializer serializer =
        ((DOMImplementationLS) document.getImplementation()).createLSSerializer();
    serializer.getDomConfig().setParameter("xml-declaration", false);
    return serializer.writeToString(document);
  }
}
