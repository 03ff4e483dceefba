package example;

import static example.Support.*;

import java.util.List;
import java.util.regex.Pattern;
import org.apache.hadoop.hbase.*;
import org.apache.hadoop.hbase.client.*;
import org.apache.hadoop.hbase.util.Bytes;

/** The tour of Admin and RegionLocator. */
final class Tables {
  private static final TableName NAME = TableName.valueOf("tour:tables");

  private Tables() {}

  static void run(Connection connection) throws Exception {
    try (Admin admin = connection.getAdmin(); Table table = connection.getTable(NAME)) {
      expectFailure(NamespaceNotFoundException.class, () -> create(admin, NAME));
      admin.createNamespace(NamespaceDescriptor.create("tour").addConfiguration("owner", "guide").build());
      expect("guide", admin.getNamespaceDescriptor("tour").getConfigurationValue("owner"));
      create(admin, NAME, "m", "m!", "m,1");
      expectFailure(TableExistsException.class, () -> create(admin, NAME));
      expect(List.of(NAME), List.of(admin.listTableNames(Pattern.compile("tour:.*"))));
      table.put(put("a", "before"));

      regions(connection, admin);
      families(admin);
      snapshots(connection, admin, table);
      String refusal = expectFailure(DoNotRetryIOException.class, () -> admin.removeReplicationPeer("peer"));
      expect(true, refusal.contains("RemoveReplicationPeer"));

      admin.disableTable(NAME);
      expectFailure(TableNotEnabledException.class, () -> table.get(new Get(bytes("a"))));
      admin.truncateTable(NAME, true);
      expect(List.of(), keys(table, new Scan()));
      expect(4, admin.getRegions(NAME).size());
      drop(admin, NAME);
      expect(false, admin.tableExists(NAME));
      admin.deleteNamespace("tour");
    }
  }

  private static void regions(Connection connection, Admin admin) throws Exception {
    try (RegionLocator locator = connection.getRegionLocator(NAME)) {
      expect(List.of("", "m", "m!", "m,1"), List.of(locator.getStartKeys()).stream().map(Bytes::toString).toList());
      HRegionLocation location = locator.getRegionLocation(bytes("m,"), true);
      expect("m!", Bytes.toString(location.getRegion().getStartKey()));
      expect(true, admin.isTableAvailable(NAME));
      expect(4, admin.getRegionMetrics(location.getServerName(), NAME).size());
      ServerMetrics server = admin.getClusterMetrics().getLiveServerMetrics().get(location.getServerName());
      expect(true, server.getRegionMetrics().containsKey(location.getRegion().getRegionName()));
    }
    admin.flush(NAME);
    admin.compact(NAME);
  }

  private static void families(Admin admin) throws Exception {
    byte[] family = bytes("g");
    admin.addColumnFamily(NAME, ColumnFamilyDescriptorBuilder.of(family));
    admin.modifyColumnFamily(NAME, ColumnFamilyDescriptorBuilder.newBuilder(family).setTimeToLive(60).build());
    admin.modifyTable(TableDescriptorBuilder.newBuilder(admin.getDescriptor(NAME)).setValue("team", "x").build());
    expect(60, admin.getDescriptor(NAME).getColumnFamily(family).getTimeToLive());
    expect("x", admin.getDescriptor(NAME).getValue("team"));
    admin.deleteColumnFamily(NAME, family);
    expectFailure(InvalidFamilyOperationException.class, () -> admin.deleteColumnFamily(NAME, family));
  }

  private static void snapshots(Connection connection, Admin admin, Table table) throws Exception {
    TableName copyName = TableName.valueOf("tour:copy");
    admin.snapshot("tour_snapshot", NAME);
    table.put(put("a", "after"));
    admin.cloneSnapshot("tour_snapshot", copyName);
    try (Table copy = connection.getTable(copyName)) {
      expect("before", value(copy.get(new Get(bytes("a")))));
    }
    drop(admin, copyName);
    admin.deleteSnapshot("tour_snapshot");
  }
}
