/* rg-password-input.h: reads a password from a file, a pipe or the terminal.
 * Threads: one at a time. */
#pragma once

#include <glib.h>

G_BEGIN_DECLS

/* Reads the first line of @fd, without its LF or CRLF, and nothing after it. A line longer than @max_bytes is cut
 * off, but stays longer than that, so that the caller can refuse it.
 * Returns: (transfer full): the line, or NULL with errno set. */
GString *rg_password_read_line(int fd, gsize max_bytes);

/* Asks on the terminal, without echo. Returns: (transfer full) */
GString *rg_password_ask(const char *prompt);

/* Overwrites @password, and frees it. */
void rg_password_free(GString *password);

G_END_DECLS
