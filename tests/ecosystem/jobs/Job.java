package jobs;

import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.function.IntFunction;
import java.util.function.IntPredicate;

/** What all jobs share. The arguments of each are the server's address, then the tables to run on in turn. */
abstract class Job {
  static final int ROWS = 2000;

  /** HOST:PORT. hbase-site.xml on the class path names it too. */
  String address;

  abstract void run(String table) throws Exception;

  /** Ends the JVM, as many clients leave threads behind. */
  final void runAndExit(String[] args) {
    address = args[0];
    try {
      for (int i = 1; i < args.length; i++) {
        run(args[i]);
        System.out.println("passed on " + args[i]);
      }
    } catch (Throwable failure) {
      failure.printStackTrace();
      System.exit(1);
    }
    System.exit(0);
  }

  static String key(int n) { return String.format("row%04d", n); }

  static String city(int n) { return "city" + n % 7; }

  /** The answer to expect: one item for each row number that is chosen, in order. */
  static <T> List<T> rows(IntPredicate chosen, IntFunction<T> item) {
    List<T> items = new ArrayList<>();
    for (int n = 0; n < ROWS; n++) {
      if (chosen.test(n)) {
        items.add(item.apply(n));
      }
    }
    return items;
  }

  /** Lets a split happen in the middle of a loop over the rows. */
  static void pace(int n) throws InterruptedException {
    if (n % 500 == 250) {
      Thread.sleep(200);
    }
  }

  static void expect(String what, Object expected, Object actual) {
    if (!Objects.equals(expected, actual)) {
      throw new AssertionError(what + ": expected " + expected + ", but got " + actual);
    }
  }
}
