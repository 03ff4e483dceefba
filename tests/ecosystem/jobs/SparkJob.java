package jobs;

import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.IntPredicate;
import org.apache.hadoop.hbase.HBaseConfiguration;
import org.apache.hadoop.hbase.spark.HBaseContext;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;

/** Spark SQL with HBase's connector, which by default pushes each WHERE down as a filter of its own. */
final class SparkJob extends Job {
  private static final String FORMAT = "org.apache.hadoop.hbase.spark";

  private final SparkSession spark = SparkSession.builder()
                                         .master("local[2]")
                                         .config("spark.driver.host", "127.0.0.1")
                                         .config("spark.driver.bindAddress", "127.0.0.1")
                                         .config("spark.ui.enabled", false)
                                         .getOrCreate();

  public static void main(String[] args) { new SparkJob().runAndExit(args); }

  @Override
  void run(String table) {
    new HBaseContext(spark.sparkContext(), HBaseConfiguration.create(), null); // the connector uses the latest one
    Map<String, String> options = new HashMap<>();
    options.put("hbase.table", table);
    options.put("hbase.columns.mapping", "id STRING :key, n INT f:n, city STRING f:city");
    spark.range(0, ROWS, 1, 4)
        .selectExpr("format_string('row%04d', id) AS id", "int(id) AS n", "concat('city', id % 7) AS city")
        .write()
        .format(FORMAT)
        .options(options)
        .save();

    Dataset<Row> rows = spark.read().format(FORMAT).options(options).load();
    check(rows, "true", n -> true);
    check(rows, "city = 'city3'", n -> n % 7 == 3);
    check(rows, "n >= 1900 OR city = 'city0'", n -> n >= 1900 || n % 7 == 0);
    check(rows, "id = 'row0042'", n -> n == 42);
    check(rows, "id >= 'row0100' AND id < 'row1500' AND n > 700", n -> n > 700 && n < 1500);
  }

  private static void check(Dataset<Row> table, String where, IntPredicate chosen) {
    List<String> lines = new ArrayList<>();
    for (Row row : table.where(where).select("id", "n", "city").collectAsList()) {
      lines.add(row.mkString(" "));
    }
    Collections.sort(lines);
    expect(where, rows(chosen, n -> key(n) + " " + n + " " + city(n)), lines);
  }
}
