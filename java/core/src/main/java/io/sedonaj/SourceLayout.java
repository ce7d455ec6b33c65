package io.sedonaj;

import java.util.List;
import java.util.Optional;

/**
 * How one band is stored; see {@link AsyncByteLoader#layout}.
 *
 * @param version as {@link AsyncByteLoader#version}
 * @param blockShape the extent of the pieces that are cheapest to read, slowest axis first: {@code
 *     [height, width]}. Where it is empty, windows are cut only to fit the memory budget.
 */
public record SourceLayout(Optional<String> version, Optional<List<Long>> blockShape) {}
