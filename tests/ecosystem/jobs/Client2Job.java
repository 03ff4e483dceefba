package jobs;

import static org.apache.hadoop.hbase.util.Bytes.toBytes;

import java.io.IOException;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;
import org.apache.hadoop.hbase.CompareOperator;
import org.apache.hadoop.hbase.HBaseConfiguration;
import org.apache.hadoop.hbase.TableName;
import org.apache.hadoop.hbase.client.Admin;
import org.apache.hadoop.hbase.client.Append;
import org.apache.hadoop.hbase.client.AsyncConnection;
import org.apache.hadoop.hbase.client.AsyncTable;
import org.apache.hadoop.hbase.client.ColumnFamilyDescriptorBuilder;
import org.apache.hadoop.hbase.client.ConnectionFactory;
import org.apache.hadoop.hbase.client.Get;
import org.apache.hadoop.hbase.client.Result;
import org.apache.hadoop.hbase.client.RowMutations;
import org.apache.hadoop.hbase.client.Scan;
import org.apache.hadoop.hbase.client.Table;
import org.apache.hadoop.hbase.client.TableDescriptorBuilder;
import org.apache.hadoop.hbase.filter.Filter;
import org.apache.hadoop.hbase.filter.SingleColumnValueFilter;

/** HBase's Java client from 2.0 on, with its asynchronous API. */
final class Client2Job extends ClientJob {
  public static void main(String[] args) { new Client2Job().runAndExit(args); }

  @Override
  void create(Admin admin, TableName name) throws IOException {
    admin.createTable(
        TableDescriptorBuilder.newBuilder(name).setColumnFamily(ColumnFamilyDescriptorBuilder.of(F)).build());
  }

  @Override
  Append append(byte[] row, String suffix) {
    return new Append(row).addColumn(F, CITY, toBytes(suffix));
  }

  @Override
  Filter cityIs(String city) {
    return new SingleColumnValueFilter(F, CITY, CompareOperator.EQUAL, toBytes(city));
  }

  @Override
  @SuppressWarnings("deprecation") // its successor came with 2.4
  boolean mutateIfCityIs(Table table, String city, RowMutations mutations) throws IOException {
    return table.checkAndMutate(mutations.getRow(), F).qualifier(CITY).ifEquals(toBytes(city)).thenMutate(mutations);
  }

  @Override
  void checkMore(TableName name) throws Exception {
    List<String> all = rows(n -> true, ClientJob::line);
    try (AsyncConnection connection = ConnectionFactory.createAsyncConnection(HBaseConfiguration.create()).get()) {
      AsyncTable<?> table = connection.getTable(name);
      List<CompletableFuture<Result>> gets = rows(n -> true, n -> table.get(new Get(toBytes(key(n)))));
      expect("asynchronous gets", all, gets.stream().map(get -> line(get.join())).collect(Collectors.toList()));
      // A small result size fills the client's buffer, so that it suspends the scan and renews the lease.
      expect("asynchronous scan", all, lines(table.getScanner(new Scan().setMaxResultSize(4096))));
    }
  }
}
