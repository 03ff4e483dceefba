package example;

import static example.Support.*;

import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.hadoop.hbase.TableName;
import org.apache.hadoop.hbase.client.*;

/**
 * The client of `./dev bench java-client` and `java-threads`. Usage: Workloads HOST:PORT ROWS
 *
 * <p>Each line of input is "put", "synced-put", "get" or "scan", and numbers of seconds, threads and connections. The
 * answer is the number of rows written or read, and the seconds that it took. A row has ten cells of 100 bytes. The
 * first "put" goes on until every row exists.
 */
public final class Workloads {
  private static final TableName NAME = TableName.valueOf("workloads");
  private static final int CELLS = 10;
  private static final int VALUE_BYTES = 100;
  private static final int ROWS_PER_BATCH = 100;

  private final List<Connection> connections = new ArrayList<>();
  private final int rows;
  private final AtomicInteger nextRow = new AtomicInteger();

  private Workloads(Connection connection, int rows) {
    connections.add(connection);
    this.rows = rows;
  }

  public static void main(String[] args) throws Exception {
    var input = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
    try (Connection connection = ConnectionFactory.createConnection(settings(args[0]));
         Admin admin = connection.getAdmin()) {
      var family = ColumnFamilyDescriptorBuilder.of(F);
      admin.createTable(TableDescriptorBuilder.newBuilder(NAME).setColumnFamily(family).build());
      Workloads workloads = new Workloads(connection, Integer.parseInt(args[1]));
      for (String line; (line = input.readLine()) != null;) {
        String[] words = line.split(" ");
        int connections = Integer.parseInt(words[3]);
        while (workloads.connections.size() < connections) {
          workloads.connections.add(ConnectionFactory.createConnection(settings(args[0])));
        }
        long started = System.nanoTime();
        long deadline = started + (long) (Double.parseDouble(words[1]) * 1e9);
        long count = workloads.run(words[0], deadline, Integer.parseInt(words[2]), connections);
        System.out.println(count + " " + (System.nanoTime() - started) / 1e9);
      }
      for (Connection other : workloads.connections.subList(1, workloads.connections.size())) {
        other.close();
      }
    }
  }

  private long run(String workload, long deadline, int threadCount, int connectionCount) throws Exception {
    AtomicInteger started = new AtomicInteger();
    Callable<Long> job = () -> {
      long count = 0;
      try (Table table = connections.get(started.getAndIncrement() % connectionCount).getTable(NAME)) {
        do {
          count += step(workload, table);
        } while (System.nanoTime() < deadline || (workload.equals("put") && nextRow.get() < rows));
      }
      return count;
    };
    ExecutorService threads = Executors.newCachedThreadPool();
    List<Future<Long>> counts = threads.invokeAll(Collections.nCopies(threadCount, job));
    threads.shutdown();
    long total = 0;
    for (Future<Long> count : counts) {
      total += count.get();
    }
    return total;
  }

  private int step(String workload, Table table) throws Exception {
    switch (workload) {
      case "put":
        return putBatch(table);
      case "synced-put":
        table.put(nextPut().setDurability(Durability.FSYNC_WAL));
        return 1;
      case "get":
        return get(table);
      default:
        return scan(table);
    }
  }

  private static byte[] key(int row) { return bytes(Long.toHexString(row * 0x9E3779B97F4A7C15L)); }

  private Put nextPut() {
    Put put = new Put(key(nextRow.getAndIncrement() % rows));
    byte[] value = new byte[VALUE_BYTES];
    for (int cell = 0; cell < CELLS; cell++) {
      ThreadLocalRandom.current().nextBytes(value);
      put.addColumn(F, bytes("field" + cell), value);
    }
    return put;
  }

  private int putBatch(Table table) throws Exception {
    List<Put> puts = new ArrayList<>();
    for (int i = 0; i < ROWS_PER_BATCH; i++) {
      puts.add(nextPut());
    }
    table.put(puts);
    return puts.size();
  }

  private int get(Table table) throws Exception {
    expect(CELLS, table.get(new Get(key(ThreadLocalRandom.current().nextInt(rows)))).size());
    return 1;
  }

  private int scan(Table table) throws Exception {
    int count = 0;
    try (ResultScanner scanner = table.getScanner(new Scan())) {
      while (scanner.next() != null) {
        count++;
      }
    }
    expect(rows, count);
    return count;
  }
}
