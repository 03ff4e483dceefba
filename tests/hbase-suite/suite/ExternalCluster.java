package suite;

import java.io.IOException;
import java.util.List;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.hbase.Coprocessor;
import org.apache.hadoop.hbase.HBaseConfiguration;
import org.apache.hadoop.hbase.MiniHBaseCluster;
import org.apache.hadoop.hbase.TableName;
import org.apache.hadoop.hbase.client.Admin;
import org.apache.hadoop.hbase.client.ConnectionFactory;
import org.apache.hadoop.hbase.client.SnapshotDescription;
import org.objenesis.ObjenesisHelper;

/** The server under test, which stands in for the mini cluster. The patched classes call this. */
public final class ExternalCluster {
  /** Serves ZooKeeper, HBase's RPC, Thrift and REST. */
  public static final int PORT = Integer.getInteger("suite.port");

  private static final List<String> BUILT_IN_NAMESPACES = List.of("default", "hbase");

  public static Configuration conf;
  private static Admin admin;
  private static String master = "127.0.0.1:" + PORT;

  private ExternalCluster() {}

  static void connect() throws IOException {
    admin = ConnectionFactory.createConnection(HBaseConfiguration.create()).getAdmin();
    master = admin.getMaster().getAddress().toString();
  }

  public static void configure(Configuration conf) {
    conf.set("hbase.zookeeper.quorum", "127.0.0.1");
    conf.setInt("hbase.zookeeper.property.clientPort", PORT);
    conf.set("hbase.masters", master);
    conf.set("hbase.client.bootstrap.servers", master);
  }

  public static MiniHBaseCluster start(Configuration wanted) throws Exception {
    conf = wanted;
    configure(conf);
    for (Class<?> type : conf.getClasses("hbase.coprocessor.master.classes")) {
      ((Coprocessor) type.getConstructor().newInstance()).start(null); // a set-up checks this; no hook is called
    }
    return (MiniHBaseCluster) uninitialized(MiniHBaseCluster.class);
  }

  /** An instance whose constructor has not run. */
  public static Object uninitialized(Class<?> type) { return ObjenesisHelper.newInstance(type); }

  @SuppressWarnings("deprecation")
  public static org.apache.hadoop.hbase.ClusterStatus status() throws IOException {
    return admin.getClusterStatus();
  }

  public static void dropEverything() throws IOException {
    for (SnapshotDescription snapshot : admin.listSnapshots()) {
      admin.deleteSnapshot(snapshot.getName());
    }
    for (TableName table : admin.listTableNames()) {
      if (admin.isTableEnabled(table)) {
        admin.disableTable(table);
      }
      admin.deleteTable(table);
    }
    for (String namespace : admin.listNamespaces()) {
      if (!BUILT_IN_NAMESPACES.contains(namespace)) {
        admin.deleteNamespace(namespace);
      }
    }
  }

  /** The arguments are those of MiniHBaseCluster.flushcache: a table, or none for all. */
  public static void flush(Object[] args) throws IOException {
    for (TableName table : enabledTables(args)) {
      admin.flush(table);
    }
  }

  /** The arguments are those of MiniHBaseCluster.compact, which returns when it is done: [table,] major. */
  public static void compact(Object[] args) throws IOException, InterruptedException {
    for (TableName table : enabledTables(args)) {
      if ((Boolean) args[args.length - 1]) {
        admin.majorCompact(table);
      } else {
        admin.compact(table);
      }
    }
    Thread.sleep(1000); // Admin only queues a compaction
  }

  private static List<TableName> enabledTables(Object[] args) throws IOException {
    return args.length > 0 && args[0] instanceof TableName table ? List.of(table) : admin.listTableNamesByState(true);
  }
}
