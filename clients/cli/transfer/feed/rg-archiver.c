#include "clients/cli/transfer/feed/rg-archiver.h"

#include "clients/cli/transfer/feed/rg-archive.h"

enum {
  ROUND_US = 500 * 1000,
  IDLE_FILE_MS = 60 * 1000, /* even without changes a file is written so often, to record that there were none */
  MAX_FILE_BYTES = 64 * 1024 * 1024,
  MIN_BYTES_FOR_NEW_BASE = 1024 * 1024 * 1024,
  CHANGES_PER_BASE = 2, /* by size; this bounds the time that a restore takes */
  MAX_BASE_ATTEMPTS = 5,
};

typedef struct {
  RgArchive *archive;
  RgFeedSource *source;
  const RgArchiverOptions *options;
  char *follower;
  RgArchiveHeader base; /* the newest; its number is 0 if the changes cannot go on from the archive's end */
  RgPosition end;       /* of the changes in the archive */
  gint64 end_ms;
  guint64 bytes_since_base;
  gint64 now_ms;      /* by the source's clock */
  gint64 round_at_us; /* when the last began */
} Archiver;

/* Goes on from the last file only if a restore could get that far. */
static void find_end(Archiver *self) {
  const RgArchive *archive = self->archive;
  g_autoptr(GError) problem = NULL;
  RgArchiveHeader base, last;
  if (archive->last == 0)
    return;
  guint64 number = archive->bases->len > 0 ? rg_archive_base_at(archive, archive->bases->len - 1) : archive->first;
  gboolean is_whole = rg_archive_read_header(archive, number, &base, &problem) && base.is_base;
  for (number = is_whole ? base.needs_from : 0; is_whole && number < archive->last; number++)
    is_whole =
        rg_archive_next_present(archive, number) == number || rg_archive_read_header(archive, number, &last, &problem);
  if (!is_whole || !rg_archive_read_header(archive, archive->last, &last, &problem)) {
    g_warning("Taking a new base, as %s", problem ? problem->message : "the archive has none");
    return;
  }
  self->base = base;
  self->end = last.is_base ? last.since : last.until;
  self->end_ms = rg_position_equal(self->end, last.until) ? last.until_ms : 0;
  self->bytes_since_base = last.bytes_since_base;
}

static RgChangePage *read_page(Archiver *self, const RgChangeRequest *request, GError **error) {
  g_autoptr(RgChangePage) page = rg_feed_source_read(self->source, request, error);
  if (page == NULL || !rg_feed_check_whole(page, error) ||
      !rg_archive_check_source(self->archive, page->cluster_id, error))
    return NULL;
  self->now_ms = page->now_ms;
  return g_steal_pointer(&page);
}

/* ---- Changes ---- */

/* Takes the nullable @file. */
static gboolean add_changes(Archiver *self, RgArchiveFile *file, RgPosition until, gint64 until_ms, GError **error) {
  g_autoptr(RgArchiveFile) owned = file ? file : rg_archive_file_create(self->archive->dir, FALSE, error);
  if (owned == NULL)
    return FALSE;
  self->bytes_since_base += rg_archive_file_bytes(owned);
  RgArchiveHeader header = {
      .since = self->end, .until = until, .until_ms = until_ms, .bytes_since_base = self->bytes_since_base};
  if (!rg_archive_add(self->archive, owned, &header, error))
    return FALSE;
  self->end = until;
  self->end_ms = until_ms;
  return TRUE;
}

/* Adds all that the source has committed by now. Naming the follower lets the source drop the log before the position,
 * so only a read from the archive's end does. */
static gboolean catch_up(Archiver *self, gboolean is_last, GError **error) {
  g_autoptr(RgArchiveFile) file = NULL;
  RgChangeRequest request = {.since = self->end, .sync = TRUE};
  guint64 goal = 0;
  gint64 until_ms = self->end_ms;
  self->round_at_us = g_get_monotonic_time();
  do {
    request.follower = rg_position_equal(request.since, self->end) ? self->follower : NULL;
    g_autoptr(RgChangePage) page = read_page(self, &request, error);
    if (page == NULL)
      return FALSE;
    if (page->changes->len > 0 && !((file || (file = rg_archive_file_create(self->archive->dir, FALSE, error))) &&
                                    rg_archive_file_add(file, page, error)))
      return FALSE;
    goal = request.sync ? page->position.offset + page->lag_bytes : goal;
    until_ms = MAX(until_ms, page->time_ms);
    request = (RgChangeRequest){.since = page->position};
    if (file != NULL && rg_archive_file_bytes(file) >= MAX_FILE_BYTES &&
        !add_changes(self, g_steal_pointer(&file), request.since, until_ms, error))
      return FALSE;
  } while (request.since.offset < goal && !rg_feed_source_is_stopped(self->source));
  gboolean is_due = is_last || !rg_position_equal(request.since, self->end) || until_ms >= self->end_ms + IDLE_FILE_MS;
  return !is_due || add_changes(self, g_steal_pointer(&file), request.since, until_ms, error);
}

/* ---- Bases ---- */

static gboolean needs_base(const Archiver *self) {
  guint64 keep_ms = self->options->keep_ms;
  return self->base.number == 0 || (keep_ms > 0 && self->now_ms - self->base.until_ms > (gint64)keep_ms) ||
         self->bytes_since_base > MAX(self->base.body_bytes * CHANGES_PER_BASE, MIN_BYTES_FOR_NEW_BASE);
}

