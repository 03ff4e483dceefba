#include "server/monitoring/status/rg-status-private.h"

#define EMBED(name, file)                                                                                 \
  __asm__(".pushsection .rodata\n" #name ": .incbin \"" RG_PAGE_DIR "/" file "\"\n.byte 0\n.popsection"); \
  extern __attribute__((visibility("hidden"))) const char name[] /* NOLINT(bugprone-macro-parentheses) */

/* The page's modules, each in a file NAME.js. */
#define SCRIPTS(X) \
  X(bytes)         \
  X(dom)           \
  X(download) X(format) X(main) X(overview) X(query) X(rates) X(regions) X(rows) X(server) X(table) X(tables) X(value)

EMBED(page_html, "page.html");
EMBED(page_css, "page.css");
#define EMBED_SCRIPT(name) EMBED(page_##name##_js, #name ".js");
SCRIPTS(EMBED_SCRIPT)

const char *rg_status_find_script(RgSlice path) {
#define SCRIPT_ROW(name) {"/-/page/" #name ".js", page_##name##_js},
  static const struct { const char *path, *text; } scripts[] = {SCRIPTS(SCRIPT_ROW)};
  for (gsize i = 0; i < G_N_ELEMENTS(scripts); i++) {
    if (rg_slice_is(path, scripts[i].path))
      return scripts[i].text;
  }
  return NULL;
}

gboolean rg_status_show_script(const RgStatusRequest *request, G_GNUC_UNUSED GError **error) {
  rg_buffer_append_text(request->call->out, rg_status_find_script(request->http->path));
  return TRUE;
}

/* Returns: (transfer full): the hash by which a Content-Security-Policy allows the inline @text. */
static char *fingerprint(const char *text) {
  g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
  g_checksum_update(checksum, (const guchar *)text, -1);
  guint8 digest[32];
  gsize size = sizeof digest;
  g_checksum_get_digest(checksum, digest, &size);
  return g_base64_encode(digest, size);
}

/* Requiring trusted types makes the browser refuse any string as markup, so a slip in a script cannot render a cell. */
gboolean rg_status_show_page(const RgStatusRequest *request, G_GNUC_UNUSED GError **error) {
  g_autofree char *style = fingerprint(page_css);
  g_autofree char *policy = g_strdup_printf(
      "default-src 'none'; script-src 'self'; style-src 'sha256-%s'; connect-src 'self'; img-src data: blob:; "
      "frame-ancestors 'none'; base-uri 'none'; require-trusted-types-for 'script'",
      style);
  rg_http_reply_add_header(request->reply, "Content-Security-Policy", policy);

  g_autoptr(GString) page = g_string_new(page_html);
  g_string_replace(page, "{{style}}", page_css, 1);
  rg_buffer_append(request->call->out, page->str, page->len);
  return TRUE;
}
