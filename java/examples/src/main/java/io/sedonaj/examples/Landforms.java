package io.sedonaj.examples;

import ai.onnxruntime.OnnxTensor;
import ai.onnxruntime.OrtEnvironment;
import ai.onnxruntime.OrtException;
import ai.onnxruntime.OrtSession;
import io.sedonaj.Band;
import io.sedonaj.Block;
import io.sedonaj.BlockFunction;
import io.sedonaj.PixelType;
import io.sedonaj.SedonaContext;
import java.io.IOException;
import java.io.InputStream;
import java.nio.FloatBuffer;
import java.util.Map;
import java.util.Objects;

/** Applies an ONNX model to an elevation model of any size, and writes the classes as a COG. */
public final class Landforms {
  /** The model's kernel is 9 pixels wide, and it pads nothing. */
  private static final int HALO = 4;

  private static final int UNKNOWN = 255;

  private Landforms() {}

  /** Takes the locations of the heights and of the result. */
  public static void main(String[] arguments) throws IOException, OrtException {
    if (arguments.length != 2) {
      System.err.println("usage: Landforms HEIGHTS RESULT");
      System.exit(2);
    }
    write(arguments[0], arguments[1]);
  }

  /** A pixel of the result is 0 in a valley, 1 on a slope or plain, and 2 on a ridge. */
  static void write(String heights, String result) throws IOException, OrtException {
    try (OrtSession model = load();
        SedonaContext sedona = SedonaContext.builder().memoryLimit(256L << 20).build()) {
      sedona.registerFunction(
          BlockFunction.of("landform", PixelType.UINT8).withHalo(HALO).withNoData(UNKNOWN),
          block -> predict(model, block));
      sedona.sql("SELECT RS_Write(landform(RS_FromPath(?)), ?)", heights, result).collect();
    }
  }

  private static OrtSession load() throws IOException, OrtException {
    try (InputStream file =
            Objects.requireNonNull(Landforms.class.getResourceAsStream("landforms.onnx"));
        var options = new OrtSession.SessionOptions()) {
      // The engine already runs a window on each core.
      options.setIntraOpNumThreads(1);
      return OrtEnvironment.getEnvironment().createSession(file.readAllBytes(), options);
    }
  }

  private static Band predict(OrtSession model, Block block) throws OrtException {
    long[] shape = {1, block.bandCount(), block.height() + 2L * HALO, block.width() + 2L * HALO};
    var pixels = FloatBuffer.wrap(block.floats());
    try (OnnxTensor input =
            OnnxTensor.createTensor(OrtEnvironment.getEnvironment(), pixels, shape);
        OrtSession.Result output = model.run(Map.of("heights", input))) {
      var classes = (OnnxTensor) output.get(0);
      return Band.of(PixelType.UINT8, block.width(), block.height(), classes.getByteBuffer());
    }
  }
}
