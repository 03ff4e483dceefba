package jobs;

import com.stumbleupon.async.Deferred;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import net.opentsdb.core.Aggregators;
import net.opentsdb.core.DataPoint;
import net.opentsdb.core.DataPoints;
import net.opentsdb.core.Query;
import net.opentsdb.core.TSDB;
import net.opentsdb.utils.Config;

/** OpenTSDB's engine, without its HTTP server: writes, queries, and its own compaction of rows. */
final class OpenTsdbJob extends Job {
  private static final long START_S = 1_600_000_000;
  private static final long STEP_S = 300;

  public static void main(String[] args) { new OpenTsdbJob().runAndExit(args); }

  @Override
  void run(String table) throws Exception {
    TSDB tsdb = open(table);
    List<Deferred<Object>> writes = new ArrayList<>();
    for (int n = 0; n < ROWS; n++) {
      writes.add(tsdb.addPoint("load", START_S + n * STEP_S, n, Collections.singletonMap("host", "a")));
      writes.add(tsdb.addPoint("load", START_S + n * STEP_S, 2L * n, Collections.singletonMap("host", "b")));
      if (n % 100 == 0) {
        tsdb.flush().join();
      }
      pace(n);
    }
    Deferred.group(writes).join();
    query(tsdb);
    tsdb.shutdown().join(); // rewrites each hour's points as one cell

    tsdb = open(table);
    query(tsdb);
    expect("suggestions", Collections.singletonList("load"), tsdb.suggestMetrics("lo"));
    tsdb.shutdown().join();
  }

  private TSDB open(String table) throws Exception {
    Config config = new Config(false);
    config.overrideConfig("tsd.storage.hbase.zk_quorum", address);
    config.overrideConfig("tsd.storage.hbase.data_table", table);
    config.overrideConfig("tsd.storage.hbase.uid_table", table + "-uid");
    config.overrideConfig("tsd.core.auto_create_metrics", "true");
    TSDB tsdb = new TSDB(config);
    tsdb.checkNecessaryTablesExist().join();
    return tsdb;
  }

  private static void query(TSDB tsdb) {
    expect("all hosts", rows(n -> true, n -> 3L * n), sums(tsdb, Collections.emptyMap()));
    expect("one host", rows(n -> true, n -> 2L * n), sums(tsdb, Collections.singletonMap("host", "b")));
  }

  private static List<Long> sums(TSDB tsdb, Map<String, String> tags) {
    Query query = tsdb.newQuery();
    query.setStartTime(START_S);
    query.setEndTime(START_S + ROWS * STEP_S);
    query.setTimeSeries("load", new HashMap<>(tags), Aggregators.SUM, false);
    List<Long> sums = new ArrayList<>();
    for (DataPoints series : query.run()) {
      for (DataPoint point : series) {
        sums.add(point.longValue());
      }
    }
    return sums;
  }
}
