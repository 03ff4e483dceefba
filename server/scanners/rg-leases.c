#include "server/scanners/rg-leases.h"

#include "base/rg-lock.h"

enum { BOOKKEEPING_BYTES = 256 }; /* for a lease's struct and its place in the table */

struct RgLeases {
  RgLeaseOptions options;

  RgLock lock; /* guards the rest, and the private fields of every lease */
  RgCond released;
  GHashTable *by_id; /* every lease that is not closed */
  GQueue idle;       /* those that are not taken, the longest idle first */
  gsize held_bytes;  /* by the idle ones */
  guint32 next_id;
};

void rg_lease_free(RgLease *self) {
  if (self->kind->clear != NULL)
    self->kind->clear(self);
  g_clear_pointer(&self->scanner, rg_scanner_free);
  g_clear_error(&self->failure);
  g_clear_pointer(&self->table, g_bytes_unref);
  g_free(self);
}

/* Freeing a scanner may reach the disk, so it is done outside the lock. */
static void free_all(GQueue *leases) {
  for (GList *link; (link = g_queue_pop_head_link(leases)) != NULL;)
    rg_lease_free(link->data);
}

static gsize measure(const RgLease *self) {
  return BOOKKEEPING_BYTES + (self->scanner ? rg_scanner_held_bytes(self->scanner) : 0) +
         (self->kind->held_bytes ? self->kind->held_bytes(self) : 0);
}

RgLeases *rg_leases_new(const RgLeaseOptions *options) {
  RgLeases *self = g_new0(RgLeases, 1);
  self->options.timeout_us = options->timeout_us ? options->timeout_us : RG_DEFAULT_SCANNER_TIMEOUT_US;
  self->options.max_count = options->max_count ? options->max_count : RG_DEFAULT_MAX_SCANNERS;
  self->options.max_held_bytes = options->max_held_bytes ? options->max_held_bytes : RG_DEFAULT_SCANNER_BYTES;
  self->by_id = g_hash_table_new(NULL, NULL);
  self->next_id = g_random_int();
  return self;
}

void rg_leases_free(RgLeases *self) {
  free_all(&self->idle);
  g_hash_table_unref(self->by_id);
  g_free(self);
}

static void leave_idle(RgLeases *self, RgLease *lease) {
  g_queue_unlink(&self->idle, &lease->link);
  self->held_bytes -= lease->held_bytes;
}

static void remove_lease(RgLeases *self, RgLease *lease, GQueue *removed) {
  leave_idle(self, lease);
  g_hash_table_remove(self->by_id, GINT_TO_POINTER(lease->id));
  g_queue_push_tail_link(removed, &lease->link);
}

static gboolean is_over_limits(RgLeases *self) {
  return g_hash_table_size(self->by_id) > self->options.max_count || self->held_bytes > self->options.max_held_bytes;
}

/* Makes @lease the most recently used, and evicts the least recently used while a limit is exceeded. */
static void join_idle(RgLeases *self, RgLease *lease, gsize held_bytes, GQueue *removed) {
  lease->used_us = g_get_monotonic_time();
  lease->held_bytes = held_bytes;
  self->held_bytes += held_bytes;
  g_queue_push_tail_link(&self->idle, &lease->link);
  while (is_over_limits(self) && self->idle.length > 1)
    remove_lease(self, self->idle.head->data, removed);
}

gint32 rg_leases_add(RgLeases *self, const RgCall *call, RgSlice table, RgLease *lease) {
  lease->opener = call->store;
  lease->table = rg_slice_is_set(table) ? rg_slice_to_bytes(table) : NULL;
  gsize held_bytes = measure(lease);
  GQueue removed = G_QUEUE_INIT;
  gint32 id;
  rg_lock(&self->lock);
  do {
    id = (gint32)(self->next_id++ & G_MAXINT32);
  } while (g_hash_table_contains(self->by_id, GINT_TO_POINTER(id)));
  lease->owner = self;
  lease->id = id;
  lease->link.data = lease;
  g_hash_table_insert(self->by_id, GINT_TO_POINTER(id), lease);
  join_idle(self, lease, held_bytes, &removed);
  rg_unlock(&self->lock);
  free_all(&removed);
  return id;
}

