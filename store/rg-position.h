/* rg-position.h: a place between two changes in a store's history. A zeroed position is unset. Threads: any. */
#pragma once

#include "base/rg-slice.h"

G_BEGIN_DECLS

typedef struct {
  guint64 offset;  /* in the WAL, of the next record */
  guint64 n_rows;  /* of that record, which are before the position too */
  guint64 history; /* tells apart the stores that have such an offset */
} RgPosition;

#define RG_POSITION_NOW "now" /* where a text asks for a position: the present one */

/* Of one history, the texts sort as the positions do. */
typedef struct {
  char text[sizeof "0000000000001000-0000-0123456789abcdef"];
} RgPositionText;

static inline gboolean rg_position_is_set(RgPosition self) {
  return self.offset != 0;
}

static inline gboolean rg_position_equal(RgPosition a, RgPosition b) {
  return a.offset == b.offset && a.n_rows == b.n_rows && a.history == b.history;
}

/* Both must be of one store. */
static inline gboolean rg_position_is_before(RgPosition a, RgPosition b) {
  return a.offset != b.offset ? a.offset < b.offset : a.n_rows < b.n_rows;
}

/* Converts to or from little-endian, as files hold it. */
static inline RgPosition rg_position_swap(RgPosition self) {
  RgPosition swapped = {GUINT64_TO_LE(self.offset), GUINT64_TO_LE(self.n_rows), GUINT64_TO_LE(self.history)};
  return swapped;
}

RgPositionText rg_position_show(RgPosition self);

/* Fails with RG_ERROR_ILLEGAL_ARGUMENT. */
gboolean rg_position_parse(RgSlice text, RgPosition *self, GError **error);

G_END_DECLS
