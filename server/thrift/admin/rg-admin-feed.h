/* rg-admin-feed.h: the structs of admin.thrift that carry changes and schemas. Threads: any. */
#pragma once

#include "store/rg-feed.h"
#include "thrift/rg-wire-reader.h"
#include "thrift/rg-wire-writer.h"

G_BEGIN_DECLS

/* Returns: (transfer none): a string, in @arena. */
const char *rg_admin_read_name(RgWireReader *in, RgArena *arena);

/* Reads a ChangeRequest into the zeroed @request, whose texts go in @arena. The caller checks the reader's fault. */
gboolean rg_admin_read_change_request(RgWireReader *in, RgChangeRequest *request, RgArena *arena, GError **error);

void rg_admin_write_change_page(RgWireWriter *out, const RgChangePage *page);

/* Writes the fields that a TableLayout and a SnapshotLayout share. */
void rg_admin_write_schema(RgWireWriter *out, const RgSchema *schema);

G_END_DECLS