static gboolean is_expired(const RgLeases *self, const RgLease *lease) {
  return !lease->taken && g_get_monotonic_time() - lease->used_us > self->options.timeout_us;
}

/* An expired lease is not found, even if rg_leases_expire() has not removed it yet. */
static RgLease *find(RgLeases *self, const RgStore *opener, const RgLeaseKind *kind, gint32 id) {
  RgLease *lease = g_hash_table_lookup(self->by_id, GINT_TO_POINTER(id));
  return lease && lease->kind == kind && lease->opener == opener && !is_expired(self, lease) ? lease : NULL;
}

static RgLease *take(RgLeases *self, const RgStore *opener, const RgLeaseKind *kind, gint32 id) {
  RG_HOLD(&self->lock);
  RgLease *lease;
  while ((lease = find(self, opener, kind, id)) != NULL && lease->taken)
    rg_cond_wait(&self->released, &self->lock);
  if (lease != NULL) {
    lease->taken = TRUE;
    leave_idle(self, lease);
  }
  return lease;
}

static void name_table(const RgLease *lease, RgCall *call) {
  if (lease != NULL && lease->table != NULL && call != NULL)
    rg_call_name_table(call, rg_slice_of_bytes(lease->table));
}

RgLease *rg_leases_take(RgLeases *self, RgCall *call, const RgLeaseKind *kind, gint32 id) {
  RgLease *lease = take(self, call->store, kind, id);
  name_table(lease, call);
  if (lease != NULL && lease->table != NULL && lease->failure == NULL &&
      !rg_call_check(call, RG_INTENT_READ, RG_PERMISSION_READ, rg_scope_of_table(rg_slice_of_bytes(lease->table)),
                     &lease->failure))
    g_clear_pointer(&lease->scanner, rg_scanner_free);
  return lease;
}

void rg_lease_release(RgLease *self) {
  RgLeases *leases = self->owner;
  gsize held_bytes = measure(self);
  GQueue removed = G_QUEUE_INIT;
  rg_lock(&leases->lock);
  self->taken = FALSE;
  if (self->closed)
    g_queue_push_tail_link(&removed, &self->link);
  else
    join_idle(leases, self, held_bytes, &removed);
  rg_cond_broadcast(&leases->released);
  rg_unlock(&leases->lock);
  free_all(&removed);
}

gboolean rg_leases_close(RgLeases *self, const RgStore *opener, const RgLeaseKind *kind, gint32 id, RgCall *call) {
  GQueue removed = G_QUEUE_INIT;
  rg_lock(&self->lock);
  RgLease *lease = find(self, opener, kind, id);
  name_table(lease, call);
  gboolean known = lease != NULL;
  if (known && lease->taken) {
    lease->closed = TRUE;
    g_hash_table_remove(self->by_id, GINT_TO_POINTER(id));
  } else if (known) {
    remove_lease(self, lease, &removed);
  }
  rg_unlock(&self->lock);
  free_all(&removed);
  return known;
}

int rg_leases_expire(RgLeases *self) {
  GQueue removed = G_QUEUE_INIT;
  rg_lock(&self->lock);
  while (self->idle.head != NULL && is_expired(self, self->idle.head->data))
    remove_lease(self, self->idle.head->data, &removed);
  const RgLease *oldest = g_queue_peek_head(&self->idle);
  gint64 left_us = oldest ? oldest->used_us + self->options.timeout_us - g_get_monotonic_time() : 0;
  int left_ms = oldest ? (int)CLAMP(left_us / 1000 + 1, 0, G_MAXINT) : -1;
  rg_unlock(&self->lock);
  free_all(&removed);
  return left_ms;
}

guint rg_leases_count(RgLeases *self) {
  RG_HOLD(&self->lock);
  return g_hash_table_size(self->by_id);
}

gint64 rg_leases_timeout_us(const RgLeases *self) {
  return self->options.timeout_us;
}