/* Where the changes go on beside the base, its own position must not become the follower's. */
static gboolean take_base(Archiver *self, GError **error) {
  gboolean goes_on = self->base.number != 0;
  RgArchiveHeader header = {.needs_from = self->archive->last + 1};
  RgChangeRequest request = {.follower = goes_on ? NULL : self->follower, .sync = TRUE};
  g_autoptr(RgArchiveFile) file = rg_archive_file_create(self->archive->dir, TRUE, error);
  g_autoptr(RgChangePage) page = NULL;
  for (request.base = ""; file != NULL && request.base != NULL; request.base = page->base) {
    g_autoptr(RgChangePage) before G_GNUC_UNUSED = page;
    if ((page = read_page(self, &request, error)) == NULL || !rg_archive_file_add(file, page, error))
      return FALSE;
    if (rg_feed_source_is_stopped(self->source))
      return rg_fail(error, RG_ERROR_IO, "Interrupted, so the base is not in the archive");
    if (goes_on && self->options->follows && g_get_monotonic_time() > self->round_at_us + ROUND_US &&
        !catch_up(self, FALSE, error))
      return FALSE;
  }
  if (page == NULL)
    return FALSE;
  header.since = goes_on ? self->end : page->position;
  header.until = page->position;
  header.until_ms = page->time_ms;
  if (!rg_archive_add(self->archive, file, &header, error))
    return FALSE;
  self->base = header;
  self->end = header.since;
  self->end_ms = goes_on ? self->end_ms : header.until_ms;
  self->bytes_since_base = 0;
  return TRUE;
}

/* A base that has the oldest time to be kept makes all before it needless, if it can be read. */
static gboolean prune(Archiver *self, GError **error) {
  RgArchive *archive = self->archive;
  for (guint i = archive->bases->len; self->options->keep_ms > 0 && i-- > 1;) {
    RgArchiveHeader base;
    if (rg_archive_read_header(archive, rg_archive_base_at(archive, i), &base, NULL) &&
        base.until_ms <= self->now_ms - (gint64)self->options->keep_ms)
      return rg_archive_file_read(archive->dir, &base, NULL, NULL, error) &&
             rg_archive_prune(archive, base.needs_from, error);
  }
  return TRUE;
}

/* ---- Running ---- */

static gboolean run_round(Archiver *self, gboolean is_last, GError **error) {
  g_autoptr(GError) failure = NULL;
  if (self->base.number != 0 && !catch_up(self, is_last && !needs_base(self), &failure)) {
    if (failure->code != RG_ERROR_POSITION_EXPIRED)
      return rg_fail_with(error, g_steal_pointer(&failure));
    g_warning("Taking a new base. No time between the archive's end and that can be restored. %s", failure->message);
    self->base.number = 0;
  }
  if (needs_base(self) && !(take_base(self, error) && catch_up(self, FALSE, error)))
    return FALSE;
  return prune(self, error);
}

static gboolean run_round_with_retries(Archiver *self, gboolean is_last, GError **error) {
  for (int attempt = 1;; attempt++) {
    g_autoptr(GError) failure = NULL;
    if (run_round(self, is_last, &failure))
      return TRUE;
    if (failure->code != RG_ERROR_POSITION_EXPIRED || attempt == MAX_BASE_ATTEMPTS)
      return rg_fail_with(error, g_steal_pointer(&failure));
    g_warning("Beginning the base again: %s", failure->message);
  }
}

static gboolean follow(Archiver *self, GError **error) {
  g_autoptr(GError) failure = NULL;
  while (run_round_with_retries(self, FALSE, &failure)) {
    gint64 left_us = self->round_at_us + ROUND_US - g_get_monotonic_time();
    if (!rg_feed_source_sleep(self->source, (guint)(MAX(left_us, 0) / 1000)))
      break;
  }
  if (failure != NULL && !(rg_feed_source_is_stopped(self->source) && self->base.number != 0))
    return rg_fail_with(error, g_steal_pointer(&failure));
  rg_feed_source_shorten_timeout(self->source);
  catch_up(self, TRUE, NULL); /* the source may be gone, but then all that it has given is in the archive */
  return TRUE;
}

gboolean rg_archiver_run(const char *dir, RgFeedSource *source, const RgArchiverOptions *options, gint64 *until_ms,
                         GError **error) {
  g_autoptr(RgChangePage) probe = rg_feed_source_read(source, &(RgChangeRequest){.from_now = TRUE}, error);
  g_autoptr(RgArchive) archive =
      probe && rg_feed_check_whole(probe, error) ? rg_archive_open_for_writing(dir, probe->cluster_id, error) : NULL;
  if (archive == NULL)
    return FALSE;
  g_autofree char *follower = g_strdup_printf("archive-%08x", (guint)(archive->id >> 32));
  Archiver archiver = {archive, source, options, follower, .now_ms = probe->now_ms};
  find_end(&archiver);
  gboolean added = options->follows ? follow(&archiver, error) : run_round_with_retries(&archiver, TRUE, error);
  if (!added || !rg_archive_record_range(archive, error))
    return FALSE;
  *until_ms = MAX(archiver.end_ms, archiver.base.until_ms);
  RgChangeRequest release = {.since = archiver.end, .follower = follower};
  g_autoptr(RgChangePage) ignored G_GNUC_UNUSED = rg_store_read_changes(source->store, &release, NULL);
  return TRUE;
}
