/* rg-hbase-site.h: reads the properties of an hbase-site.xml, by Hadoop's rules: the last value wins unless an earlier
 * one is final, XInclude is followed to local files, and ${NAME} and ${env.NAME} are expanded.
 * Threads: one at a time. */
#pragma once

#include "base/rg-error.h"

G_BEGIN_DECLS

typedef struct RgHBaseSite RgHBaseSite;

/* An error is RG_ERROR_ILLEGAL_ARGUMENT, and leaves the path out. Returns: (transfer full) */
RgHBaseSite *rg_hbase_site_read(const char *path, GError **error);

void rg_hbase_site_free(RgHBaseSite *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RgHBaseSite, rg_hbase_site_free)

/* Returns: (transfer none): the value without white space at its ends, or @fallback if it is missing or empty. */
const char *rg_hbase_site_get(RgHBaseSite *self, const char *name, const char *fallback);

/* FALSE if it is missing. */
gboolean rg_hbase_site_get_switch(RgHBaseSite *self, const char *name);

/* Records that the value of @name is not @wanted. */
void rg_hbase_site_refuse(RgHBaseSite *self, const char *name, const char *wanted);

/* Fails with the first fault in the values that were asked for. Those of other properties do not matter. */
gboolean rg_hbase_site_check(RgHBaseSite *self, GError **error);

G_END_DECLS
