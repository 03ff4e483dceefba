/* Decodes a page of the change feed, as a follower or a restore does. What it accepts must survive being sent on. */
#include "clients/c/rg-remote-feed.h"
#include "server/thrift/admin/rg-admin-feed.h"

/* Returns: (transfer full) */
static RgChangePage *send_on(const RgChangePage *page) {
  g_auto(RgWireWriter) out = {0};
  rg_admin_write_change_page(&out, page);
  g_autoptr(GError) error = NULL;
  RgChangePage *received = rg_change_page_decode(rg_slice(out.data, out.len), &error);
  g_assert_no_error(error);
  g_assert_cmpuint(received->changes->len, ==, page->changes->len);
  return received;
}

int LLVMFuzzerTestOneInput(const guint8 *data, size_t size) {
  g_autoptr(GError) error = NULL;
  g_autoptr(RgChangePage) page = rg_change_page_decode(rg_slice(data, size), &error);
  if (page == NULL) {
    g_assert(g_utf8_validate(error->message, -1, NULL));
    return 0;
  }
  g_autoptr(RgChangePage) once = send_on(page), twice = send_on(once);
  g_assert(rg_slice_equal(once->encoded, twice->encoded));
  return 0;
}
