#include "store/leveldb/maintenance/rg-scrub.h"

#include <glib/gstdio.h>

#include "base/rg-error.h"
#include "store/leveldb/engine/rg-log-reader.h"
#include "store/leveldb/engine/rg-verify.h"

/* A pass goes in steps, with a pause of a second after each. A database counts as DATABASE_BYTES besides its tables. */
enum { STEP_BYTES = 4 << 20, DATABASE_BYTES = 128 << 10 };
enum { FIRST_PASS_AFTER_S = 5, REST_PER_STEP_S = 60, MAX_REST_S = 24 * 60 * 60 };
enum { CATALOG = 0 }; /* in place of a region's number */
enum { MAX_ATTEMPTS = 4 };

/* The next table file to verify. Regions and their files are taken in the order of their numbers. */
typedef struct {
  guint64 region;
  guint64 file;
} Position;

typedef struct {
  guint64 number;
  RgEntryKind kind;
  const char *owner; /* the name of its table or snapshot */
} Target;

struct RgScrub {
  RgDataDir *data_dir;
  RgCatalog *catalog;
  char *position_path;
  pthread_t thread;
  gboolean has_thread;

  /* Of the thread that scrubs: */
  Position position;
  Position saved;
  guint64 step_bytes; /* read since the last pause */
  guint64 max_step_bytes;
  guint64 n_steps;
  gboolean interrupted;

  RgLock lock; /* guards the rest */
  RgCond stop;
  gboolean stopping;
  GHashTable *findings; /* of GError, by region number */
};

/* ---- Position and pace ---- */

static void load_position(RgScrub *self) {
  g_autofree char *text = NULL;
  char *rest = NULL;
  if (!g_file_get_contents(self->position_path, &text, NULL, NULL))
    return;
  self->saved.region = g_ascii_strtoull(text, &rest, 10);
  self->saved.file = g_ascii_strtoull(rest, NULL, 10);
  self->position = self->saved;
}

/* Not synced: any position is safe, as a pass that did not begin at the start is followed at once by one that does. */
static void save_position(RgScrub *self) {
  Position at = self->position;
  if (at.region == self->saved.region && at.file == self->saved.file)
    return;
  self->saved = at;
  g_autofree char *text = g_strdup_printf("%" G_GUINT64_FORMAT " %" G_GUINT64_FORMAT "\n", at.region, at.file);
  if (at.region == CATALOG && at.file == 0)
    g_remove(self->position_path);
  else
    g_file_set_contents_full(self->position_path, text, -1, G_FILE_SET_CONTENTS_NONE, 0644, NULL);
}

/* Returns FALSE if the store is closing. */
static gboolean rest_for(RgScrub *self, gint64 seconds) {
  gint64 until_us = g_get_monotonic_time() + seconds * G_USEC_PER_SEC;
  RG_HOLD(&self->lock);
  while (!self->stopping && rg_cond_wait_until(&self->stop, &self->lock, until_us))
    continue;
  return !self->stopping;
}

static gboolean pace(gsize bytes, gpointer data) {
  RgScrub *self = data;
  self->step_bytes += bytes;
  if (self->step_bytes >= self->max_step_bytes && !self->interrupted) {
    save_position(self);
    self->step_bytes = 0;
    self->n_steps++;
    self->interrupted = !self->has_thread || !rest_for(self, 1);
  }
  return !self->interrupted;
}

/* ---- Verifying ---- */

static gboolean verify_files(RgScrub *self, const char *dir, GError **error) {
  g_autoptr(GArray) files = rg_verify_manifest(dir, error);
  guint64 log_number;
  if (files == NULL || (self->position.file == 0 && !rg_log_check_database(dir, &log_number, error)))
    return FALSE;
  for (guint i = 0; i < files->len && !self->interrupted; i++) {
    guint64 file = g_array_index(files, guint64, i);
    if (file < self->position.file)
      continue;
    self->position.file = file;
    if (!rg_verify_table_file(dir, file, pace, self, error))
      return FALSE;
  }
  return TRUE;
}

