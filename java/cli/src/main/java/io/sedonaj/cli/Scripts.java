package io.sedonaj.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Reads SQL scripts, and cuts them into statements. */
final class Scripts {
  static final String BYTE_ORDER_MARK = "\uFEFF";

  /** A comment, a semicolon, or any other token; one that is not closed runs to the end. */
  private static final Pattern TOKEN =
      Pattern.compile(
          """
          (?<comment> --[^\\r\\n]* | /\\*.*?\\*/ )
          | (?<end> ; )
          | [eE]'(?:[^'\\\\]++|\\\\.|'')*+'?
          | '[^']*+'? | "[^"]*+"? | `[^`]*+`?
          | (?<tag> \\$(?:[A-Za-z_]\\w*)?\\$ ).*?\\k<tag>
          | \\w[\\w$]*+ | \\S
          """,
          Pattern.COMMENTS | Pattern.DOTALL);

  private Scripts() {}

  static String read(String file) throws IOException {
    try (InputStream in = file.equals("-") ? System.in : new FileInputStream(file)) {
      String text = UTF_8.newDecoder().decode(ByteBuffer.wrap(in.readAllBytes())).toString();
      return text.startsWith(BYTE_ORDER_MARK) ? text.substring(1) : text;
    } catch (CharacterCodingException e) {
      throw new IOException(file + " is not UTF-8 text; save it in that encoding", e);
    }
  }

  /** Returns each statement from its first token to its last. */
  static List<String> split(String script) {
    List<String> statements = new ArrayList<>();
    int start = -1;
    int end = 0;
    for (Matcher token = TOKEN.matcher(script); token.find(); ) {
      if (token.start("end") >= 0 && start >= 0) {
        statements.add(script.substring(start, end));
        start = -1;
      } else if (token.start("end") < 0 && token.start("comment") < 0) {
        start = start < 0 ? token.start() : start;
        end = token.end();
      }
    }
    if (start >= 0) {
      statements.add(script.substring(start, end));
    }
    return statements;
  }
}
