package suite;

import org.apache.hadoop.hbase.filter.ByteArrayComparable;
import org.apache.hadoop.hbase.filter.Filter;

/** Remembers that a test used something which only a server in its own JVM has. The patched classes call this. */
public final class Internals {
  private static volatile String noted;

  private Internals() {}

  public static void note(String what) {
    if (noted == null) {
      noted = what;
    }
  }

  public static void noteIfCustom(Object sent) {
    if (sent instanceof Filter || sent instanceof ByteArrayComparable) {
      String jar = sent.getClass().getProtectionDomain().getCodeSource().getLocation().getPath();
      if (jar.endsWith("-tests.jar")) {
        note("the custom class " + sent.getClass().getSimpleName());
      }
    }
  }

  public static Error refuse(String method) {
    noted = "the mini cluster's " + method;
    return new Error("needs " + noted);
  }

  /** What was noted since the last call, or null. */
  static String take() {
    String what = noted;
    noted = null;
    return what;
  }
}
