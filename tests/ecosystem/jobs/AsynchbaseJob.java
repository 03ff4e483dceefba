package jobs;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.stumbleupon.async.Deferred;
import java.util.ArrayList;
import java.util.List;
import org.hbase.async.AppendRequest;
import org.hbase.async.AtomicIncrementRequest;
import org.hbase.async.DeleteRequest;
import org.hbase.async.GetRequest;
import org.hbase.async.HBaseClient;
import org.hbase.async.KeyValue;
import org.hbase.async.PutRequest;
import org.hbase.async.Scanner;

/** asynchbase, which has its own implementation of the RPC. */
final class AsynchbaseJob extends Job {
  public static void main(String[] args) { new AsynchbaseJob().runAndExit(args); }

  @Override
  void run(String table) throws Exception {
    HBaseClient client = new HBaseClient(address);
    client.ensureTableFamilyExists(table, "f").join();
    List<Deferred<Object>> puts = new ArrayList<>();
    for (int n = 0; n < ROWS; n++) {
      puts.add(client.put(new PutRequest(table, key(n), "f", "city", city(n))));
      if (n % 100 == 0) {
        client.flush().join();
      }
      pace(n);
    }
    Deferred.group(puts).join();

    expect("scan", rows(n -> true, n -> key(n) + " " + city(n)), lines(client.newScanner(table)));
    Scanner filtered = client.newScanner(table);
    filtered.setKeyRegexp("7$");
    expect("filter", rows(n -> n % 10 == 7, n -> key(n) + " " + city(n)), lines(filtered));

    for (long n = 1; n <= 20; n++) {
      expect("increment", n, client.atomicIncrement(new AtomicIncrementRequest(table, "total", "f", "n")).join());
    }
    PutRequest move = new PutRequest(table, key(5), "f", "city", "moved");
    expect("a check that fails", false, client.compareAndSet(move, "elsewhere").join());
    expect("a check that holds", true, client.compareAndSet(move, city(5)).join());
    client.append(new AppendRequest(table, key(5), "f", "city", "!")).join();
    expect("get", key(5) + " moved!", line(client.get(new GetRequest(table, key(5))).join()));
    client.delete(new DeleteRequest(table, key(5))).join();
    expect("deleted", 0, client.get(new GetRequest(table, key(5))).join().size());
    client.shutdown().join();
  }

  private static String line(List<KeyValue> row) {
    expect("cells in a row", 1, row.size());
    return new String(row.get(0).key(), UTF_8) + " " + new String(row.get(0).value(), UTF_8);
  }

  private static List<String> lines(Scanner scanner) throws Exception {
    List<String> lines = new ArrayList<>();
    for (List<ArrayList<KeyValue>> page; (page = scanner.nextRows().join()) != null;) {
      for (List<KeyValue> row : page) {
        lines.add(line(row));
        pace(lines.size());
      }
    }
    return lines;
  }
}
