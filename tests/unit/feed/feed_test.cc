// What the change feed shows, to whom, and for how long it keeps the log.
#include <filesystem>

#include "clients/cli/transfer/feed/rg-standby.h"
#include "machine.h"
#include "pair.h"

extern "C" {
#include "server/access/rg-principal-private.h"
}

namespace {

using Names = std::vector<std::string>;

RgChangeRequest Since(RgPosition position, const char *follower = nullptr) {
  RgChangeRequest request{};
  request.since = position;
  request.follower = follower;
  return request;
}

RgChangeRequest Base() {
  RgChangeRequest request{};
  request.base = "";
  return request;
}

struct Read {
  Names changes;  // "TABLE ROW", or "KIND NAME"
  std::vector<RgPosition> positions;
  Failure failure;
  Page last;
};

// Reads to the end of the feed, or of the base.
Read ReadAll(RgStore *store, RgChangeRequest request) {
  Read read;
  while ((read.failure = ReadChanges(store, request, &read.last)).empty()) {
    for (guint i = 0; i < read.last->changes->len; i++) {
      const RgChange &change = *rg_change_page_at(read.last.get(), i);
      std::string name = change.name;
      read.changes.push_back(change.kind == RG_CHANGE_ROW ? name + " " + Text(change.row)
                                                          : rg_change_kind_name(change.kind) + (" " + name));
      read.positions.push_back(change.position);
    }
    if (request.base ? read.last->base == nullptr : read.last->lag_bytes == 0)
      break;
    if (request.base != nullptr)
      request.base = read.last->base;
    else
      request.since = read.last->position;
  }
  return read;
}

void WriteBatch(TestStore &store, const Names &rows) {
  g_auto(RgBatch) batch{};
  const Cell cell{"f", "q", "v"};
  for (const std::string &row : rows) {
    RgCell borrowed = cell.Borrow();
    rg_batch_add_row(&batch, Slice(row));
    rg_batch_add_cell(&batch, &borrowed);
  }
  EXPECT_OK(Try([&](GError **error) { return rg_store_write(store.get(), Slice("t"), &batch, error); }));
}

class Feed : public Pair {
 protected:
  // Each round ends a segment.
  static void FillSegments(TestStore &store, int count) {
    for (int i = 0; i < count; i++) {
      Put(store, "r" + std::to_string(i), std::string(1000, 'v'));
      rg_local_store_flush(store.get());
      rg_local_store_maintain(store.get());
    }
  }

