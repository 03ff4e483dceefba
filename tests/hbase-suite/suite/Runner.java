package suite;

import java.io.FileOutputStream;
import java.io.IOException;
import java.io.PrintStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import org.apache.hadoop.hbase.util.EnvironmentEdgeManager;
import org.junit.internal.runners.statements.FailOnTimeout;
import org.junit.runner.Description;
import org.junit.runner.JUnitCore;
import org.junit.runner.Request;
import org.junit.runner.manipulation.Filter;
import org.junit.runner.notification.Failure;
import org.junit.runner.notification.RunListener;
import org.junit.runners.model.Statement;

/**
 * Runs the tests that its arguments name, and prints a line for each: verdict, name and reason, separated by tabs.
 * run.py starts it, and judges the verdicts.
 */
public final class Runner extends RunListener {
  private static final String PACKAGE = "org.apache.hadoop.hbase.";
  private static final int TIMEOUT_S = Integer.getInteger("suite.timeout");
  private static final PrintStream OUT = System.out;
  private static volatile boolean bodyPassed;
  public static volatile boolean isSettingUpClass;

  private final List<Description> pending = new ArrayList<>();
  private volatile long lastEvent = System.nanoTime();
  private String classInternals;
  private Throwable failure;
  private boolean assumptionFailed;

  public static void main(String[] args) throws IOException {
    PrintStream log = new PrintStream(new FileOutputStream("traces.log"), true);
    System.setOut(new PrintStream(PrintStream.nullOutputStream()));
    System.setErr(log);
    org.apache.log4j.LogManager.getLoggerRepository().setThreshold(org.apache.log4j.Level.OFF);
    // The tests leave threads behind, so the JVM would not end by itself.
    try {
      runAll(args);
    } catch (Exception e) {
      e.printStackTrace();
      OUT.println(e);
      System.exit(1);
    }
    System.exit(0);
  }

  private static void runAll(String[] entries) throws Exception {
    ExternalCluster.connect();
    Map<String, String> skipped = readList(System.getProperty("suite.skipped"));
    for (String entry : entries) {
      new Runner().run(entry, skipped);
      EnvironmentEdgeManager.reset();
      ExternalCluster.dropEverything();
    }
  }

  /** The first word of each line that is no comment, and the rest of the line. */
  private static Map<String, String> readList(String file) throws IOException {
    Map<String, String> entries = new LinkedHashMap<>();
    for (String line : Files.readAllLines(Path.of(file))) {
      if (!line.isBlank() && !line.startsWith("#")) {
        entries.put(line.split(" ")[0], line.replaceFirst("\\S+ *", ""));
      }
    }
    return entries;
  }

  public static Statement withTimeout(Statement test) {
    return FailOnTimeout.builder().withTimeout(TIMEOUT_S, TimeUnit.SECONDS).build(test);
  }

  /** Wraps the test method itself, without its @Before and @After. */
  public static Statement asBody(Statement body) {
    return new Statement() {
      @Override
      public void evaluate() throws Throwable {
        body.evaluate();
        bodyPassed = true;
      }
    };
  }

  /** An entry is CLASS, CLASS#METHOD, or CLASS@DIGITS for only these of its sets of parameters. */
  private static Filter filterOf(String entry, Map<String, String> skipped) {
    String parameters = entry.contains("@") ? ".*\\[[" + entry.split("@")[1] + "]\\]" : ".*";
    return new Filter() {
      @Override
      public boolean shouldRun(Description test) {
        if (!test.isTest()) {
          return test.getChildren().stream().anyMatch(this::shouldRun);
        }
        String name = name(test).replaceAll("\\[.*", "");
        return entry.contains("#") ? name.equals(entry) : !skipped.containsKey(name) && name(test).matches(parameters);
      }

      @Override
      public String describe() {
        return entry;
      }
    };
  }

