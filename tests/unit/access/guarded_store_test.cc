// What a principal's store does around a real store that blocks.
#include <gtest/gtest.h>

#include <future>

extern "C" {
#include "server/access/rg-principal-private.h"
}

namespace {

// Changing the snapshot "slow" blocks until `release` is set.
struct BlockingStore : RgStore {
  RgStoreMethods table = {};
  std::promise<void> entered, release;

  BlockingStore() : RgStore() {
    methods = &table;
    table.change_snapshot = [](RgStore *store, RgSnapshotAction action, const char *name, const char *,
                               const RgSnapshotOptions *, GError **) -> gboolean {
      auto *self = static_cast<BlockingStore *>(store);
      if (action == RG_SNAPSHOT_TAKE && g_str_equal(name, "slow")) {
        self->entered.set_value();
        self->release.get_future().wait();
      }
      return TRUE;
    };
  }
};

TEST(ConcurrentGuardedStore, ASnapshotHoldsUpOnlyChangesOfItsOwnName) {
  BlockingStore real;
  RgRealm realm = {};
  realm.store = &real;
  RgPrincipal *admin = rg_principal_new(&realm, "admin", nullptr);
  RgPermissions *permissions = rg_permissions_new();
  rg_permissions_add(permissions, RG_PERMISSION_ADMIN, "*", nullptr);
  rg_principal_set_permissions(admin, permissions, nullptr);
  auto change = [&](RgSnapshotAction action, const char *name) {
    RgStore *store = rg_principal_store(admin);
    static const RgSnapshotOptions options{};
    return std::async(std::launch::async, store->methods->change_snapshot, store, action, name, "t", &options, nullptr);
  };

  auto slow = change(RG_SNAPSHOT_TAKE, "slow");
  real.entered.get_future().wait();
  auto same = change(RG_SNAPSHOT_CLONE, "slow");
  auto other = change(RG_SNAPSHOT_TAKE, "other");
  EXPECT_EQ(other.wait_for(std::chrono::seconds(30)), std::future_status::ready);
  EXPECT_EQ(same.wait_for(std::chrono::seconds(0)), std::future_status::timeout);
  real.release.set_value();
  EXPECT_TRUE(slow.get() && same.get() && other.get());
  rg_principal_free(admin);
}

}  // namespace
