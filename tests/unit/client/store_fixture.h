// store_fixture.h: any of the three back ends. The two that are clients talk to a `rowgate serve` that the test starts.
// To try the Thrift client on HBase's Thrift 2 gateway instead, set ROWGATE_TEST_GATEWAY to its HOST:PORT.
#pragma once

#include <gtest/gtest.h>
#include <netinet/in.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <filesystem>
#include <string>
#include <vector>

#include "clients/c/rg-remote-store.h"
#include "store/cluster/rg-cluster-store.h"
#include "store/leveldb/rg-local-store.h"

using Lines = std::vector<std::string>;

inline RgSlice Slice(const std::string &text) {
  return rg_slice(text.data(), text.size());
}

inline RgSlice Text(const char *text) {
  return rg_slice_of_text(text);
}

inline std::string String(RgSlice bytes) {
  return {bytes.data, bytes.data + bytes.len};
}

struct Collector {
  RgSink sink = {Take};
  Lines keys, cells;
  std::vector<bool> partial;

  static gboolean Take(RgSink *sink, const RgRow *row, GError **) {
    auto *self = reinterpret_cast<Collector *>(sink);
    self->keys.push_back(String(row->key));
    self->partial.push_back(row->partial);
    for (const RgCell *cell = row->cells; cell < row->cells + row->n_cells; cell++)
      self->cells.push_back(String(row->key) + " " + String(cell->qualifier) + "=" + String(cell->value));
    return TRUE;
  }
};

inline std::string FreePort() {
  int fd = socket(AF_INET, SOCK_STREAM, 0);
  sockaddr_in address = {AF_INET, 0, {htonl(INADDR_LOOPBACK)}, {}};
  socklen_t size = sizeof address;
  EXPECT_EQ(bind(fd, reinterpret_cast<sockaddr *>(&address), size), 0);
  getsockname(fd, reinterpret_cast<sockaddr *>(&address), &size);
  close(fd);
  return std::to_string(ntohs(address.sin_port));
}

enum class Backend { kLocal, kThrift, kCluster };

// A store with one table, whose family f keeps three versions and which is split at "b".
class StoreFixture : public testing::TestWithParam<Backend> {
 protected:
  void SetUp() override {
    const char *gateway = GetParam() == Backend::kThrift ? g_getenv("ROWGATE_TEST_GATEWAY") : nullptr;
    address_ = gateway ? gateway : "127.0.0.1:" + port_;
    if (gateway == nullptr && GetParam() != Backend::kLocal)
      StartServer();
    store_ = Connect();
    ASSERT_NE(store_, nullptr);
    g_autoptr(RgSchema) schema = rg_schema_new(Slice(table_), nullptr);
    RgFamily *family = rg_family_new(Text("f"), nullptr);
    rg_settings_set_number(family->attributes, "VERSIONS", 3);
    rg_schema_add_family(schema, family, nullptr);
    RgSlice split = Text("b");
    ASSERT_TRUE(rg_store_create_table(store_, schema, &split, 1, nullptr));
  }

  void TearDown() override {
    rg_batch_clear(&batch_);
    if (store_ != nullptr) {
      Change(RG_TABLE_DISABLE);
      EXPECT_EQ(Change(RG_TABLE_DELETE), kOk);
      rg_store_free(store_);
    }
    StopServer();
    std::filesystem::remove_all(data_);
  }

  void StartServer() {
    std::string program = std::filesystem::read_symlink("/proc/self/exe").parent_path().parent_path() / "rowgate";
    server_ = fork();
    if (server_ == 0) {
      prctl(PR_SET_PDEATHSIG, SIGKILL);
      execl(program.c_str(), "rowgate", "serve", "--data", data_.c_str(), "--port", port_.c_str(), nullptr);
      _exit(1);
    }
  }

  void StopServer() {
    if (server_ > 0 && kill(server_, SIGTERM) == 0)
      waitpid(server_, nullptr, 0);
    server_ = 0;
  }

  RgStore *Connect() {
    const RgLocalOptions options = {};
    if (GetParam() == Backend::kLocal)
      return rg_local_store_open(data_.c_str(), &options, nullptr);
    RgStore *store = nullptr;
    for (int attempt = 0; store == nullptr && attempt < 3000; attempt++, g_usleep(10000))
      store = GetParam() == Backend::kThrift ? rg_remote_store_connect(address_.c_str(), nullptr, nullptr)
                                             : rg_cluster_store_open(address_.c_str(), nullptr, nullptr);
    return store;
  }

  static int Code(GError *error) {
    int code = error ? error->code : kOk;
    g_clear_error(&error);
    return code;
  }

  // Calls `function` on the store, and gives the code of its error.
  template <typename Function, typename... Arguments>
  int Call(Function function, Arguments... arguments) {
    GError *error = nullptr;
    bool succeeded = function(store_, arguments..., &error);
    EXPECT_EQ(succeeded, error == nullptr);
    return Code(error);
  }

  int Change(RgTableAction action, const RgFamily *family = nullptr, const char *family_name = nullptr) {
    RgTableChange change = {};
    change.action = action;
    change.family = family;
    change.family_name = Text(family_name);
    return Call(rg_store_change_table, Slice(table_), &change);
  }

  RgMutation *Row(const std::string &key) {
    return rg_batch_add_row(&batch_, rg_arena_copy(&batch_.arena, Slice(key)));
  }

  void Cell(RgCellType type, const char *qualifier, const char *value = "", gint64 time = RG_NOW,
            const char *family = "f") {
    RgCell cell = {Text(family), Text(qualifier), Text(value), time, 0, FALSE, type};
    rg_batch_add_cell(&batch_, &cell);
  }

  int Write() { return Call(rg_store_write, Slice(table_), &batch_); }

  // Writes the batch, and empties it.
  void Commit() {
    ASSERT_EQ(Write(), kOk);
    rg_batch_reset(&batch_);
  }

  void PutRows(const Lines &keys) {
    for (const std::string &key : keys) {
      Row(key);
      Cell(RG_CELL_PUT, "q", "v", 1);
    }
    Commit();
  }

  Collector Scan(RgScan scan = rg_scan_default()) {
    Collector found;
    g_autoptr(RgScanner) scanner = rg_store_scan(store_, Slice(table_), &scan, nullptr);
    RgFetch fetch = {};
    for (fetch.max_rows = 3; !fetch.finished;) {
      if (!rg_scanner_fetch(scanner, &fetch, &found.sink, nullptr))
        return {{}, {"failed"}, {"failed"}, {}};
    }
    return found;
  }

  static constexpr int kOk = -1;
  const std::string table_ = "table_" + std::to_string(g_random_int()), port_ = FreePort();
  // In memory if possible, as syncs cost nothing there.
  const std::string data_ = (access("/dev/shm", W_OK) == 0 ? "/dev/shm/" : testing::TempDir()) + table_;
  std::string address_;
  pid_t server_ = 0;
  RgStore *store_ = nullptr;
  RgBatch batch_ = {};
};
