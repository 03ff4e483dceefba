/* `rowgate changes`. The server learns a follower's position from its next read, and so only after the lines before it
 * have been written. A line may thus come twice, but none is lost. */
#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "clients/cli/transfer/feed/rg-feed-source.h"
#include "clients/cli/transfer/formats/rg-jsonl-text.h"
#include "clients/cli/transfer/rg-transfer.h"

static RgEndpoint endpoint = {.is_thrift_only = TRUE};
static gboolean follow, list;
static char *name, *since, *forget;
static RgFeedSource source = {.retry_timeout_s = RG_FEED_RETRY_TIMEOUT_S};

static const RgTransferUsage usage = {
    "[TABLE...]",
    "Prints a server's committed changes in order, as JSON Lines: those of these tables, by default all.\n"
    "It starts at --since, or where the follower --name has stopped, or at the oldest change that is still kept.",
    0,
    RG_MAX_FEED_TABLES,
    {&endpoint}};

static const GOptionEntry entries[] = {
    {"follow", 0, 0, G_OPTION_ARG_NONE, &follow, "Wait for more changes, until a signal comes", NULL},
    {"name", 0, 0, RG_OPTION_TEXT, &name, "The server keeps this follower's position, and the changes after it",
     "NAME"},
    {"since", 0, 0, RG_OPTION_TEXT, &since, "Start after this change, or `now`", "POSITION"},
    {"list", 0, 0, G_OPTION_ARG_NONE, &list, "Only show the server's followers", NULL},
    {"forget", 0, 0, RG_OPTION_TEXT, &forget, "Only have the server keep nothing more for this follower", "NAME"},
    {0},
};

static gboolean read_options(char **argv, RgChangeRequest *request, GError **error) {
  if (!rg_transfer_parse_args(&usage, entries, argv, error))
    return FALSE;
  if ((list || forget) && (follow || name || since || argv[1] || (list && forget)))
    return rg_fail(error, RG_ERROR_ILLEGAL_ARGUMENT, "--%s goes alone, and prints no changes",
                   list ? "list" : "forget");
  *request = (RgChangeRequest){.from_now = g_strcmp0(since, RG_POSITION_NOW) == 0,
                               .follower = name,
                               .tables = (const char **)argv + 1,
                               .sync = TRUE};
  return (name == NULL || rg_follower_name_check(name, error)) &&
         (since == NULL || request->from_now ||
          rg_position_parse(rg_slice_trim(rg_slice_of_text(since)), &request->since, error));
}

static gboolean list_followers(GError **error) {
  g_autoptr(RgChangePage) probe = rg_store_read_changes(source.store, &(RgChangeRequest){.from_now = TRUE}, error);
  if (probe != NULL && probe->is_partial)
    return rg_fail(error, RG_ERROR_ACCESS_DENIED, "--list needs the right 'read' on '*'");
  g_autoptr(RgStoreStatus) status = probe ? rg_store_get_status(source.store, error) : NULL;
  for (guint i = 0; status != NULL && i < status->followers->len; i++) {
    const RgFollowerInfo *follower = status->followers->pdata[i];
    RgPositionText position = rg_position_show(follower->position);
    if (follower->is_expired)
      printf("%s  %s  expired\n", follower->name, position.text);
    else
      printf("%s  %s  %.1f s and %" G_GUINT64_FORMAT " bytes behind\n", follower->name, position.text,
             (double)follower->lag_ms / 1000, follower->lag_bytes);
  }
  return status != NULL;
}

static void warn_of_missing_tables(const char *const *tables) {
  for (; *tables != NULL; tables++) {
    g_autoptr(GError) error = NULL;
    g_autoptr(RgSchema) schema = rg_store_describe_table(source.store, rg_slice_of_text(*tables), &error);
    if (schema == NULL && error->code == RG_ERROR_TABLE_NOT_FOUND)
      rg_transfer_warn("there is no table %s at present", *tables);
  }
}

