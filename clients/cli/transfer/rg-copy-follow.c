#include "clients/cli/transfer/rg-copy-follow.h"

#include <stdio.h>

#include "clients/cli/transfer/rg-followed-copy.h"
#include "clients/cli/transfer/rg-transfer.h"

enum { RETRY_MS = 1000, CAUGHT_UP_MS = 1000, QUIET_US = G_USEC_PER_SEC, REPORT_PERIOD_US = 10 * G_USEC_PER_SEC };

typedef struct {
  guint64 n_changes;
  gint64 changed_at_us, reported_at_us;
  gboolean has_caught_up, is_up_to_date;
  char *failure; /* the last that was printed, until a step succeeds */
} Report;

/* @read_at_us is when the step began. */
static void report_page(Report *self, const RgChangePage *page, gint64 read_at_us) {
  gint64 now_us = g_get_monotonic_time();
  gint64 lag_ms = (page->time_ms > 0 ? MAX(page->now_ms - page->time_ms, 0) : 0) + (now_us - read_at_us) / 1000;
  if (self->failure != NULL)
    rg_transfer_warn("following again");
  g_clear_pointer(&self->failure, g_free);
  self->n_changes += page->changes->len;
  if (page->changes->len > 0) {
    self->changed_at_us = now_us;
    self->is_up_to_date = FALSE;
  }
  if (!self->has_caught_up && page->lag_bytes == 0 && lag_ms < CAUGHT_UP_MS) {
    self->has_caught_up = TRUE;
    printf("Caught up. To switch, stop the writers and wait for \"Up to date\".\n");
  } else if (!self->is_up_to_date && page->lag_bytes == 0 && read_at_us > self->changed_at_us + QUIET_US) {
    self->is_up_to_date = TRUE;
    printf("Up to date at %s: the source has had no change for a second.\n", rg_position_show(page->position).text);
  } else if (!self->is_up_to_date && now_us > self->reported_at_us + REPORT_PERIOD_US) {
    printf("%" G_GUINT64_FORMAT " changes applied; %.1f s and %" G_GUINT64_FORMAT " bytes behind.\n", self->n_changes,
           (double)lag_ms / 1000, page->lag_bytes);
  } else {
    return;
  }
  self->reported_at_us = now_us;
  fflush(stdout);
}

static void report_failure(Report *self, const GError *failure) {
  if (g_strcmp0(self->failure, failure->message) != 0)
    rg_transfer_warn("retrying: %s", failure->message);
  g_free(self->failure);
  self->failure = g_strdup(failure->message);
  self->is_up_to_date = FALSE;
}

/* Every step is idempotent, so an unknown outcome is no reason to stop. */
static gboolean can_retry(const GError *failure) {
  return rg_error_can_retry(failure) || failure->code == RG_ERROR_OUTCOME_UNKNOWN ||
         failure->code == RG_ERROR_UNKNOWN_SCANNER;
}

static int compare_names(gconstpointer a, gconstpointer b) {
  return strcmp(*(char *const *)a, *(char *const *)b);
}

/* Returns: (transfer full): the canonical names, sorted, and then NULL. A table may have been dropped since the copy
 * began, so a missing one is no error. */
static GPtrArray *parse_tables(RgStore *from, char **tables, GError **error) {
  g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
  for (; *tables != NULL; tables++) {
    g_autoptr(GError) failure = NULL;
    g_autoptr(RgSchema) schema = rg_store_describe_table(from, rg_slice_of_text(*tables), &failure);
    if (schema == NULL && failure->code != RG_ERROR_TABLE_NOT_FOUND) {
      g_propagate_error(error, g_steal_pointer(&failure));
      return NULL;
    }
    if (schema == NULL)
      rg_transfer_warn("there is no table %s at present", *tables);
    g_ptr_array_add(names, rg_table_name_parse(rg_slice_of_text(*tables), NULL));
  }
  g_ptr_array_sort(names, compare_names);
  g_ptr_array_add(names, NULL);
  return g_steal_pointer(&names);
}

static char *derive_name(const char *destination, char **tables) {
  g_autofree char *list = g_strjoinv(" ", tables), *text = g_strjoin(" ", destination, list, NULL);
  return g_strdup_printf("copy-%08x", (guint32)rg_slice_fnv1a(rg_slice_of_text(text)));
}

static gboolean run(RgFollowedCopy *followed, RgFeedSource *source, GError **error) {
  Report report = {.changed_at_us = g_get_monotonic_time(), .reported_at_us = g_get_monotonic_time()};
  g_autoptr(GError) failure = NULL;
  gboolean handles_signals = FALSE;
  for (guint pause_ms = 0; (failure == NULL || can_retry(failure)) && rg_feed_source_sleep(source, pause_ms);) {
    g_clear_error(&failure);
    gint64 read_at_us = g_get_monotonic_time();
    g_autoptr(RgChangePage) page = rg_followed_copy_step(followed, &failure);
    if (page != NULL && !handles_signals) { /* until now, a signal ends the first copy at once */
      rg_feed_source_stop_on_signal(source);
      handles_signals = TRUE;
    }
    if (page != NULL)
      report_page(&report, page, read_at_us);
    else if (can_retry(failure) && !rg_feed_source_is_stopped(source))
      report_failure(&report, failure);
    pause_ms = page == NULL ? RETRY_MS : page->lag_bytes == 0 ? RG_FEED_POLL_MS : 0;
  }
  g_free(report.failure);
  if (failure != NULL && !can_retry(failure))
    return rg_fail_with(error, g_steal_pointer(&failure));
  /* One more step, so that the last line holds for all that was written before the signal. */
  g_autoptr(RgChangePage) last = rg_followed_copy_step(followed, NULL);
  printf("Stopped%s. The same command goes on from here.\n",
         last != NULL && last->lag_bytes == 0 ? ", up to date" : ": the destination may lack the latest changes");
  return TRUE;
}

gboolean rg_copy_follow(const RgCopy *copy, const char *destination, const char *follower, char **tables,
                        GError **error) {
  static RgFeedSource source;
  RgPosition now;
  if (!rg_source_sync(copy->from, &now, error)) {
    g_prefix_error(error, "cannot follow the source: ");
    return FALSE;
  }
  g_autoptr(GPtrArray) names = parse_tables(copy->from, tables, error);
  if (names == NULL)
    return FALSE;
  g_autofree char *name = follower ? g_strdup(follower) : derive_name(destination, (char **)names->pdata);
  printf("Following as %s. The source keeps changes for it until `rowgate changes --forget %s`.\n", name, name);
  fflush(stdout);
  source.store = copy->from;
  g_autoptr(RgFollowedCopy) followed =
      rg_followed_copy_new(copy, &source, name, *tables ? (const char *const *)names->pdata : NULL);
  g_autoptr(GError) failure = NULL;
  gboolean ok = run(followed, &source, &failure);
  g_atomic_pointer_set(&source.store, NULL);
  if (!ok && failure->code == RG_ERROR_POSITION_EXPIRED)
    return rg_fail(error, failure->code,
                   "%s\nTo begin again, drop the copied tables and run `rowgate changes --forget %s` on the source",
                   failure->message, name);
  return ok || rg_fail_with(error, g_steal_pointer(&failure));
}
