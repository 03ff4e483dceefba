package jobs;

import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import org.apache.hadoop.hive.conf.HiveConf;
import org.apache.hadoop.hive.ql.Driver;
import org.apache.hadoop.hive.ql.processors.CommandProcessorResponse;
import org.apache.hadoop.hive.ql.session.SessionState;

/** Hive 2 or 3 with HBaseStorageHandler, an embedded metastore and local MapReduce. */
final class HiveJob extends Job {
  private final HiveConf conf = new HiveConf();

  public static void main(String[] args) {
    // These keep Hive itself inside this process and this folder. None concerns HBase.
    String here = Paths.get("").toAbsolutePath().toString();
    System.setProperty("javax.jdo.option.ConnectionURL", "jdbc:derby:memory:metastore;create=true");
    System.setProperty("datanucleus.schema.autoCreateAll", "true");
    System.setProperty("hive.metastore.schema.verification", "false");
    System.setProperty("hive.metastore.warehouse.dir", here + "/warehouse");
    System.setProperty("hive.exec.scratchdir", here + "/scratch");
    HiveJob job = new HiveJob();
    job.conf.set("hadoop.tmp.dir", here + "/hadoop");
    job.conf.set("mapreduce.jobtracker.staging.root.dir", here + "/staging");
    SessionState.start(job.conf);
    job.runAndExit(args);
  }

  @Override
  void run(String table) throws Exception {
    Path folder = Files.createDirectory(Paths.get(table + "-source").toAbsolutePath());
    Files.write(folder.resolve("rows"), rows(n -> true, HiveJob::line));
    String columns = " (id STRING, n INT, city STRING) ";
    sql("CREATE EXTERNAL TABLE " + table + "_source" + columns
        + "ROW FORMAT DELIMITED FIELDS TERMINATED BY '\\t' LOCATION '" + folder + "'");
    sql("CREATE TABLE " + table + columns + "STORED BY 'org.apache.hadoop.hive.hbase.HBaseStorageHandler' "
        + "WITH SERDEPROPERTIES ('hbase.columns.mapping' = ':key,f:n,f:city')");
    sql("INSERT INTO TABLE " + table + " SELECT * FROM " + table + "_source");

    String select = "SELECT * FROM " + table;
    expect("one key", rows(n -> n == 42, HiveJob::line), sql(select + " WHERE id = 'row0042'"));
    expect("key range", rows(n -> n >= 100 && n < 1500, HiveJob::line),
        sql(select + " WHERE id >= 'row0100' AND id < 'row1500'"));
    expect("column", rows(n -> n % 7 == 3, HiveJob::line), sql(select + " WHERE city = 'city3'"));
    expect("aggregate", Collections.singletonList(ROWS + "\t" + ROWS * (ROWS - 1) / 2),
        sql("SELECT count(*), sum(n) FROM " + table));
    sql("DROP TABLE " + table);
  }

  private static String line(int n) { return key(n) + "\t" + n + "\t" + city(n); }

  /** The rows of the answer, sorted. */
  private List<String> sql(String statement) throws Exception {
    Driver driver = new Driver(conf);
    CommandProcessorResponse response = driver.run(statement);
    if (response.getResponseCode() != 0) {
      throw new AssertionError(statement + ": " + response.getErrorMessage(), response.getException());
    }
    List<String> lines = new ArrayList<>();
    for (List<String> page = new ArrayList<>(); driver.getResults(page); page.clear()) {
      lines.addAll(page);
    }
    driver.close();
    Collections.sort(lines);
    return lines;
  }
}
