/* rg-mapping.h: access to mapped files. It raises SIGBUS if the disk fails or the file has shrunk, which becomes an
 * error here. Threads: any. */
#pragma once

#include <glib.h>

G_BEGIN_DECLS

typedef void *(*RgCopyFunc)(void *to, const void *from, gsize len);

/* Runs @copy, either end of which may be mapped. Returns FALSE, with a part copied, if the file is inaccessible. */
gboolean rg_mapping_copy(RgCopyFunc copy, void *to, const void *from, gsize len);

G_END_DECLS
