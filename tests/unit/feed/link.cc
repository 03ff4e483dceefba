#include "link.h"

#include "clients/c/rg-remote-feed.h"
#include "clients/cli/transfer/feed/rg-standby.h"
#include "server/thrift/admin/rg-admin-feed.h"

namespace {

bool Take(RgChangePage *read, Page *page) {
  if (read != nullptr)
    page->reset(read, rg_change_page_unref);
  return read != nullptr;
}

RgChangePage *FailCut(GError **error) {
  g_set_error(error, RG_ERROR, RG_ERROR_IO, "the connection was cut");
  return nullptr;
}

}  // namespace

Link::Link(const TestStore *source) : RgStore(), source_(source) {
  static const RgStoreMethods only_feed = [] {
    RgStoreMethods table{};
    table.read_changes = [](RgStore *self, const RgChangeRequest *request, GError **error) {
      return static_cast<Link *>(self)->Read(request, error);
    };
    return table;
  }();
  methods = &only_feed;
  feed_.store = this;
}

RgChangePage *Link::Read(const RgChangeRequest *request, GError **error) {
  if (is_cut())
    return FailCut(error);
  g_autoptr(RgChangePage) page = rg_store_read_changes(source_->get(), request, error);
  if (page == nullptr)
    return nullptr;
  observe(*page);
  g_auto(RgWireWriter) out{};
  rg_admin_write_change_page(&out, page);
  return is_cut() ? FailCut(error) : rg_change_page_decode(rg_slice(out.data, out.len), error);
}

RgLocalOptions PrimaryOptions() {
  RgLocalOptions options = TestStore::Tiny();
  options.feed_page_bytes = 500;
  return options;
}

RgLocalOptions StandbyOptions() {
  RgLocalOptions options = PrimaryOptions();
  options.is_standby = TRUE;
  return options;
}

Failure ReadChanges(RgStore *store, const RgChangeRequest &request, Page *page) {
  return Try([&](GError **error) { return Take(rg_store_read_changes(store, &request, error), page); });
}

Failure Step(TestStore &standby, Link &link, Page *page) {
  return Try([&](GError **error) { return Take(rg_standby_step(standby.get(), link.feed(), error), page); });
}

Failure CatchUp(TestStore &standby, Link &link) {
  Page page;
  Failure failure = Step(standby, link, &page);  // a base does not tell how much has come after it
  while (failure.empty() && (failure = Step(standby, link, &page)).empty() && page->lag_bytes > 0)
    continue;
  return failure;
}

RgPosition Now(TestStore &store) {
  RgChangeRequest request{};
  request.from_now = TRUE;
  Page page;
  EXPECT_OK(ReadChanges(store.get(), request, &page));
  return page ? page->position : RgPosition{};
}