/* A flush or a compaction may remove a file under the scrub, so only an error that repeats counts.
 * Returns: (transfer full) (nullable) */
static GError *find_damage(RgScrub *self, const char *dir) {
  g_autoptr(GError) earlier = NULL;
  for (int attempt = 0; attempt < MAX_ATTEMPTS; attempt++) {
    g_autoptr(GError) error = NULL;
    if (verify_files(self, dir, &error))
      break;
    if (earlier != NULL && g_str_equal(earlier->message, error->message))
      return g_steal_pointer(&error);
    g_clear_error(&earlier);
    earlier = g_steal_pointer(&error);
  }
  return NULL;
}

/* Names the target in @damage. Returns FALSE if it no longer exists, which explains the error. */
static gboolean attribute(RgScrub *self, const Target *target, GError **damage) {
  if (target->number == CATALOG) {
    g_prefix_error(damage, "The catalog is damaged: ");
    return TRUE;
  }
  g_autoptr(RgTable) table = rg_catalog_find(self->catalog, target->kind, rg_slice_of_text(target->owner));
  for (guint i = 0; table && i < table->regions->len; i++) {
    if (rg_table_region(table, i)->number != target->number)
      continue;
    rg_region_prefix_error(rg_table_region(table, i), damage);
    if (target->kind == RG_ENTRY_SNAPSHOT)
      g_prefix_error(damage, "Snapshot %s: ", target->owner);
    return TRUE;
  }
  return FALSE;
}

/* Takes the nullable @damage. Returns whether it is news. */
static gboolean record(RgScrub *self, guint64 number, GError *damage) {
  RG_HOLD(&self->lock);
  if (damage != NULL)
    return g_hash_table_insert(self->findings, GSIZE_TO_POINTER(number), damage);
  g_hash_table_remove(self->findings, GSIZE_TO_POINTER(number));
  return FALSE;
}

static void scrub_target(RgScrub *self, const Target *target) {
  if (target->number != self->position.region)
    self->position = (Position){target->number, 0};
  g_autofree char *dir = target->number == CATALOG ? g_strdup(self->data_dir->catalog_path)
                                                   : rg_data_dir_region_path(self->data_dir, target->number);
  g_autoptr(GError) damage = find_damage(self, dir);
  if (self->interrupted)
    return;
  if (damage == NULL || !attribute(self, target, &damage))
    record(self, target->number, NULL);
  else if (record(self, target->number, g_error_copy(damage)))
    g_warning("Found by the scrub: %s", damage->message);
  self->position = (Position){target->number + 1, 0};
  pace(DATABASE_BYTES, self);
}

static gboolean pace_record(const RgWalRecord *record, gpointer data, GError **error) {
  return pace(record->end - record->position, data) || rg_fail(error, RG_ERROR_BUSY, "The scrub was interrupted");
}

/* The write buffers still have all that the WAL should, so a flush makes its damage harmless. */
static void scrub_wal(RgScrub *self) {
  g_autoptr(GError) damage = NULL;
  if (rg_wal_verify(self->data_dir->wal, pace_record, self, &damage) || self->interrupted)
    return;
  g_warning("Found by the scrub: %s. Flushing all regions, so that they do not need it", damage->message);
  rg_engine_flush_all(self->data_dir->engine);
}

static int order_targets(gconstpointer a, gconstpointer b) {
  guint64 first = ((const Target *)a)->number, second = ((const Target *)b)->number;
  return (first > second) - (first < second);
}