  Names Segments() const {
    Names paths;
    for (const auto &entry : std::filesystem::directory_iterator(primary_dir_.path() + "/wal")) {
      if (entry.path().extension() == ".wal")
        paths.push_back(entry.path());
    }
    std::sort(paths.begin(), paths.end());
    return paths;
  }
};

// ---- What it shows ----

TEST(FeedOfAMachine, ShowsNothingThatAPowerCutTakesBack) {
  Machine machine(1);
  DiskWatch watch([&](const DiskCall &call) { return machine.Watch(call); });
  TestStore store(machine.path(), PrimaryOptions());
  ASSERT_OK(store.Create("t", {{"f", {}}}));
  RgPosition position = Now(store);
  for (int round = 0; round < 10; round++) {
    std::string row = std::to_string(round);
    ASSERT_OK(store.Write("t", row, {{"f", "q", "v"}}, true));
    ASSERT_OK(store.Write("t", "unsynced", {{"f", "q", "v"}}));
    Read read = ReadAll(store.get(), Since(position, "reader"));
    ASSERT_OK(read.failure);
    ASSERT_FALSE(read.changes.empty());
    EXPECT_EQ(read.changes.back(), "t " + row);
    position = read.last->position;
    machine.Suffer(Mishap::kPowerCut, 0, &store, [] {});
    Cells cells;
    ASSERT_OK(store.Get("t", row, &cells));
    EXPECT_EQ(cells.size(), 1U);
  }
}

TEST_F(Feed, SyncsFirstIfAsked) {
  RgChangeRequest request = Since(Now(primary_));
  Put(primary_, "r");
  EXPECT_EQ(ReadAll(primary_.get(), request).changes, Names());
  request.sync = TRUE;
  EXPECT_EQ(ReadAll(primary_.get(), request).changes, Names{"t r"});
}

TEST_F(Feed, ResumesAfterEveryChangeAndLeavesOutSplitsAndCompactions) {
  RgPosition start = Now(primary_);
  WriteBatch(primary_, {"a", "b", "c"});
  ASSERT_OK(primary_.ChangeRegions("t", RG_REGION_SPLIT, "b"));
  ASSERT_OK(ReadAll(primary_.get(), Since(start, "reader")).failure);
  primary_.Reopen();
  ASSERT_OK(primary_.ChangeRegions("t", RG_REGION_MAJOR_COMPACT));
  WriteBatch(primary_, {"d", "e"});
  ASSERT_OK(primary_.Change("t", RG_TABLE_DISABLE));
  Read all = ReadAll(primary_.get(), Since(start));
  ASSERT_EQ(all.changes, (Names{"t a", "t b", "t c", "t d", "t e", "disable-table t"}));
  for (size_t i = 0; i < all.changes.size(); i++)
    EXPECT_EQ(ReadAll(primary_.get(), Since(all.positions[i])).changes,
              Names(all.changes.begin() + static_cast<ptrdiff_t>(i) + 1, all.changes.end()));
}

TEST_F(Feed, GivesABaseWhoseTablesAndSnapshotsAreDeletedMeanwhile) {
  for (int i = 0; i < 20; i++)
    Put(primary_, std::to_string(i));
  ASSERT_OK(primary_.Snapshot(RG_SNAPSHOT_TAKE, "s1", "t"));
  ASSERT_OK(primary_.Snapshot(RG_SNAPSHOT_TAKE, "s2", "t"));
  Names whole = ReadAll(primary_.get(), Base()).changes;
  Page first;
  RgChangeRequest request = Base();
  ASSERT_OK(ReadChanges(primary_.get(), request, &first));
  ASSERT_OK(primary_.Snapshot(RG_SNAPSHOT_DELETE, "s1"));
  ASSERT_OK(primary_.Snapshot(RG_SNAPSHOT_DELETE, "s2"));
  ASSERT_OK(primary_.Change("t", RG_TABLE_DISABLE));
  ASSERT_OK(primary_.Change("t", RG_TABLE_DELETE));
  rg_local_store_flush(primary_.get());
  rg_local_store_maintain(primary_.get());
  request.base = first->base;
  Read rest = ReadAll(primary_.get(), request);
  EXPECT_OK(rest.failure);
  EXPECT_EQ(rest.changes, Names(whole.begin() + first->changes->len, whole.end()));
}

// ---- What it keeps ----

TEST_F(Feed, KeepsNoLogWithoutAFollower) {
  FillSegments(primary_, 5);
  EXPECT_EQ(Segments().size(), 1U);
  EXPECT_FALSE(std::filesystem::exists(primary_dir_.path() + "/wal/followers"));
}

TEST_F(Feed, KeepsTheLogForAFollowerAcrossRestartsUntilItIsRemoved) {
  ASSERT_OK(ReadAll(primary_.get(), Since(Now(primary_), "reader")).failure);
  KillAndReopen(primary_);
  FillSegments(primary_, 3);
  primary_.Reopen();
  EXPECT_EQ(ReadAll(primary_.get(), Since({}, "reader")).changes, (Names{"t r0", "t r1", "t r2"}));
  ASSERT_TRUE(rg_store_remove_follower(primary_.get(), "reader", nullptr, nullptr));
  primary_.Reopen();  // which forgets the recent reads too
  FillSegments(primary_, 1);
  EXPECT_EQ(Segments().size(), 1U);
}

TEST_F(Feed, TellsAFollowerThatHasFallenBehindTheLimit) {
  ASSERT_OK(Follow());
  primary_.Close();
  RgLocalOptions options = PrimaryOptions();
  options.feed_bytes = 5000;
  TestStore limited(primary_dir_.path(), options);
  FillSegments(limited, 10);
  EXPECT_EQ(Segments().size(), 1U);
  Link link(&limited);
  for (int start = 0; start < 2; start++, limited.Reopen()) {
    EXPECT_FAILS(CatchUp(standby_, link), "fallen further behind than the log is kept");
    g_autoptr(RgStoreStatus) status = rg_store_get_status(limited.get(), nullptr);
    ASSERT_EQ(status->followers->len, 1U);
    EXPECT_TRUE(static_cast<RgFollowerInfo *>(status->followers->pdata[0])->is_expired);
  }
  EXPECT_EQ(RowsOf(standby_), Rows());
}

// A power cut may bring back a segment that was removed, and without its last mark.
TEST_F(Feed, BeginsAfterAMissingSegment) {
  RgPosition start = Now(primary_);
  ASSERT_OK(ReadAll(primary_.get(), Since(start, "reader")).failure);
  FillSegments(primary_, 4);
  primary_.Close();
  Image image = ReadImage(primary_dir_.path());
  auto first = image.upper_bound("wal/");
  for (auto segment : {first, std::next(first, 2)})
    segment->second.replace(0, 8, 8, '\0');
  image.erase(std::next(first));
  WriteImage(image, primary_dir_.path());
  primary_.Reopen();
  EXPECT_FAILS(ReadAll(primary_.get(), Since(start)).failure, "does not go back to position");
  EXPECT_EQ(ReadAll(primary_.get(), {}).changes, (Names{"t r2", "t r3"}));
}

// ---- Another history ----

TEST_F(Feed, RefusesThePositionsOfALogThatWasRestored) {
  RgPosition shared = Now(primary_);
  ASSERT_OK(ReadAll(primary_.get(), Since(shared, "reader")).failure);
  Image backup = ReadLiveImage(primary_dir_.path());
  WriteBatch(primary_, {"a", "b", "c"});
  Now(primary_);
  std::vector<RgPosition> lost = ReadAll(primary_.get(), Since(shared)).positions;
  ASSERT_EQ(lost.size(), 3U);
  primary_.Close();
  WriteImage(backup, primary_dir_.path());
  primary_.Reopen();
  for (int n_writes = 0; n_writes < 4; n_writes++) {
    Now(primary_);
    EXPECT_EQ(ReadAll(primary_.get(), Since(shared)).changes, Names(n_writes, "t new"));
    for (RgPosition position : lost)
      EXPECT_FAILS(ReadAll(primary_.get(), Since(position)).failure, "has been restored or replaced");
    Put(primary_, "new");
  }
}

TEST_F(Feed, TellsAStandbyWhoseSourceWasReplaced) {
  Put(primary_, "r");
  ASSERT_OK(Follow());
  primary_.Close();
  WriteImage({}, primary_dir_.path());
  primary_.Reopen();
  EXPECT_FAILS(Follow(), "has been restored or replaced");
  ASSERT_OK(primary_.Create("t", {{"f", {}}, {"g", {}}}));
  FillSegments(primary_, 3);
  EXPECT_FAILS(Follow(), "replaced");
  EXPECT_EQ(RowsOf(standby_).size(), 1U);
}

// ---- Rights ----

class Rights : public Pair {
 protected:
  Rights() {
    realm_.store = primary_.get();
    EXPECT_OK(primary_.Create("secret", {{"f", {}}}));
    EXPECT_OK(primary_.Write("secret", "s", {{"f", "q", "v"}}));
    Put(primary_, "r");
    EXPECT_OK(primary_.Snapshot(RG_SNAPSHOT_TAKE, "snapshot", "secret"));
  }

