import java.io.IOException;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.Vector;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.hbase.Cell;
import org.apache.hadoop.hbase.CellUtil;
import org.apache.hadoop.hbase.HBaseConfiguration;
import org.apache.hadoop.hbase.TableName;
import org.apache.hadoop.hbase.client.Connection;
import org.apache.hadoop.hbase.client.ConnectionFactory;
import org.apache.hadoop.hbase.client.Delete;
import org.apache.hadoop.hbase.client.Get;
import org.apache.hadoop.hbase.client.Put;
import org.apache.hadoop.hbase.client.Result;
import org.apache.hadoop.hbase.client.ResultScanner;
import org.apache.hadoop.hbase.client.Scan;
import org.apache.hadoop.hbase.client.Table;
import org.apache.hadoop.hbase.util.Bytes;
import site.ycsb.ByteArrayByteIterator;
import site.ycsb.ByteIterator;
import site.ycsb.DB;
import site.ycsb.DBException;
import site.ycsb.Status;

/** Connects YCSB to HBase's Java client, as Maven Central has YCSB's core but none of its bindings. */
public class YcsbBinding extends DB {
  private static final byte[] FAMILY = Bytes.toBytes("f");
  private static Connection connection;
  private Table table;

  private interface Call {
    Status run() throws IOException;
  }

  private static synchronized Connection connect(String quorum) throws IOException {
    if (connection == null) {
      Configuration settings = HBaseConfiguration.create();
      settings.set("hbase.zookeeper.quorum", quorum);
      connection = ConnectionFactory.createConnection(settings);
    }
    return connection;
  }

  private static Status attempt(Call call) {
    try {
      return call.run();
    } catch (IOException error) {
      error.printStackTrace();
      return Status.ERROR;
    }
  }

  private static <M extends Map<String, ByteIterator>> M fill(M fields, Result row) {
    for (Cell cell : row.rawCells())
      fields.put(Bytes.toString(CellUtil.cloneQualifier(cell)), new ByteArrayByteIterator(CellUtil.cloneValue(cell)));
    return fields;
  }

  @Override
  public void init() throws DBException {
    try {
      TableName name = TableName.valueOf(getProperties().getProperty("table"));
      table = connect(getProperties().getProperty("quorum")).getTable(name);
    } catch (IOException error) {
      throw new DBException(error);
    }
  }

  /** The standard workloads read all fields. */
  @Override
  public Status read(String name, String key, Set<String> fields, Map<String, ByteIterator> result) {
    return attempt(() -> fill(result, table.get(new Get(Bytes.toBytes(key)))).isEmpty() ? Status.NOT_FOUND : Status.OK);
  }

  @Override
  public Status scan(
      String name, String start, int count, Set<String> fields, Vector<HashMap<String, ByteIterator>> result) {
    return attempt(() -> {
      try (ResultScanner rows = table.getScanner(new Scan().withStartRow(Bytes.toBytes(start)).setLimit(count))) {
        for (Result row : rows)
          result.add(fill(new HashMap<>(), row));
      }
      return Status.OK;
    });
  }

  @Override
  public Status update(String name, String key, Map<String, ByteIterator> values) {
    Put put = new Put(Bytes.toBytes(key));
    values.forEach((field, value) -> put.addColumn(FAMILY, Bytes.toBytes(field), value.toArray()));
    return attempt(() -> {
      table.put(put);
      return Status.OK;
    });
  }

  @Override
  public Status insert(String name, String key, Map<String, ByteIterator> values) {
    return update(name, key, values);
  }

  @Override
  public Status delete(String name, String key) {
    return attempt(() -> {
      table.delete(new Delete(Bytes.toBytes(key)));
      return Status.OK;
    });
  }
}
