package io.sedonaj.spark;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.sedonaj.InvalidQueryException;
import java.io.Serializable;
import java.security.GeneralSecurityException;
import java.security.SecureRandom;
import java.util.Base64;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.UnaryOperator;
import javax.crypto.Cipher;
import javax.crypto.spec.SecretKeySpec;
import org.apache.arrow.vector.FieldVector;
import org.apache.arrow.vector.VarCharVector;
import org.apache.spark.SparkEnv;
import org.jspecify.annotations.Nullable;

/**
 * Encrypts the signed URLs of rasters while Spark has them, since its writers would store them. The
 * key is made on the driver, travels only with tasks, and ends with the driver's JVM.
 */
record Seal(SecretKeySpec key) implements Serializable {
  private static final String PREFIX = "sealed:";
  private static final String STORE_SIGNED_URLS = "spark.sedonaj.store_signed_urls";
  private static final Set<String> SOURCE_FIELDS = Set.of("outdb_uri", "outdb_format");

  /** Key wrapping is authenticated and needs no nonce, so equal rasters stay equal. */
  private static final String CIPHER = "AES/KWP/NoPadding";

  static final Seal OF_THIS_JVM = random();

  private static Seal random() {
    byte[] key = new byte[32];
    new SecureRandom().nextBytes(key);
    return new Seal(new SecretKeySpec(key, "AES"));
  }

  /** Returns what Spark gets in place of each text of this field, during one batch. */
  UnaryOperator<String> closer(String field) {
    if (!SOURCE_FIELDS.contains(field)
        || SparkEnv.get().conf().getBoolean(STORE_SIGNED_URLS, false)) {
      return UnaryOperator.identity();
    }
    Map<String, String> known = new HashMap<>();
    return text ->
        text.contains("?") || text.contains("@") ? known.computeIfAbsent(text, this::close) : text;
  }

  private String close(String text) {
    if (!Engine.context().sql("SELECT is_signed_url($1)", text).collect().get(0).getBoolean(0)) {
      return text;
    }
    try {
      byte[] sealed = cipher(Cipher.ENCRYPT_MODE).doFinal(text.getBytes(UTF_8));
      return PREFIX + Base64.getEncoder().encodeToString(sealed);
    } catch (GeneralSecurityException e) {
      throw new IllegalStateException(e);
    }
  }

  /** Restores, in place, the rasters among these vectors of Spark's. */
  void open(List<FieldVector> vectors) {
    for (FieldVector vector : vectors) {
      if (vector instanceof VarCharVector texts && SOURCE_FIELDS.contains(texts.getName())) {
        open(texts);
      } else {
        open(vector.getChildrenFromFields());
      }
    }
  }

  private void open(VarCharVector vector) {
    @Nullable String[] texts = new String[vector.getValueCount()];
    Map<String, String> opened = new HashMap<>();
    for (int i = 0; i < texts.length; i++) {
      String text = vector.isNull(i) ? null : new String(vector.get(i), UTF_8);
      texts[i] =
          text != null && text.startsWith(PREFIX) ? opened.computeIfAbsent(text, this::open) : text;
    }
    if (opened.isEmpty()) {
      return;
    }
    vector.reset();
    for (int i = 0; i < texts.length; i++) {
      String text = texts[i];
      if (text != null) {
        vector.setSafe(i, text.getBytes(UTF_8));
      }
    }
    vector.setValueCount(texts.length);
  }

  private String open(String text) {
    try {
      byte[] sealed = Base64.getDecoder().decode(text.substring(PREFIX.length()));
      return new String(cipher(Cipher.DECRYPT_MODE).doFinal(sealed), UTF_8);
    } catch (GeneralSecurityException | IllegalArgumentException e) {
      throw new InvalidQueryException(
          "a raster was stored by another application, without its signed URL; store its pixels"
              + " with RS_EnsureLoaded, or set "
              + STORE_SIGNED_URLS,
          e);
    }
  }

  private Cipher cipher(int mode) throws GeneralSecurityException {
    Cipher cipher = Cipher.getInstance(CIPHER);
    cipher.init(mode, key);
    return cipher;
  }
}
