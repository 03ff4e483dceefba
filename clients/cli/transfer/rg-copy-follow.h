/* rg-copy-follow.h: `rowgate copy --follow`: runs a followed copy, retries it, and reports how far behind it is.
 * Threads: the main one. */
#pragma once

#include "clients/cli/transfer/rg-copy.h"

/* Returns after SIGINT or SIGTERM, or fails on an error that no retry can cure. @tables ends in NULL, and is empty for
 * all. Without a @follower, the name is derived from @destination's address and the tables. */
gboolean rg_copy_follow(const RgCopy *copy, const char *destination, const char *follower, char **tables,
                        GError **error);