/* Lines that are still in a pipe would be lost with its reader, so a named follower waits until they have been read.
 * Returns FALSE if the reader has gone, which a write would show only at the next change. */
static gboolean wait_for_reader(void) {
  struct stat info;
  if (fstat(STDOUT_FILENO, &info) != 0 || !S_ISFIFO(info.st_mode))
    return TRUE;
  struct pollfd out = {.fd = STDOUT_FILENO};
  int unread = 0;
  while (name != NULL && ioctl(STDOUT_FILENO, FIONREAD, &unread) == 0 && unread > 0 && out.revents == 0)
    poll(&out, 1, 1);
  if (unread == 0 && !(follow && poll(&out, 1, 0) > 0))
    return TRUE;
  raise(SIGPIPE);
  errno = EPIPE;
  return FALSE;
}

/* Nor may a power cut take lines out of a file once the follower has moved on. Other outputs cannot be synced. */
static gboolean sync_output(void) {
  return name == NULL || fdatasync(STDOUT_FILENO) == 0 || errno == EINVAL;
}

static gboolean print_page(const RgChangePage *page, GError **error) {
  g_autoptr(GString) lines = g_string_new(NULL);
  rg_jsonl_add_changes(lines, page);
  gboolean written =
      lines->len == 0 || (fwrite(lines->str, lines->len, 1, stdout) == 1 && fflush(stdout) == 0 && sync_output());
  return (written && wait_for_reader()) ||
         rg_fail(error, RG_ERROR_IO, "cannot write the changes: %s", g_strerror(errno));
}

/* Without --follow, it ends at what was committed when it began. */
static gboolean print_changes(RgChangeRequest request, GError **error) {
  guint64 goal = G_MAXUINT64;
  for (guint pause_ms = 0; request.since.offset < goal && rg_feed_source_sleep(&source, pause_ms);) {
    g_autoptr(GError) failure = NULL;
    g_autoptr(RgChangePage) page = rg_feed_source_read(&source, &request, &failure);
    if (page == NULL && rg_feed_source_is_stopped(&source))
      break;
    if (page == NULL)
      return rg_fail_with(error, g_steal_pointer(&failure));
    if (request.sync && since == NULL && (name == NULL || page->is_new_follower))
      rg_transfer_warn("%sstarting at the oldest change that the server still has",
                       name ? "the follower is new: " : "");
    if (!print_page(page, error))
      return FALSE;
    if (request.sync && !follow)
      goal = page->position.offset + page->lag_bytes;
    request = (RgChangeRequest){.since = page->position, .follower = name, .tables = request.tables};
    pause_ms = page->lag_bytes == 0 ? RG_FEED_POLL_MS : 0;
  }
  if (name == NULL || request.sync)
    return TRUE;
  if (follow)
    rg_feed_source_shorten_timeout(&source);
  g_autoptr(RgChangePage) unprinted = rg_feed_source_read(&source, &request, error);
  g_prefix_error(error, "the last changes may come again, as the position could not be saved: ");
  return unprinted != NULL;
}

int rg_changes_main(G_GNUC_UNUSED int argc, char **argv) {
  g_autoptr(GError) error = NULL;
  RgChangeRequest request;
  if (!read_options(argv, &request, &error))
    return rg_transfer_fail_usage(error);
  if ((source.store = rg_endpoint_open(&endpoint, &error)) == NULL)
    return rg_transfer_fail(error);
  if (follow) {
    source.retry_timeout_s = G_MAXINT;
    rg_feed_source_stop_on_signal(&source);
  }
  warn_of_missing_tables(request.tables);
  gboolean ok = list     ? list_followers(&error)
                : forget ? rg_store_remove_follower(source.store, forget, NULL, &error)
                         : print_changes(request, &error);
  return ok ? EXIT_SUCCESS : rg_transfer_fail(error);
}
