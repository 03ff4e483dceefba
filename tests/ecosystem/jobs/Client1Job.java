package jobs;

import static org.apache.hadoop.hbase.util.Bytes.toBytes;

import java.io.IOException;
import org.apache.hadoop.hbase.TableName;
import org.apache.hadoop.hbase.client.Admin;
import org.apache.hadoop.hbase.client.Append;
import org.apache.hadoop.hbase.client.RowMutations;
import org.apache.hadoop.hbase.client.Table;
import org.apache.hadoop.hbase.filter.Filter;
import org.apache.hadoop.hbase.filter.SingleColumnValueFilter;

/** HBase's Java client 1.x. Deprecated classes are named in full, as Java 8 cannot suppress a warning on an import. */
@SuppressWarnings("deprecation")
final class Client1Job extends ClientJob {
  private static final org.apache.hadoop.hbase.filter.CompareFilter.CompareOp EQUAL =
      org.apache.hadoop.hbase.filter.CompareFilter.CompareOp.EQUAL;

  public static void main(String[] args) { new Client1Job().runAndExit(args); }

  @Override
  void create(Admin admin, TableName name) throws IOException {
    admin.createTable(
        new org.apache.hadoop.hbase.HTableDescriptor(name).addFamily(new org.apache.hadoop.hbase.HColumnDescriptor(F)));
  }

  @Override
  Append append(byte[] row, String suffix) {
    return new Append(row).add(F, CITY, toBytes(suffix));
  }

  @Override
  Filter cityIs(String city) {
    return new SingleColumnValueFilter(F, CITY, EQUAL, toBytes(city));
  }

  @Override
  boolean mutateIfCityIs(Table table, String city, RowMutations mutations) throws IOException {
    return table.checkAndMutate(mutations.getRow(), F, CITY, EQUAL, toBytes(city), mutations);
  }
}
