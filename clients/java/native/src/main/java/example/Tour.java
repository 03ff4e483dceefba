package example;

import static example.Support.*;

import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.hbase.TableName;
import org.apache.hadoop.hbase.TableNotFoundException;
import org.apache.hadoop.hbase.client.*;

/** Takes HBase's ordinary client through its API, and checks each answer. Usage: Tour HOST:PORT */
public final class Tour {
  private Tour() {}

  public static void main(String[] args) throws Exception {
    try (Connection connection = ConnectionFactory.createConnection(settings(args[0]))) {
      Rows.run(connection);
      System.out.println("rows, batches and scans: ok");
      Tables.run(connection);
      System.out.println("tables, namespaces and snapshots: ok");
      MovingRegions.run(connection);
      System.out.println("exact counters and scans while regions split and merge: ok");
    }
    runAsynchronously(args[0]);
    System.out.println("the asynchronous client, without ZooKeeper: ok");
  }

  private static void runAsynchronously(String address) throws Exception {
    Configuration settings = settings("unused.invalid");
    settings.set("hbase.client.registry.impl", "org.apache.hadoop.hbase.client.RpcConnectionRegistry");
    settings.set("hbase.client.bootstrap.servers", address);
    TableName name = TableName.valueOf("tour_async");
    try (AsyncConnection connection = ConnectionFactory.createAsyncConnection(settings).get()) {
      AsyncAdmin admin = connection.getAdmin();
      var family = ColumnFamilyDescriptorBuilder.of(F);
      admin.createTable(TableDescriptorBuilder.newBuilder(name).setColumnFamily(family).build()).get();
      AsyncTable<?> table = connection.getTable(name);
      table.putAll(List.of(put("a", "1"), put("m", "2"), put("z", "3"))).get();

      admin.split(name, bytes("k")).get();
      CompletableFuture<?>[] increments = new CompletableFuture<?>[ 50 ];
      for (int i = 0; i < increments.length; i++) {
        increments[i] = table.incrementColumnValue(bytes("z"), F, bytes("n"), 2);
      }
      CompletableFuture.allOf(increments).get();
      expect(100L, table.incrementColumnValue(bytes("z"), F, bytes("n"), 0).get());
      expect(2, admin.getRegions(name).get().size());
      expect("2", value(table.get(new Get(bytes("m"))).get()));
      List<Result> downwards = table.scanAll(new Scan().setReversed(true).setCaching(1)).get();
      expect(List.of("3", "2", "1"), downwards.stream().map(Support::value).toList());

      admin.disableTable(name).get();
      admin.deleteTable(name).get();
      expectFailure(TableNotFoundException.class, () -> table.get(new Get(bytes("m"))).get());

      SlowReader.run(connection);
    }
  }
}
