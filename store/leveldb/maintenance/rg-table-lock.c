/* A lock exists only while a thread holds or awaits it, so there are never more locks than threads. */
#include "store/leveldb/maintenance/rg-region-rewrite.h"

struct RgTableLock {
  RgRewriter *rewriter;
  char *table;
  guint n_users; /* guarded by the rewriter's lock */
  RgLock lock;
};

static int compare_with_name(gconstpointer lock, gconstpointer table) {
  return strcmp(((const RgTableLock *)lock)->table, table);
}

static RgTableLock *add_user(RgRewriter *rewriter, const char *table, gboolean may_wait) {
  RG_HOLD(&rewriter->lock);
  const GList *link = g_queue_find_custom(&rewriter->table_locks, table, compare_with_name);
  if (link != NULL && !may_wait)
    return NULL;
  RgTableLock *self = link ? link->data : g_new0(RgTableLock, 1);
  if (self->n_users++ == 0) {
    self->rewriter = rewriter;
    self->table = g_strdup(table);
    g_queue_push_tail(&rewriter->table_locks, self);
  }
  return self;
}

static RgTableLock *lock_table(RgRewriter *rewriter, const char *table, gboolean may_wait) {
  RgTableLock *self = add_user(rewriter, table, may_wait);
  if (self != NULL)
    rg_lock(&self->lock);
  return self;
}

RgTableLock *rg_rewriter_lock_table(RgRewriter *self, const char *table) {
  return lock_table(self, table, TRUE);
}

RgTableLock *rg_rewriter_try_lock_table(RgRewriter *self, const char *table) {
  return lock_table(self, table, FALSE);
}

void rg_table_lock_release(RgTableLock *self) {
  rg_unlock(&self->lock);
  RgRewriter *rewriter = self->rewriter;
  RG_HOLD(&rewriter->lock);
  if (--self->n_users > 0)
    return;
  g_queue_remove(&rewriter->table_locks, self);
  g_free(self->table);
  g_free(self);
}
