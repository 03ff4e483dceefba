#include "store/leveldb/feed/rg-local-feed.h"

#include "base/rg-error.h"
#include "store/leveldb/catalog/rg-snapshot-record.h"
#include "store/leveldb/feed/rg-base.h"
#include "store/leveldb/feed/rg-wal-changes.h"
#include "store/leveldb/wal/rg-wal-followers.h"

enum {
  DEFAULT_PAGE_BYTES = 512 * 1024,
  BASE_BYTES_PER_LOG_BYTE = 2, /* a base counts its memory, which is more than the log takes for the same cells */
  MAX_BASES = 8,
  BASE_TIMEOUT_S = 600, /* its reader may be copying a large snapshot */
};

/* A base that is being read. It keeps its last page, in case the reply was lost. */
typedef struct {
  RgBase *base;
  char *owner;     /* nullable */
  char *last_name; /* that asked for @last_page */
  RgChangePage *last_page;
  gint64 used_at_us;
} Session;

static void session_free(Session *self) {
  rg_base_free(self->base);
  g_clear_pointer(&self->last_page, rg_change_page_unref);
  g_free(self->last_name);
  g_free(self->owner);
  g_free(self);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Session, session_free)

static RgWal *wal_of(const RgLocalFeed *self) {
  return rg_catalog_data_dir(self->catalog)->wal;
}

static gsize page_bytes(const RgLocalFeed *self) {
  return self->page_bytes > 0 ? self->page_bytes : DEFAULT_PAGE_BYTES;
}

static RgChangePage *page_new(const RgLocalFeed *self, const RgChangeRequest *request) {
  RgChangePage *page = rg_change_page_new();
  page->cluster_id = rg_arena_text(&page->arena, rg_slice_of_text(rg_catalog_data_dir(self->catalog)->cluster_id));
  page->is_partial = request->may_read != NULL;
  page->now_ms = rg_wal_clock_ms(wal_of(self));
  return page;
}

/* ---- Bases ---- */

static Session *open_session(RgLocalFeed *self, const RgChangeRequest *request, GError **error) {
  g_autoptr(RgBase) base = rg_base_open(self->catalog, request, error);
  if (base == NULL)
    return NULL;
  RgPosition position = rg_base_position(base);
  if ((request->sync || request->follower) && !rg_wal_sync(wal_of(self), position.offset - 1, error))
    return NULL;
  if (request->follower && !rg_wal_set_follower(wal_of(self), request->follower, request->owner, position, error))
    return NULL;
  Session *session = g_new(Session, 1);
  *session = (Session){g_steal_pointer(&base), .owner = g_strdup(request->owner)};
  return session;
}

static Session *take_session(RgLocalFeed *self, const RgChangeRequest *request, GError **error) {
  RG_HOLD(&self->lock);
  for (GList *link = self->bases.head; link != NULL; link = link->next) {
    Session *session = link->data;
    if (g_strcmp0(session->owner, request->owner) == 0 &&
        (g_str_equal(request->base, session->last_name) || g_strcmp0(request->base, session->last_page->base) == 0)) {
      g_queue_delete_link(&self->bases, link);
      return session;
    }
  }
  g_set_error(error, RG_ERROR, RG_ERROR_POSITION_EXPIRED,
              "The server has closed this base: it was restarted, or no page was read for %d minutes, or over %d bases "
              "were open",
              BASE_TIMEOUT_S / 60, MAX_BASES);
  return NULL;
}

/* Needs the lock. Returns the longest idle base of the user who has most, so that no user closes all of the others'. */
static GList *choose_to_close(const RgLocalFeed *self) {
  GList *chosen = NULL;
  guint most = 0;
  for (GList *link = self->bases.head; link != NULL; link = link->next) {
    guint count = 0;
    for (const GList *later = link; later != NULL; later = later->next)
      count += g_strcmp0(((Session *)later->data)->owner, ((Session *)link->data)->owner) == 0;
    chosen = count > most ? link : chosen;
    most = MAX(most, count);
  }
  return chosen;
}

