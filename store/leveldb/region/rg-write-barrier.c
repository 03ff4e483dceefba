#include "store/leveldb/region/rg-write-barrier.h"

/* The overhead stands for the time that a small note takes to replay, more than for its memory. */
enum { NOTE_OVERHEAD_BYTES = 256, MOST_ALLOWED_BYTES = 16 * 1024 * 1024 };

static void note_clear(gpointer note) {
  g_free(((RgNote *)note)->row);
}

GArray *rg_notes_new(void) {
  GArray *notes = g_array_new(FALSE, FALSE, sizeof(RgNote));
  g_array_set_clear_func(notes, note_clear);
  return notes;
}

static gboolean overlap(const RgRowSet *a, const RgRowSet *b) {
  guint64 shared = 0;
  for (int i = 0; i < RG_ROW_SET_WORDS; i++)
    shared |= a->words[i] & b->words[i];
  return shared != 0;
}

static void wait_for_change(RgGate *self) {
  self->n_waiting++;
  rg_cond_wait(&self->changed, &self->lock);
  self->n_waiting--;
}

static void announce_change(RgGate *self) {
  if (self->n_waiting > 0)
    rg_cond_broadcast(&self->changed);
}

static gboolean is_held_for_copy(const RgGate *self) {
  return self->paused || self->noted_bytes > self->allowed_bytes;
}

static gboolean are_taken(const RgGate *self, const RgRowSet *rows) {
  const RgRowSet *first = self->first_in_line;
  return overlap(&self->held, rows) || (first && first != rows && overlap(first, rows));
}

gboolean rg_gate_enter(RgGate *self, const RgRowSet *rows, gint64 *stalled_us) {
  RG_HOLD(&self->lock);
  while (!self->retired && (is_held_for_copy(self) || are_taken(self, rows))) {
    if (self->first_in_line == NULL)
      self->first_in_line = rows;
    gint64 since = is_held_for_copy(self) ? g_get_monotonic_time() : 0;
    wait_for_change(self);
    *stalled_us += since ? g_get_monotonic_time() - since : 0;
  }
  if (self->first_in_line == rows) {
    self->first_in_line = NULL;
    announce_change(self);
  }
  for (int i = 0; i < RG_ROW_SET_WORDS && !self->retired; i++)
    self->held.words[i] |= rows->words[i];
  return !self->retired;
}

static void keep_notes(RgGate *self, GArray *notes) {
  for (guint i = 0; i < notes->len; i++) {
    RgNote *note = &g_array_index(notes, RgNote, i);
    self->noted_bytes += NOTE_OVERHEAD_BYTES;
    for (guint j = 0; j < note->row->n_cells; j++)
      self->noted_bytes += rg_cell_size(&note->row->cells[j], note->row->key);
    g_array_append_val(self->notes, *note);
    note->row = NULL;
  }
}

void rg_gate_leave(RgGate *self, const RgRowSet *rows, GArray *notes) {
  g_autoptr(GArray) owned = notes;
  RG_HOLD(&self->lock);
  if (owned != NULL && self->notes != NULL)
    keep_notes(self, owned);
  for (int i = 0; i < RG_ROW_SET_WORDS; i++)
    self->held.words[i] &= ~rows->words[i];
  announce_change(self);
}

GArray *rg_gate_take_notes(RgGate *self, gsize allowed_bytes) {
  RG_HOLD(&self->lock);
  GArray *taken = self->notes ? self->notes : rg_notes_new();
  self->notes = rg_notes_new();
  self->noting = TRUE;
  self->noted_bytes = 0;
  self->allowed_bytes = allowed_bytes;
  announce_change(self);
  return taken;
}

void rg_gate_allow(RgGate *self, gsize more_bytes) {
  RG_HOLD(&self->lock);
  self->allowed_bytes = MIN(self->allowed_bytes + more_bytes, MOST_ALLOWED_BYTES);
  announce_change(self);
}

void rg_gate_pause(RgGate *self) {
  RG_HOLD(&self->lock);
  self->paused = TRUE;
  while (overlap(&self->held, &self->held))
    wait_for_change(self);
}

void rg_gate_resume(RgGate *self) {
  RG_HOLD(&self->lock);
  self->noting = FALSE;
  self->paused = FALSE;
  self->noted_bytes = 0;
  g_clear_pointer(&self->notes, g_array_unref);
  announce_change(self);
}

void rg_gate_retire(RgGate *self) {
  RG_HOLD(&self->lock);
  self->retired = TRUE;
  announce_change(self);
}