  RgStore *User(const char *name, RgPermission permission, const char *scopes) {
    auto &user = users_.try_emplace(name, nullptr, rg_principal_free).first->second;
    if (user == nullptr)
      user.reset(rg_principal_new(&realm_, name, nullptr));
    RgPermissions *permissions = rg_permissions_new();
    EXPECT_TRUE(rg_permissions_add(permissions, permission, scopes, nullptr));
    rg_principal_set_permissions(user.get(), permissions, nullptr);
    return rg_principal_store(user.get());
  }

 private:
  RgRealm realm_{};
  std::map<std::string, std::unique_ptr<RgPrincipal, decltype(&rg_principal_free)>> users_;
};

TEST_F(Rights, AUserSeesOnlyTheTablesThatTheyMayRead) {
  RgStore *ada = User("ada", RG_PERMISSION_READ, "t");
  Read changes = ReadAll(ada, {}), base = ReadAll(ada, Base());
  EXPECT_EQ(changes.changes, (Names{"create-table t", "t r"}));
  EXPECT_EQ(base.changes, (Names{"create-namespace default", "create-table t", "t r"}));
  EXPECT_TRUE(changes.last->is_partial && base.last->is_partial);

  const char *const tables[] = {"t", "default:secret", nullptr};
  RgChangeRequest request{};
  request.tables = tables;
  EXPECT_FAILS(ReadAll(ada, request).failure, "Insufficient permissions");
  Read all = ReadAll(User("bob", RG_PERMISSION_READ, "*"), request);
  EXPECT_EQ(all.changes, (Names{"create-table t", "create-table secret", "secret s", "t r", "take-snapshot secret"}));
  EXPECT_FALSE(all.last->is_partial);
}

TEST_F(Rights, ABaseEndsWithThePermissionAndIsNoOtherUsers) {
  Page first;
  RgChangeRequest request = Base();
  ASSERT_OK(ReadChanges(User("ada", RG_PERMISSION_READ, "*"), request, &first));
  request.base = first->base;
  EXPECT_FAILS(ReadAll(User("bob", RG_PERMISSION_READ, "*"), request).failure, "has closed this base");
  Read rest = ReadAll(User("ada", RG_PERMISSION_READ, "t"), request);
  EXPECT_FAILS(rest.failure, "secret may no longer be read");
  EXPECT_EQ(std::count(rest.changes.begin(), rest.changes.end(), "secret s"), 0);
}

TEST_F(Rights, AUserWhoOpensManyBasesClosesOnlyTheirOwn) {
  RgStore *ada = User("ada", RG_PERMISSION_READ, "*"), *bob = User("bob", RG_PERMISSION_READ, "t");
  Page first, other;
  RgChangeRequest request = Base();
  ASSERT_OK(ReadChanges(ada, request, &first));
  for (int i = 0; i < 20; i++)
    ASSERT_OK(ReadChanges(bob, request, &other));
  request.base = first->base;
  EXPECT_OK(ReadAll(ada, request).failure);
}

TEST_F(Rights, AFollowersNameIsItsOwnersOrAnAdministrators) {
  RgStore *ada = User("ada", RG_PERMISSION_READ, "t"), *bob = User("bob", RG_PERMISSION_READ, "*");
  ASSERT_OK(ReadAll(ada, Since({}, "reader")).failure);
  auto remove = [](RgStore *user) {
    return Try([&](GError **error) { return rg_store_remove_follower(user, "reader", nullptr, error); });
  };
  RgChangeRequest base = Base();
  base.follower = "reader";
  EXPECT_FAILS(ReadAll(bob, Since({}, "reader")).failure, "is another user's");
  EXPECT_FAILS(ReadAll(bob, base).failure, "is another user's");
  EXPECT_FAILS(remove(bob), "is another user's");
  EXPECT_OK(remove(User("root", RG_PERMISSION_ADMIN, "*")));
}

TEST_F(Rights, AStandbyNeedsEveryTable) {
  RgFeedSource source{};
  source.store = User("ada", RG_PERMISSION_READ, "t");
  EXPECT_FAILS(Try([&](GError **error) {
                 g_autoptr(RgChangePage) page = rg_standby_step(standby_.get(), &source, error);
                 return page != nullptr;
               }),
               "Tables would be missing");
}

}  // namespace
