package jobs;

import static org.apache.hadoop.hbase.util.Bytes.toBytes;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import org.apache.hadoop.hbase.HBaseConfiguration;
import org.apache.hadoop.hbase.TableName;
import org.apache.hadoop.hbase.client.Admin;
import org.apache.hadoop.hbase.client.Append;
import org.apache.hadoop.hbase.client.BufferedMutator;
import org.apache.hadoop.hbase.client.Connection;
import org.apache.hadoop.hbase.client.ConnectionFactory;
import org.apache.hadoop.hbase.client.Delete;
import org.apache.hadoop.hbase.client.Get;
import org.apache.hadoop.hbase.client.Put;
import org.apache.hadoop.hbase.client.Result;
import org.apache.hadoop.hbase.client.ResultScanner;
import org.apache.hadoop.hbase.client.RowMutations;
import org.apache.hadoop.hbase.client.Scan;
import org.apache.hadoop.hbase.client.Table;
import org.apache.hadoop.hbase.filter.Filter;
import org.apache.hadoop.hbase.util.Bytes;

/** HBase's Java client, as far as its API is the same from 1.2 to 3.0. */
abstract class ClientJob extends Job {
  static final byte[] F = toBytes("f");
  static final byte[] CITY = toBytes("city");
  static final byte[] COUNT = toBytes("count");

  abstract void create(Admin admin, TableName name) throws IOException;

  abstract Append append(byte[] row, String suffix);

  abstract Filter cityIs(String city);

  abstract boolean mutateIfCityIs(Table table, String city, RowMutations mutations) throws IOException;

  /** Runs on the freshly written table. */
  void checkMore(TableName name) throws Exception {}

  @Override
  final void run(String tableName) throws Exception {
    TableName name = TableName.valueOf(tableName);
    try (Connection connection = ConnectionFactory.createConnection(HBaseConfiguration.create());
         Admin admin = connection.getAdmin()) {
      create(admin, name);
      expect("listed", true, Arrays.asList(admin.listTableNames()).contains(name));
      write(connection, name);
      try (Table table = connection.getTable(name)) {
        read(table);
        checkMore(name);
        change(table);
        restore(admin, table);
      }
    }
  }

  private static void write(Connection connection, TableName name) throws Exception {
    try (BufferedMutator mutator = connection.getBufferedMutator(name)) {
      for (int n = 0; n < ROWS; n++) {
        mutator.mutate(new Put(toBytes(key(n))).addColumn(F, CITY, toBytes(city(n))));
        if (n % 100 == 0) {
          mutator.flush();
        }
        pace(n);
      }
    }
  }

  private void read(Table table) throws Exception {
    List<String> all = rows(n -> true, ClientJob::line);
    expect("get", line(7), line(table.get(new Get(toBytes(key(7))))));
    expect("exists", false, table.exists(new Get(toBytes("absent"))));
    List<String> got = new ArrayList<>();
    for (Result result : table.get(rows(n -> true, n -> new Get(toBytes(key(n)))))) {
      got.add(line(result));
    }
    expect("gets", all, got);
    expect("scan", all, lines(table.getScanner(new Scan())));
    expect("scan in pages", all, lines(table.getScanner(new Scan().setCaching(100))));
    expect("filter", rows(n -> n % 7 == 3, ClientJob::line),
        lines(table.getScanner(new Scan().setFilter(cityIs(city(3))))));
    Collections.reverse(all);
    expect("reversed scan", all, lines(table.getScanner(new Scan().setReversed(true).setCaching(100))));
  }

  @SuppressWarnings("deprecation") // 1.x has only the old RowMutations.add
  private void change(Table table) throws Exception {
    byte[] row = toBytes(key(1000));
    for (long n = 1; n <= 20; n++) {
      expect("increment", n, table.incrementColumnValue(row, F, COUNT, 1));
    }
    expect("append", line(1000) + "!", line(table.append(append(row, "!"))));
    RowMutations move = new RowMutations(row);
    move.add(new Put(row).addColumn(F, CITY, toBytes("moved")));
    move.add(new Delete(row).addColumns(F, COUNT));
    expect("a check that fails", false, mutateIfCityIs(table, "elsewhere", move));
    expect("a check that holds", true, mutateIfCityIs(table, city(1000) + "!", move));
    Result moved = table.get(new Get(row));
    expect("after the check", key(1000) + " moved", line(moved));
    expect("cells after the check", 1, moved.size());
  }

  private static void restore(Admin admin, Table table) throws Exception {
    TableName name = table.getName();
    String snapshot = name + "-snapshot";
    Get first = new Get(toBytes(key(0)));
    admin.snapshot(snapshot, name);
    table.delete(new Delete(first.getRow()));
    expect("deleted", false, table.exists(first));
    admin.disableTable(name);
    expect("disabled", true, admin.isTableDisabled(name));
    admin.restoreSnapshot(snapshot);
    admin.enableTable(name);
    expect("enabled", true, admin.isTableEnabled(name));
    expect("restored", line(0), line(table.get(first)));
    admin.deleteSnapshot(snapshot);
  }

  static String line(int n) { return key(n) + " " + city(n); }

  static String line(Result result) {
    return Bytes.toString(result.getRow()) + " " + Bytes.toString(result.getValue(F, CITY));
  }

  static List<String> lines(ResultScanner opened) throws Exception {
    List<String> lines = new ArrayList<>();
    try (ResultScanner scanner = opened) {
      for (Result result : scanner) {
        lines.add(line(result));
        pace(lines.size());
      }
    }
    return lines;
  }
}
