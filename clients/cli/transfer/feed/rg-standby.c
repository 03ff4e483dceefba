#include "clients/cli/transfer/feed/rg-standby.h"

#include "base/rg-lock.h"
#include "store/leveldb/rg-local-standby.h"

enum { MAX_BASE_ATTEMPTS = 5, RETRY_MS = 1000, READY_POLL_US = 50 * 1000, PROGRESS_PERIOD_US = 10 * G_USEC_PER_SEC };

static gboolean apply(RgStore *store, const RgChangePage *page, GError **error) {
  return page->changes->len == 0 || rg_standby_apply(store, rg_change_page_at(page, 0), page->changes->len, error);
}

static RgChangePage *load_base(RgStore *store, RgFeedSource *source, RgChangeRequest request, GError **error) {
  g_autoptr(RgChangePage) page = NULL;
  for (request.base = ""; request.base != NULL; request.base = page->base) {
    g_autoptr(RgChangePage) before = page;
    page = rg_feed_source_read(source, &request, error);
    if (page == NULL || (before == NULL && !rg_standby_begin_base(store, error)) || !apply(store, page, error))
      return NULL;
    if (rg_feed_source_is_stopped(source)) {
      g_set_error(error, RG_ERROR, RG_ERROR_IO, "Interrupted");
      return NULL;
    }
  }
  return g_steal_pointer(&page);
}

RgChangePage *rg_standby_seed(RgStore *store, RgFeedSource *source, RgChangeRequest request, GError **error) {
  for (int attempt = 1;; attempt++) {
    g_autoptr(GError) failure = NULL;
    RgChangePage *last = load_base(store, source, request, &failure);
    if (last != NULL)
      return last;
    if (failure->code != RG_ERROR_POSITION_EXPIRED || attempt == MAX_BASE_ATTEMPTS) {
      g_propagate_error(error, g_steal_pointer(&failure));
      return NULL;
    }
    g_warning("Beginning again: %s", failure->message);
  }
}

/* Returns: (transfer full): the name under which @store follows. */
static char *name_follower(RgStore *store) {
  g_autoptr(RgStoreStatus) status = rg_store_get_status(store, NULL);
  return g_strdup_printf("standby-%.8s", status->cluster_id);
}

static RgChangePage *seed_whole(RgStore *store, RgFeedSource *source, const char *name, GError **error) {
  g_autoptr(RgChangePage) probe = rg_feed_source_read(source, &(RgChangeRequest){.from_now = TRUE}, error);
  if (probe == NULL || !rg_feed_check_whole(probe, error))
    return NULL;
  return rg_standby_seed(store, source, (RgChangeRequest){.follower = name}, error);
}

/* Naming a position lets the source drop the log before it, so that must be on the disk here first. */
static RgChangePage *step(RgStore *store, RgFeedSource *source, const char *name, GError **error) {
  RgChangeRequest request = {.follower = name};
  if (!rg_standby_get_origin(store, &request.since, error))
    return NULL;
  gboolean is_seeded = rg_position_is_set(request.since);
  if (is_seeded && !rg_standby_set_origin(store, request.since, error))
    return NULL;
  g_autoptr(RgChangePage) page =
      is_seeded ? rg_feed_source_read(source, &request, error) : seed_whole(store, source, name, error);
  gboolean applied = page != NULL && rg_feed_check_whole(page, error) && (!is_seeded || apply(store, page, error)) &&
                     rg_standby_set_origin(store, page->position, error);
  if (applied)
    rg_standby_set_time(store, page->time_ms);
  return applied ? g_steal_pointer(&page) : NULL;
}

RgChangePage *rg_standby_step(RgStore *store, RgFeedSource *source, GError **error) {
  g_autofree char *name = name_follower(store);
  return step(store, source, name, error);
}

/* ---- The thread ---- */

struct RgStandby {
  RgStore *store;
  RgEndpoint primary;
  RgFeedSource source;
  char *name;
  GThread *thread;

  RgLock lock; /* guards the next two */
  gboolean is_ready;
  GError *failure; /* if it came before it was ready */
  RgCond changed;

  /* For the thread: */
  RgFollowerInfo progress;
  gint64 read_at_us;     /* of the last page */
  gint64 applied_to_ms;  /* by the primary's clock */
  gint64 measured_at_us; /* of @progress */
  char *logged_error;
  guint64 seeded_bytes;
  gint64 seeding_logged_us;
};

static void observe(const RgChangePage *page, gpointer data) {
  RgStandby *self = data;
  self->read_at_us = g_get_monotonic_time();
  self->seeded_bytes += page->base ? page->encoded.len : 0;
  if (page->base != NULL && self->read_at_us > self->seeding_logged_us + PROGRESS_PERIOD_US) {
    g_message("Seeding: %" G_GUINT64_FORMAT " MB so far", self->seeded_bytes / 1000000);
    self->seeding_logged_us = self->read_at_us;
  }
}

static gboolean is_seeded(RgStandby *self) {
  RgPosition origin;
  return rg_standby_get_origin(self->store, &origin, NULL) && rg_position_is_set(origin);
}

static gboolean connect_once(RgStandby *self, GError **error) {
  if (self->source.store == NULL)
    g_atomic_pointer_set(&self->source.store, rg_endpoint_connect(&self->primary, error));
  return self->source.store != NULL;
}

