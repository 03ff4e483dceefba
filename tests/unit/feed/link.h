// link.h: what a follower reads its source through, and short ways to read the feed.
#pragma once

#include <functional>
#include <memory>

#include "clients/cli/transfer/feed/rg-feed-source.h"
#include "store/rg-backend.h"
#include "tests/unit/store/test_store.h"

using Page = std::shared_ptr<RgChangePage>;

// A store that has only a change feed. Each page is encoded and decoded, as over Thrift.
class Link : RgStore {
 public:
  explicit Link(const TestStore *source);
  Link(const Link &) = delete;
  RgFeedSource *feed() { return &feed_; }

  // Asked before and after the source serves a call. With true, the call fails as if its connection was cut.
  std::function<bool()> is_cut = [] { return false; };
  // Sees each page that the source serves, even if it is then lost.
  std::function<void(const RgChangePage &)> observe = [](const RgChangePage &) {};

 private:
  RgChangePage *Read(const RgChangeRequest *request, GError **error);

  const TestStore *source_;
  RgFeedSource feed_{};
};

// Tiny pages, of rows and of the feed.
RgLocalOptions PrimaryOptions();
RgLocalOptions StandbyOptions();

// Sets `page` only on success.
Failure ReadChanges(RgStore *store, const RgChangeRequest &request, Page *page);

// One call of rg_standby_step().
Failure Step(TestStore &standby, Link &link, Page *page);

// Steps until the standby has all that the source has synced.
Failure CatchUp(TestStore &standby, Link &link);

// Syncs the store. Returns the position after its last change.
RgPosition Now(TestStore &store);