/* Takes the nullable @session, and closes one if there are too many or it has timed out. */
static void put_back(RgLocalFeed *self, Session *session) {
  g_autoptr(Session) closed = NULL; /* outlives the lock, as it may remove many files */
  gint64 now_us = g_get_monotonic_time();
  RG_HOLD(&self->lock);
  if (session != NULL) {
    session->used_at_us = now_us;
    g_queue_push_tail(&self->bases, session);
  }
  gboolean is_full = self->bases.length > MAX_BASES;
  GList *link = is_full ? choose_to_close(self) : self->bases.head;
  if (link && (is_full || now_us > ((Session *)link->data)->used_at_us + BASE_TIMEOUT_S * G_TIME_SPAN_SECOND)) {
    closed = link->data;
    g_queue_delete_link(&self->bases, link);
  }
}

/* The reader may have lost a permission since it began. */
static gboolean check_readable(const RgChangePage *page, const RgChangeRequest *request, GError **error) {
  for (guint i = 0; request->may_read != NULL && i < page->changes->len; i++) {
    const RgChange *change = rg_change_page_at(page, i);
    if (!rg_change_is_of_namespace(change->kind) && !request->may_read(request->reader, change->name, FALSE))
      return rg_fail(error, RG_ERROR_ACCESS_DENIED, "Insufficient permissions: table %s may no longer be read",
                     change->name);
  }
  return TRUE;
}

static gboolean advance(RgLocalFeed *self, Session *session, const RgChangeRequest *request, GError **error) {
  g_free(session->last_name);
  session->last_name = g_strdup(request->base);
  g_clear_pointer(&session->last_page, rg_change_page_unref);
  RgChangePage *page = session->last_page = page_new(self, request);
  if (!rg_base_read(session->base, page, page_bytes(self) * BASE_BYTES_PER_LOG_BYTE, error))
    return FALSE;
  g_autofree char *next = g_uuid_string_random();
  page->base = rg_base_has_ended(session->base) ? NULL : rg_arena_text(&page->arena, rg_slice_of_text(next));
  return TRUE;
}

static RgChangePage *read_base(RgLocalFeed *self, const RgChangeRequest *request, GError **error) {
  g_autoptr(Session) session = *request->base ? take_session(self, request, error) : open_session(self, request, error);
  if (session == NULL ||
      (g_strcmp0(request->base, session->last_name) != 0 && !advance(self, session, request, error)) ||
      !check_readable(session->last_page, request, error))
    return NULL;
  RgChangePage *page = rg_change_page_ref(session->last_page);
  if (page->base != NULL || *request->base != '\0') /* the reply with the last page may be lost too */
    put_back(self, g_steal_pointer(&session));
  return page;
}

/* ---- Changes ---- */

static gboolean find_start(RgWal *wal, const RgChangeRequest *request, RgChangePage *page, GError **error) {
  if (request->follower != NULL) {
    if (!rg_wal_find_follower(wal, request->follower, request->owner, &page->position, error))
      return FALSE;
    page->is_new_follower = !rg_position_is_set(page->position);
  }
  if (request->from_now)
    page->position = rg_wal_now(wal, &(gint64){0});
  else if (rg_position_is_set(request->since))
    page->position = request->since;
  return rg_position_is_set(page->position) || rg_wal_find_oldest(wal, &page->position, error);
}

RgChangePage *rg_local_feed_read(RgLocalFeed *self, const RgChangeRequest *request, GError **error) {
  RgWal *wal = wal_of(self);
  if (rg_wal_end(wal) == 0) {
    g_set_error(error, RG_ERROR, RG_ERROR_UNSUPPORTED, "There is no change feed until the data directory is migrated");
    return NULL;
  }
  if (request->base != NULL)
    return read_base(self, request, error);
  g_autoptr(RgChangePage) page = page_new(self, request);
  if (!find_start(wal, request, page, error))
    return NULL;
  RgPosition start = page->position;
  gboolean read = rg_wal_read_changes(wal, request, page, page_bytes(self), error) &&
                  (!request->follower || rg_wal_set_follower(wal, request->follower, request->owner, start, error));
  return read ? g_steal_pointer(&page) : NULL;
}

void rg_local_feed_maintain(RgLocalFeed *self) {
  put_back(self, NULL);
  if (rg_wal_maintain_followers(wal_of(self)))
    rg_engine_maintain_wal(rg_catalog_data_dir(self->catalog)->engine);
  if (rg_lock_within(rg_catalog_lock(self->catalog), 0)) {
    rg_snapshot_records_settle(self->catalog);
    rg_unlock(rg_catalog_lock(self->catalog));
  }
}

void rg_local_feed_clear(RgLocalFeed *self) {
  g_queue_clear_full(&self->bases, (GDestroyNotify)session_free);
}