  private void run(String entry, Map<String, String> skipped) throws Exception {
    String className = entry.split("[#@]")[0];
    Class<?> type = Class.forName(PACKAGE + className, false, Runner.class.getClassLoader());
    Thread thread = new Thread(() -> {
      JUnitCore junit = new JUnitCore();
      junit.addListener(this);
      junit.run(Request.aClass(type).filterWith(filterOf(entry, skipped)));
    });
    skipped.forEach((name, reason) -> {
      if (name.startsWith(className + "#") && !entry.contains("#")) {
        print("NEEDS-INTERNALS", name, reason);
      }
    });
    Internals.take();
    isSettingUpClass = true;
    thread.start();
    while (thread.isAlive() && System.nanoTime() - lastEvent < TimeUnit.SECONDS.toNanos(TIMEOUT_S + 10)) {
      thread.join(1000);
    }
    if (thread.isAlive()) { // in @BeforeClass or @AfterClass, which have no timeout of their own
      Throwable stuck = new Error("no progress for " + TIMEOUT_S + " s");
      stuck.setStackTrace(thread.getStackTrace());
      failPending(stuck);
      thread.interrupt();
    }
  }

  @Override
  public void testRunStarted(Description suite) {
    if (suite.isTest()) {
      pending.add(suite);
    }
    suite.getChildren().forEach(this::testRunStarted);
  }

  @Override
  public void testStarted(Description test) {
    lastEvent = System.nanoTime();
    String noted = Internals.take();
    classInternals = isSettingUpClass ? noted : classInternals;
    isSettingUpClass = false;
    failure = null;
    bodyPassed = assumptionFailed = false;
  }

  @Override
  public void testFailure(Failure event) {
    if (!event.getDescription().isTest()) {
      failPending(event.getException());
    } else if (failure == null) {
      failure = event.getException();
    }
  }

  @Override
  public void testAssumptionFailure(Failure event) {
    assumptionFailed = true;
  }

  @Override
  public void testIgnored(Description test) {
    report("SKIP", test, "ignored by HBase");
  }

  @Override
  public void testFinished(Description test) {
    String noted = Internals.take();
    if (assumptionFailed) {
      report("SKIP", test, "its assumption does not hold");
    } else if (failure == null) {
      report("PASS", test, "");
    } else if (bodyPassed) {
      report("PASS", test, "but its clean-up failed: " + explain(test, failure));
    } else {
      reportFailure(test, noted == null ? classInternals : noted, explain(test, failure));
    }
  }

  private void failPending(Throwable cause) {
    String noted = Internals.take();
    for (Description test : List.copyOf(pending)) {
      reportFailure(test, noted, "in the class's set-up: " + explain(test, cause));
    }
  }

  private void reportFailure(Description test, String internals, String reason) {
    if (internals == null) {
      report("FAIL", test, reason);
    } else {
      report("NEEDS-INTERNALS", test, internals);
    }
  }

  private void report(String verdict, Description test, String reason) {
    long elapsedMs = TimeUnit.NANOSECONDS.toMillis(System.nanoTime() - lastEvent);
    lastEvent = System.nanoTime();
    if (pending.remove(test)) {
      print(verdict, name(test), reason);
      System.err.println("-- " + verdict + " " + name(test) + " " + elapsedMs + " ms");
    }
  }

  private static void print(String verdict, String name, String reason) {
    OUT.println((verdict + "\t" + name.replace(PACKAGE, "") + "\t" + reason).strip());
  }

  /** CLASS#METHOD, or CLASS#METHOD[N] without the description of the parameters. */
  private static String name(Description test) {
    return test.getClassName().replace(PACKAGE, "") + "#"
        + String.valueOf(test.getMethodName()).replaceFirst("(?s)\\[(\\d+):.*", "[$1]");
  }

  /** Logs the whole trace, and returns the innermost cause and the test's line. */
  private static String explain(Description test, Throwable thrown) {
    System.err.println("== " + name(test));
    thrown.printStackTrace();
    String place = Arrays.stream(thrown.getStackTrace())
                       .filter(frame
                           -> frame.getClassName().startsWith(PACKAGE) && frame.getFileName() != null
                               && frame.getFileName().matches("(Abstract|Base)?Test.*|.*(TestBase|SideBase)\\.java"))
                       .findFirst()
                       .map(frame -> " at " + frame.getFileName() + ":" + frame.getLineNumber())
                       .orElse("");
    Throwable cause = thrown;
    while (cause.getCause() != null) {
      cause = cause.getCause();
    }
    String text = cause.getClass().getSimpleName() + ": " + cause.getMessage();
    text = text.replace(PACKAGE, "").replaceAll("\\s+", " ");
    return text.substring(0, Math.min(text.length(), 300)) + place;
  }
}
