package jobs;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.table.api.EnvironmentSettings;
import org.apache.flink.table.api.TableEnvironment;

/** Flink SQL with its HBase connector, as a sink, a source and the lookup side of a join. */
final class FlinkJob extends Job {
  public static void main(String[] args) { new FlinkJob().runAndExit(args); }

  @Override
  void run(String table) throws Exception {
    Configuration local = new Configuration();
    for (String option :
        new String[] {"rest.bind-address", "jobmanager.bind-host", "taskmanager.bind-host", "taskmanager.host"}) {
      local.setString(option, "127.0.0.1");
    }
    TableEnvironment flink =
        TableEnvironment.create(EnvironmentSettings.newInstance().withConfiguration(local).build());
    flink.executeSql(
        "CREATE TABLE numbers (n INT, id AS 'row' || LPAD(CAST(n AS STRING), 4, '0'), arrival AS PROCTIME()) "
        + "WITH ('connector' = 'datagen', 'rows-per-second' = '1000', 'fields.n.kind' = 'sequence', "
        + "'fields.n.start' = '0', 'fields.n.end' = '" + (ROWS - 1) + "')");
    flink.executeSql("CREATE TABLE people (id STRING, f ROW<n INT, city STRING>, PRIMARY KEY (id) NOT ENFORCED) "
        + "WITH ('connector' = 'hbase-2.2', 'table-name' = '" + table + "', 'zookeeper.quorum' = '" + address + "')");
    flink.executeSql("INSERT INTO people SELECT id, ROW(n, 'city' || CAST(MOD(n, 7) AS STRING)) FROM numbers").await();

    expect("scan", rows(n -> n % 7 == 3, n -> key(n) + " " + n),
        pairs(flink, "SELECT id, p.f.n FROM people p WHERE p.f.city = 'city3'"));
    expect("lookup", rows(n -> true, n -> key(n) + " " + city(n)),
        pairs(flink,
            "SELECT x.id, p.f.city FROM numbers x JOIN people FOR SYSTEM_TIME AS OF x.arrival p ON x.id = p.id"));
  }

  private static List<String> pairs(TableEnvironment flink, String query) {
    List<String> lines = new ArrayList<>();
    flink.executeSql(query).collect().forEachRemaining(row -> lines.add(row.getField(0) + " " + row.getField(1)));
    Collections.sort(lines);
    return lines;
  }
}
