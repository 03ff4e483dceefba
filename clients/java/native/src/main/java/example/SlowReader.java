package example;

import static example.Support.*;

import java.util.stream.IntStream;
import org.apache.hadoop.hbase.TableName;
import org.apache.hadoop.hbase.client.*;
import org.apache.hadoop.hbase.util.Bytes;

/**
 * Scans with the asynchronous client more slowly than rows arrive. The client then pauses its scanner and renews the
 * lease meanwhile, and it drops rows if the server has not told it how long the lease is.
 */
final class SlowReader {
  private static final int ROWS = 3000, SCANS = 5;

  private SlowReader() {}

  static void run(AsyncConnection connection) throws Exception {
    TableName name = TableName.valueOf("tour_slow_reader");
    AsyncAdmin admin = connection.getAdmin();
    var family = ColumnFamilyDescriptorBuilder.of(F);
    admin.createTable(TableDescriptorBuilder.newBuilder(name).setColumnFamily(family).build()).get();
    AsyncTable<?> table = connection.getTable(name);
    table.putAll(IntStream.range(0, ROWS).mapToObj(row -> put(key(row), "v".repeat(100))).toList()).get();

    for (int scan = 0; scan < SCANS; scan++) {
      // Small pages make the client pause often.
      try (ResultScanner scanner = table.getScanner(new Scan().setMaxResultSize(4096))) {
        int row = 0;
        for (Result result : scanner) {
          expect(key(row++), Bytes.toString(result.getRow()));
          if (row % 30 == 0) {
            Thread.sleep(1);
          }
        }
        expect(ROWS, row);
      }
    }
    admin.disableTable(name).get();
    admin.deleteTable(name).get();
  }

  private static String key(int row) { return String.format("%05d", row); }
}
