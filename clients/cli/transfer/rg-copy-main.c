#include <stdio.h>
#include <stdlib.h>

#include "clients/cli/transfer/rg-copy-follow.h"
#include "clients/cli/transfer/rg-transfer.h"

static RgEndpoint source = {.side = "from"}, destination = {.side = "to"};
static gboolean verify, verify_only, follow;
static char *name;
static int jobs = RG_DEFAULT_JOBS;

static const RgTransferUsage usage = {
    "[TABLE...]",
    "Copies tables, by default all, with their namespaces, schemas, splits and versions.\n"
    "Each side is rowgate, HBase's Thrift 2 gateway or an HBase cluster. It is safe to run again.",
    0,
    G_MAXINT,
    {&source, &destination}};

static const GOptionEntry entries[] = {
    {"verify", 0, 0, G_OPTION_ARG_NONE, &verify, "After copying a table, compare every cell of both sides", NULL},
    {"verify-only", 0, 0, G_OPTION_ARG_NONE, &verify_only, "Compare, and copy nothing", NULL},
    {"follow", 0, 0, G_OPTION_ARG_NONE, &follow, "Then keep the copies up to date, until a signal comes", NULL},
    {"name", 0, 0, RG_OPTION_TEXT, &name, "With --follow: the follower's name at the source", "NAME"},
    {"jobs", 0, 0, G_OPTION_ARG_INT, &jobs, "Regions to work on at a time (4)", "N"},
    {0},
};

static gboolean read_options(char **argv, GError **error) {
  if (!rg_transfer_parse_args(&usage, entries, argv, error) || !rg_transfer_check_jobs(jobs, error))
    return FALSE;
  if (follow && (verify || verify_only))
    return rg_fail(error, RG_ERROR_ILLEGAL_ARGUMENT,
                   "--follow does not compare: run --verify-only once the writers have stopped");
  if (follow && source.cluster != NULL)
    return rg_fail(error, RG_ERROR_ILLEGAL_ARGUMENT,
                   "--follow needs rowgate as the source. An HBase cluster has no change feed: use its replication");
  if (name != NULL && !follow)
    return rg_fail(error, RG_ERROR_ILLEGAL_ARGUMENT, "--name needs --follow");
  if (name != NULL && !rg_follower_name_check(name, error))
    return FALSE;
  return !g_str_equal(rg_endpoint_address(&source), rg_endpoint_address(&destination)) ||
         rg_fail(error, RG_ERROR_ILLEGAL_ARGUMENT, "--from and --to are the same server");
}

static GPtrArray *describe_tables(RgStore *store, char **names, GError **error) {
  if (*names == NULL)
    return rg_store_list_tables(store, error);
  g_autoptr(GPtrArray) schemas = g_ptr_array_new_with_free_func((GDestroyNotify)rg_schema_free);
  for (; *names != NULL; names++) {
    RgSchema *schema = rg_store_describe_table(store, rg_slice_of_text(*names), error);
    if (schema == NULL)
      return NULL;
    g_ptr_array_add(schemas, schema);
  }
  return g_steal_pointer(&schemas);
}

static gboolean process_table(const RgCopy *copy, const RgSchema *schema) {
  return (verify_only || rg_copy_table(copy, schema->name)) &&
         (!(verify || verify_only) || rg_verify_table(copy, schema->name));
}

int rg_copy_main(G_GNUC_UNUSED int argc, char **argv) {
  g_autoptr(GError) error = NULL;
  if (!read_options(argv, &error))
    return rg_transfer_fail_usage(error);
  g_autoptr(RgStore) from = rg_endpoint_open(&source, &error);
  g_autoptr(RgStore) to = from ? rg_endpoint_open(&destination, &error) : NULL;
  if (to != NULL && follow) {
    RgCopy copy = {.from = from, .to = to, .jobs = (guint)jobs};
    return rg_copy_follow(&copy, rg_endpoint_address(&destination), name, argv + 1, &error) ? EXIT_SUCCESS
                                                                                            : rg_transfer_fail(error);
  }
  g_autoptr(GPtrArray) schemas = to ? describe_tables(from, argv + 1, &error) : NULL;
  if (schemas == NULL)
    return rg_transfer_fail(error);
  g_autofree char *unlisted = argv[1] == NULL ? rg_find_unlisted_table(from, schemas) : NULL;
  RgCopy copy = {
      .from = from,
      .to = to,
      .jobs = (guint)jobs,
      .all_tables = argv[1] == NULL,
      .compare_ttls = rg_store_supports(from, RG_STORE_CELL_TTLS) && rg_store_supports(to, RG_STORE_CELL_TTLS)};
  if (!verify_only && !rg_copy_namespaces(&copy, argv[1] ? schemas : NULL, &error))
    return rg_transfer_fail(error);

  guint n_failed = 0;
  for (guint i = 0; i < schemas->len; i++)
    n_failed += !process_table(&copy, schemas->pdata[i]);
  if (!rg_store_supports(from, RG_STORE_CELL_TTLS))
    rg_transfer_warn("the source does not tell a cell's own TTL, so cells that have one are copied without it");
  if (copy.all_tables && !rg_may_read_every_table(from)) {
    rg_transfer_warn("tables may be missing, as this client lacks the right 'read' on '*'. Name those that you want");
    return EXIT_FAILURE;
  }
  if (unlisted != NULL) {
    rg_transfer_warn(
        "tables are missing, such as %s: HBase describes a table only to a user with ADMIN or CREATE on it", unlisted);
    return EXIT_FAILURE;
  }
  if (n_failed > 0)
    rg_transfer_warn("%u of %u tables failed. It is safe to run this again", n_failed, schemas->len);
  else
    printf("%u table%s %s.\n", schemas->len, schemas->len == 1 ? "" : "s", verify_only ? "verified" : "copied");
  return n_failed > 0 ? EXIT_FAILURE : EXIT_SUCCESS;
}