static void list_targets(RgScrub *self, RgEntryKind kind, GArray *targets, GStringChunk *owners) {
  g_autoptr(GPtrArray) names = rg_catalog_list_names(self->catalog, kind);
  for (guint i = 0; i < names->len; i++) {
    g_autoptr(RgTable) table = rg_catalog_find(self->catalog, kind, rg_slice_of_text(names->pdata[i]));
    const char *owner = g_string_chunk_insert(owners, names->pdata[i]);
    for (guint j = 0; table && j < table->regions->len; j++) {
      Target target = {rg_table_region(table, j)->number, kind, owner};
      g_array_append_val(targets, target);
    }
  }
}

/* Returns FALSE if it was interrupted. */
static gboolean finish_pass(RgScrub *self) {
  g_autoptr(GStringChunk) owners = g_string_chunk_new(1024);
  g_autoptr(GArray) targets = g_array_new(FALSE, TRUE, sizeof(Target));
  g_array_set_size(targets, 1); /* the catalog */
  list_targets(self, RG_ENTRY_TABLE, targets, owners);
  list_targets(self, RG_ENTRY_SNAPSHOT, targets, owners);
  g_array_sort(targets, order_targets);

  self->step_bytes = self->n_steps = 0;
  self->interrupted = FALSE;
  if (self->position.region == CATALOG)
    scrub_wal(self);
  for (guint i = 0; i < targets->len && !self->interrupted; i++) {
    const Target *target = &g_array_index(targets, Target, i);
    if (target->number >= self->position.region)
      scrub_target(self, target);
  }
  if (self->interrupted)
    return FALSE;
  self->position = (Position){0};
  save_position(self);
  return TRUE;
}

static void *run(void *data) {
  RgScrub *self = data;
  pthread_setname_np(pthread_self(), "rg-scrub");
  for (gint64 rest_s = FIRST_PASS_AFTER_S; rest_for(self, rest_s);) {
    gboolean resumed = self->position.region != CATALOG || self->position.file != 0;
    finish_pass(self);
    rest_s = resumed ? 0 : (gint64)MIN((self->n_steps + 1) * REST_PER_STEP_S, MAX_REST_S);
  }
  return NULL;
}

/* ---- The interface ---- */

RgScrub *rg_scrub_new(RgDataDir *data_dir, RgCatalog *catalog, gboolean manual, GError **error) {
  RgScrub *self = g_new0(RgScrub, 1);
  self->data_dir = data_dir;
  self->catalog = catalog;
  self->position_path = g_build_filename(data_dir->path, "SCRUB", NULL);
  self->max_step_bytes = STEP_BYTES;
  self->findings = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_error_free);
  load_position(self);
  self->has_thread = !manual;
  int failure = manual ? 0 : pthread_create(&self->thread, NULL, run, self);
  if (failure == 0)
    return self;
  self->has_thread = FALSE;
  rg_scrub_free(self);
  g_set_error(error, RG_ERROR, RG_ERROR_IO, "Cannot start a thread: %s", g_strerror(failure));
  return NULL;
}

void rg_scrub_free(RgScrub *self) {
  {
    RG_HOLD(&self->lock);
    self->stopping = TRUE;
    rg_cond_broadcast(&self->stop);
  }
  if (self->has_thread)
    pthread_join(self->thread, NULL);
  g_hash_table_unref(self->findings);
  g_free(self->position_path);
  g_free(self);
}

static gboolean check(RgScrub *self, guint64 number, GError **error) {
  RG_HOLD(&self->lock);
  const GError *damage = g_hash_table_lookup(self->findings, GSIZE_TO_POINTER(number));
  if (damage != NULL)
    g_propagate_error(error, g_error_copy(damage));
  return damage == NULL;
}

gboolean rg_scrub_check_catalog(RgScrub *self, GError **error) {
  return check(self, CATALOG, error);
}

gboolean rg_scrub_check_region(RgScrub *self, const RgRegion *region, GError **error) {
  return check(self, region->number, error);
}

gboolean rg_scrub_run(RgScrub *self, guint64 max_bytes) {
  self->max_step_bytes = max_bytes;
  return finish_pass(self);
}
