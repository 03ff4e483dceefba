package suite;

import java.util.Map;
import javassist.ClassPool;
import javassist.CtClass;
import javassist.CtMethod;
import javassist.Modifier;

/**
 * Writes altered copies of the tests' scaffolding into a directory that comes first on the class path. No test class is
 * altered. The client gains probes that report what a test is doing, and cannot stop a server.
 */
public final class Patcher {
  private static final String HBASE = "org.apache.hadoop.hbase.";
  private static final ClassPool POOL = ClassPool.getDefault();

  /** What the stand-in for the mini cluster can do from outside. Its other methods end the test. */
  private static final Map<String, String> CLUSTER_METHODS =
      Map.of("flushcache", "suite.ExternalCluster.flush($args);", "compact", "suite.ExternalCluster.compact($args);",
          "getConf", "return suite.ExternalCluster.conf;", "getConfiguration", "return suite.ExternalCluster.conf;",
          "getClusterStatus", "return suite.ExternalCluster.status();", "waitForActiveAndReadyMaster", "return true;",
          "isDistributedCluster", "return true;");

  private static String directory;

  private Patcher() {}

  public static void main(String[] args) throws Exception {
    directory = args[0];
    useTheExternalServer();
    replaceTheMiniCluster();
    probeForInternals();
    watchEachTest();
    for (String size : new String[] {"Small", "Medium", "Large", "Integration"}) { // see pom.xml
      POOL.makeInterface(HBASE + "testclassification." + size + "Tests").writeFile(directory);
    }
  }

  private static void useTheExternalServer() throws Exception {
    after(HBASE + "HBaseConfiguration", "addHbaseResources", "suite.ExternalCluster.configure($1);");
    String rest = HBASE + "rest.HBaseRESTTestingUtility";
    replace(rest, "startServletContainer", "");
    replace(rest, "shutdownServletContainer", "");
    replace(rest, "getServletPort", "return suite.ExternalCluster.PORT;");
    String thrift = HBASE + "thrift.ThriftServer";
    replace(thrift, "run", "return ($r) Integer.valueOf(0);");
    replace(thrift, "stop", "");
    replace(thrift, "getTserver",
        "return ($r) suite.ExternalCluster.uninitialized(org.apache.thrift.server.TSimpleServer.class);");
    replace(thrift, "getHttpServer", "return ($r) suite.ExternalCluster.uninitialized($type);");
    replace(HBASE + "HBaseTestingUtility", "randomFreePort", "return suite.ExternalCluster.PORT;");
  }

  private static void replaceTheMiniCluster() throws Exception {
    String util = HBASE + "HBaseTestingUtility";
    String start = "hbaseCluster = suite.ExternalCluster.start(conf); return ($r) hbaseCluster;";
    replace(util, "startMiniCluster", "suite.ExternalCluster.dropEverything();" + start);
    replace(util, "startMiniHBaseCluster", start); // also used for a restart, which keeps the data
    replace(util, "shutdownMiniCluster", "closeConnection();");
    replace(util, "shutdownMiniHBaseCluster", "closeConnection();");
    replace(util, "ensureSomeRegionServersAvailable", "return false;");
    replace(util, "ensureSomeNonStoppedRegionServersAvailable", "return false;");
    replace(util, "waitUntilNoRegionsInTransition", "");
    for (String name : new String[] {"startMiniDFSCluster", "getDFSCluster", "startMiniMapReduceCluster"}) {
      forbid(util, name);
    }
    replace(HBASE + "HBaseZKTestingUtility", "startMiniZKCluster", "return null;");
    forbid(HBASE + "HBaseZKTestingUtility", "getZooKeeperWatcher");
    replace(HBASE + "snapshot.SnapshotTestingUtils", "waitForTableToBeOnline", "$1.waitTableAvailable($2);");
    replace(HBASE + "snapshot.SnapshotTestingUtils", "deleteArchiveDirectory", "");
    // Some classes only want their regions to hold still. A test that is about the switch still calls the server.
    before(HBASE + "client.HBaseAdmin", "balancerSwitch", "if (suite.Runner.isSettingUpClass) return false;");

    for (String name : new String[] {HBASE + "MiniHBaseCluster", HBASE + "HBaseCluster"}) {
      for (CtMethod method : POOL.get(name).getDeclaredMethods()) {
        if (hasBody(method) && !Modifier.isStatic(method.getModifiers())) {
          method.setBody("{" + CLUSTER_METHODS.getOrDefault(method.getName(), refusal(method.getName())) + "}");
        }
      }
      save(name);
    }
    for (String name : new String[] {"shutdown", "stopMaster", "stopRegionServer"}) {
      forbid(HBASE + "client.HBaseAdmin", name);
      forbid(HBASE + "client.RawAsyncHBaseAdmin", name);
    }
  }

  private static void probeForInternals() throws Exception {
    String note = "suite.Internals.note(\"%s\");";
    before(HBASE + "client.TableDescriptorBuilder$ModifyableTableDescriptor", "setCoprocessorToMap",
        note.formatted("a coprocessor on the table"));
    for (String name :
        new String[] {"client.HTable", "client.HBaseAdmin", "client.RawAsyncTableImpl", "client.RawAsyncHBaseAdmin"}) {
      before(HBASE + name, "coprocessorService", note.formatted("a coprocessor endpoint"));
    }
    before(HBASE + "HBaseTestingUtility", "getTestFileSystem", note.formatted("the cluster's files"));
    for (String name : new String[] {"toFilter", "toComparator"}) {
      before(HBASE + "shaded.protobuf.ProtobufUtil", name, "suite.Internals.noteIfCustom($1);");
    }
  }

  private static void watchEachTest() throws Exception {
    replace(HBASE + "HBaseClassTestRule", "apply", "return $1;"); // its timeout and its SecurityManager
    replace(HBASE + "HBaseClassTestRule", "getTimeoutInSeconds", "return 1L;"); // reads @Category
    after("org.junit.runners.BlockJUnit4ClassRunner", "methodBlock", "$_ = suite.Runner.withTimeout($_);");
    after("org.junit.runners.BlockJUnit4ClassRunner", "possiblyExpectingExceptions", "$_ = suite.Runner.asBody($_);");
  }

  private interface Edit {
    void apply(CtMethod method) throws Exception;
  }

  private static void replace(String type, String name, String code) throws Exception {
    edit(type, name, method -> method.setBody("{" + code + "}"));
  }

  private static void forbid(String type, String name) throws Exception { replace(type, name, refusal(name)); }

  private static void before(String type, String name, String code) throws Exception {
    edit(type, name, method -> method.insertBefore(code));
  }

  private static void after(String type, String name, String code) throws Exception {
    edit(type, name, method -> method.insertAfter(code));
  }

  private static void edit(String type, String name, Edit edit) throws Exception {
    CtMethod[] overloads = POOL.get(type).getDeclaredMethods(name);
    if (overloads.length == 0) {
      throw new NoSuchMethodException(type + "." + name);
    }
    for (CtMethod method : overloads) {
      edit.apply(method);
    }
    save(type);
  }

  private static void save(String type) throws Exception {
    CtClass edited = POOL.get(type);
    edited.writeFile(directory);
    edited.defrost();
  }

  private static boolean hasBody(CtMethod method) { return !Modifier.isAbstract(method.getModifiers()); }

  private static String refusal(String name) { return "throw suite.Internals.refuse(\"" + name + "()\");"; }
}
