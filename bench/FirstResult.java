import io.sedonaj.SedonaContext;

/** Prints the result of one query, so that a whole start can be timed. */
public final class FirstResult {
  public static void main(String[] args) {
    try (SedonaContext sedona = SedonaContext.create()) {
      System.out.println(sedona.sql(args[0]).collect().get(0).get(0));
    }
  }
}