/* A failure that a retry cannot cure makes the server unhealthy, as its data gets ever older. */
static void report(RgStandby *self, const RgChangePage *page, const GError *failure) {
  RgFollowerInfo *progress = &self->progress;
  if (page != NULL) {
    self->applied_to_ms = MAX(self->applied_to_ms, page->time_ms);
    self->measured_at_us = self->read_at_us;
    progress->position = page->position;
    progress->lag_bytes = page->lag_bytes;
    progress->lag_ms = self->applied_to_ms > 0 ? MAX(page->now_ms - self->applied_to_ms, 0) : 0;
  }
  progress->is_expired = g_error_matches(failure, RG_ERROR, RG_ERROR_POSITION_EXPIRED);
  g_autofree char *message = failure ? g_strdup_printf("Cannot follow %s: %s", progress->name, failure->message) : NULL;
  RgFollowerInfo now = *progress;
  now.lag_ms += (g_get_monotonic_time() - self->measured_at_us) / 1000;
  rg_standby_report(self->store, &now, failure && !rg_error_can_retry(failure) ? message : NULL);
  if (g_strcmp0(message, self->logged_error) == 0 || rg_feed_source_is_stopped(&self->source))
    return;
  if (message != NULL)
    g_warning("%s", message);
  else
    g_message("Following %s as %s", progress->name, self->name);
  g_free(self->logged_error);
  self->logged_error = g_steal_pointer(&message);
}

/* Returns whether to go on. */
static gboolean announce(RgStandby *self, GError **failure) {
  gboolean is_fatal = *failure != NULL && !rg_error_can_retry(*failure), seeded = is_seeded(self);
  RG_HOLD(&self->lock);
  if (is_fatal && !self->is_ready)
    self->failure = g_steal_pointer(failure);
  self->is_ready |= seeded && !is_fatal;
  rg_cond_broadcast(&self->changed);
  return self->failure == NULL;
}

static gpointer follow(gpointer data) {
  RgStandby *self = data;
  for (guint pause_ms = 0; rg_feed_source_sleep(&self->source, pause_ms);) {
    g_autoptr(GError) failure = NULL;
    self->source.retry_timeout_s = is_seeded(self) ? 0 : RG_FEED_RETRY_TIMEOUT_S;
    g_autoptr(RgChangePage) page =
        connect_once(self, &failure) ? step(self->store, &self->source, self->name, &failure) : NULL;
    if (g_error_matches(failure, RG_ERROR, RG_ERROR_POSITION_EXPIRED) && is_seeded(self))
      g_prefix_error(&failure, "This standby must be seeded again, in an empty directory. ");
    if (!announce(self, &failure))
      break;
    report(self, page, failure);
    pause_ms = page == NULL ? RETRY_MS : page->lag_bytes == 0 ? RG_FEED_POLL_MS : 0;
  }
  return NULL;
}

static gboolean wait_until_ready(RgStandby *self, gboolean (*should_stop)(void), GError **error) {
  RG_HOLD(&self->lock);
  while (!self->is_ready && self->failure == NULL && !should_stop())
    rg_cond_wait_until(&self->changed, &self->lock, g_get_monotonic_time() + READY_POLL_US);
  if (self->failure != NULL)
    g_set_error(error, RG_ERROR, self->failure->code, "Cannot follow %s: %s", self->progress.name,
                self->failure->message);
  return self->is_ready;
}

RgStandby *rg_standby_start(RgStore *store, RgEndpoint *primary, gboolean (*should_stop)(void), GError **error) {
  RgStandby *self = g_new(RgStandby, 1);
  gint64 now_us = g_get_monotonic_time();
  *self = (RgStandby){store,
                      *primary,
                      .source = {.observe = observe, .observer = self},
                      .name = name_follower(store),
                      .progress.name = primary->server,
                      .measured_at_us = now_us,
                      .logged_error = g_strdup(""),
                      .seeding_logged_us = now_us};
  gboolean ok = rg_standby_get_origin(store, &self->progress.position, error) &&
                rg_endpoint_check(&self->primary, error) && rg_endpoint_read_credentials(&self->primary, error);
  if (ok && !is_seeded(self))
    g_message("Seeding this standby from %s. No port opens until that is done", primary->server);
  rg_standby_report(store, &self->progress, NULL);
  self->thread = ok ? g_thread_try_new("rg-standby", follow, self, error) : NULL;
  if (self->thread != NULL && wait_until_ready(self, should_stop, error))
    return self;
  rg_standby_stop(self);
  return NULL;
}

static void stop_thread(RgStandby *self) {
  rg_feed_source_stop(&self->source);
  g_clear_pointer(&self->thread, g_thread_join);
}

void rg_standby_stop_for_good(RgStandby *self) {
  stop_thread(self);
  rg_feed_source_shorten_timeout(&self->source);
  g_autoptr(GError) error = NULL;
  if (self->source.store != NULL && !rg_store_remove_follower(self->source.store, self->name, NULL, &error))
    g_warning("The primary may still keep its log for %s: %s", self->name, error->message);
  rg_standby_stop(self);
}

void rg_standby_stop(RgStandby *self) {
  stop_thread(self);
  g_clear_pointer(&self->source.store, rg_store_free);
  rg_endpoint_clear(&self->primary);
  g_clear_error(&self->failure);
  g_free(self->logged_error);
  g_free(self->name);
  g_free(self);
}
