package example;

import static example.Support.*;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNotNull;

import java.lang.ProcessBuilder.Redirect;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.hbase.HBaseConfiguration;
import org.apache.hadoop.hbase.TableName;
import org.apache.hadoop.hbase.client.*;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** A JUnit test that starts its own server. It needs rowgate on the PATH. */
class UsersTest {
  static Process rowgate;
  static Connection connection;

  @BeforeAll
  static void start() throws Exception {
    var command = new ProcessBuilder("rowgate", "serve", "--temporary", "--port", "0", "--strict");
    rowgate = command.redirectError(Redirect.INHERIT).start();
    String port = rowgate.inputReader().readLine();
    assertNotNull(port, "rowgate did not start");
    Configuration settings = HBaseConfiguration.create();
    settings.set("hbase.zookeeper.quorum", "127.0.0.1:" + port);
    connection = ConnectionFactory.createConnection(settings);
  }

  @AfterAll
  static void stop() throws Exception {
    try {
      connection.close();
    } finally {
      rowgate.destroy();
      rowgate.waitFor();
    }
  }

  @Test
  void readsWhatItWrote() throws Exception {
    TableName name = TableName.valueOf("users");
    try (Admin admin = connection.getAdmin(); Table users = connection.getTable(name)) {
      create(admin, name);
      users.put(put("ada", "Ada Lovelace"));
      assertEquals("Ada Lovelace", value(users.get(new Get(bytes("ada")))));
    }
  }
}
