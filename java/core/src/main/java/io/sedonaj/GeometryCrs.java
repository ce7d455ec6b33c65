package io.sedonaj;

/**
 * The CRS of a JTS geometry that no EPSG code describes, held as its user data; any other CRS is
 * its SRID. Both are set on results, and honoured on parameters.
 *
 * @param definition {@code AUTHORITY:CODE}, WKT or PROJJSON
 */
public record GeometryCrs(String definition) {}
