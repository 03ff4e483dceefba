/* rg-message.h: an incremental scanner that finds the end of a Thrift message and the offsets of its top-level fields.
 *
 * An unframed message carries no length, so it must be parsed to be delimited. Each call resumes where the last one
 * stopped, so the total cost does not depend on how the bytes arrive. The scanner allocates nothing, and rejects a
 * length or a count as soon as the message can no longer fit the size limit.
 * Threads: one at a time. */
#pragma once

#include "thrift/rg-wire-reader.h"

G_BEGIN_DECLS

enum { RG_MESSAGE_FIELDS = 8 }; /* every argument and result of our services has an id below this */

typedef enum {
  RG_MESSAGE_PARTIAL,
  RG_MESSAGE_COMPLETE,
  RG_MESSAGE_MALFORMED, /* see @fault. Where the next message starts is unknown. */
  RG_MESSAGE_TOO_LARGE, /* it cannot end within the limit */
} RgMessageState;

typedef struct {
  guint32 offset; /* of its value, from the start of the message */
  guint8 type;    /* T_STOP if the field is absent */
  guint8 flag;    /* a bool's value */
} RgMessageField;

/* A struct or a container that the scan is inside. */
typedef struct {
  guint64 seen_ids; /* of a struct: a bit for each of the ids 0 to 63 */
  guint32 left;     /* of a container: values to come, counting a map's keys */
  gint16 last_id;
  guint8 types[2]; /* of a container, by the parity of @left; T_STOP for a struct */
} RgMessageLevel;

/* Zeroed, or reset, it is at the start of a message. */
typedef struct {
  gsize len; /* scanned so far; once it is whole, its length */
  gboolean compact;
  gboolean has_header;
  gboolean repeats_field; /* some struct in it has one field twice */
  const char *fault;      /* nullable, static: what is wrong, to follow "the message " */
  gsize n_elements;       /* in all its containers */
  RgMessageField fields[RG_MESSAGE_FIELDS];

  guint depth;
  RgMessageLevel levels[RG_WIRE_MAX_DEPTH];
} RgMessage;

static inline void rg_message_reset(RgMessage *self) {
  memset(self, 0, G_STRUCT_OFFSET(RgMessage, levels));
}

/* Continues the scan. @data is the @len bytes received since the start of the message; it may move between calls. */
RgMessageState rg_message_scan(RgMessage *self, const guint8 *data, gsize len, gsize max_bytes);

G_END_DECLS
