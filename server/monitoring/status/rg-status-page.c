#include "server/monitoring/status/rg-status-private.h"

#define EMBED(name, file)                                                                                 \
  __asm__(".pushsection .rodata\n" #name ": .incbin \"" RG_PAGE_DIR "/" file "\"\n.byte 0\n.popsection"); \
  extern __attribute__((visibility("hidden"))) const char name[] /* NOLINT(bugprone-macro-parentheses) */

EMBED(page_html, "page.html");
EMBED(page_css, "page.css");
EMBED(page_js, "page.js");

/* Returns: (transfer full): the hash by which a Content-Security-Policy allows the inline @text. */
static char *fingerprint(const char *text) {
  g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
  g_checksum_update(checksum, (const guchar *)text, -1);
  guint8 digest[32];
  gsize size = sizeof digest;
  g_checksum_get_digest(checksum, digest, &size);
  return g_base64_encode(digest, size);
}

void rg_status_page_write(RgHttpReply *reply, RgBuffer *out) {
  g_autofree char *script = fingerprint(page_js);
  g_autofree char *style = fingerprint(page_css);
  g_autofree char *policy = g_strdup_printf(
      "default-src 'none'; script-src 'sha256-%s'; style-src 'sha256-%s'; connect-src 'self'; img-src data:; "
      "frame-ancestors 'none'",
      script, style);
  rg_http_reply_add_header(reply, "Content-Security-Policy", policy);

  g_autoptr(GString) page = g_string_new(page_html);
  g_string_replace(page, "{{style}}", page_css, 1);
  g_string_replace(page, "{{script}}", page_js, 1);
  rg_buffer_append(out, page->str, page->len);
}
