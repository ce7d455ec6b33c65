package io.sedonaj.internal.callbacks;

import io.sedonaj.Band;
import io.sedonaj.Block;
import io.sedonaj.BlockFunction;
import io.sedonaj.LoadResult;
import io.sedonaj.PixelType;
import io.sedonaj.internal.values.Json;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.arrow.memory.ArrowBuf;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.vector.FieldVector;
import org.apache.arrow.vector.LargeVarBinaryVector;
import org.apache.arrow.vector.VarCharVector;
import org.jspecify.annotations.Nullable;

/** Answers the calls of {@code bridge/blocks.rs}. */
public record BlockAdapter(
    BlockFunction function, BlockFunction.Body body, BufferAllocator allocator) {
  /** Java's arrays have one signedness, and hold the bits of either. */
  private static final Map<PixelType, PixelType> AS_ARRAY =
      Map.of(
          PixelType.INT8, PixelType.UINT8,
          PixelType.UINT16, PixelType.INT16,
          PixelType.UINT32, PixelType.INT32);

  public byte[] declaration() {
    return Json.write(
        Map.of(
            "name", function.name(),
            "description", function.description(),
            "pixel_type", function.pixelType().code(),
            "nodata", function.noData().map(LoaderAdapter::exactText),
            "halo", function.halo(),
            "side", function.size().stream().boxed().findFirst()));
  }

  public void answer(Call call) throws Exception {
    Block block = block(call);
    ByteBuffer pixels = checked(body.apply(block), block).pixels();
    int bytes = pixels.remaining();
    ArrowBuf result = allocator.buffer(bytes);
    result.nioBuffer(0, bytes).put(pixels);
    call.answerResults(List.of(LoadResult.window(result.writerIndex(bytes))), 1);
  }

  private Block block(Call call) {
    List<FieldVector> vectors =
        call.argumentFields().stream().map(field -> field.createVector(call.allocator())).toList();
    try {
      call.moveArgumentsTo(vectors);
      var place = (List<?>) Json.parse(((VarCharVector) vectors.get(0)).get(0));
      var pixels = (LargeVarBinaryVector) vectors.get(1);
      ByteBuffer bytes = pixels.getDataBuffer().nioBuffer(0, pixels.getValueLength(0));
      return new HeapBlock(place, function.halo(), bytes.order(ByteOrder.LITTLE_ENDIAN));
    } finally {
      vectors.forEach(FieldVector::close);
    }
  }

  private Band checked(@Nullable Band band, Block block) {
    if (band == null) {
      throw new IllegalStateException("it returned null instead of a band");
    }
    long[] window = {block.height(), block.width()};
    long[] withHalo = Arrays.stream(window).map(side -> side + 2L * block.halo()).toArray();
    if (!Arrays.equals(band.shape(), window) && !Arrays.equals(band.shape(), withHalo)) {
      throw new IllegalStateException(
          "it returned a band of the shape %s for a window of %d rows and %d columns"
              .formatted(Arrays.toString(band.shape()), block.height(), block.width()));
    }
    PixelType declared = function.pixelType();
    if (band.pixelType() != declared && band.pixelType() != AS_ARRAY.get(declared)) {
      throw new IllegalStateException(
          "it returned %s pixels, but declares %s".formatted(band.pixelType(), declared));
    }
    Optional<Double> noData = band.noData().map(Number::doubleValue).filter(n -> !n.isNaN());
    if (noData.isPresent() && !noData.equals(function.noData().map(Number::doubleValue))) {
      throw new IllegalStateException(
          "it returned a band with the nodata %s; declare that with withNoData"
              .formatted(noData.get()));
    }
    return band;
  }
}
