/* rg-value.h: the arguments and results of commands: reference-counted copies of Ruby's values.
 * Threads: a value stays with the thread that made it. */
#pragma once

#include "base/rg-slice.h"
#include "clients/cli/shell/language/rg-script-error.h"

G_BEGIN_DECLS

enum { RG_MAX_STRING_BYTES = 64 * 1024 * 1024 };

typedef enum {
  RG_VALUE_NIL,
  RG_VALUE_BOOLEAN,
  RG_VALUE_INTEGER,
  RG_VALUE_FLOAT,
  RG_VALUE_STRING, /* any bytes; also a symbol, and a Java byte array */
  RG_VALUE_ARRAY,
  RG_VALUE_HASH,
  RG_VALUE_OBJECT, /* of the host */
} RgValueType;

typedef struct {
  const char *name;
  GDestroyNotify free_data; /* nullable */
} RgClass;

typedef struct RgValue RgValue;
struct RgValue {
  RgValueType type;
  guint refs;
  gboolean is_member; /* a filter that another holds */
  union {
    gboolean boolean;
    gint64 integer;
    double real;
    GString *string;
    GPtrArray *items; /* a hash has its keys and values by turns, in the order of their insertion */
    struct {
      const RgClass *of;
      char *label;
      void *data;
    } object;
  };
};

/* All of these return a new reference. */
RgValue *rg_value_new_nil(void);
RgValue *rg_value_new_boolean(gboolean boolean);
RgValue *rg_value_new_integer(gint64 integer);
RgValue *rg_value_new_float(double real);
RgValue *rg_value_new_string(RgSlice bytes);
RgValue *rg_value_new_text(const char *text);
RgValue *rg_value_new_array(void);
RgValue *rg_value_new_hash(void);
RgValue *rg_value_new_object(const RgClass *of, const char *label, void *data); /* takes @data */
RgValue *rg_value_take_string(GString *string, GError **error);                 /* takes @string, also if too long */
RgValue *rg_value_ref(RgValue *self);

void rg_value_unref(RgValue *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RgValue, rg_value_unref)

static inline gboolean rg_value_is_true(const RgValue *self) {
  return self->type != RG_VALUE_NIL && (self->type != RG_VALUE_BOOLEAN || self->boolean);
}

static inline gboolean rg_value_is_a(const RgValue *self, const RgClass *of) {
  return self->type == RG_VALUE_OBJECT && self->object.of == of;
}

static inline gboolean rg_value_is_number(const RgValue *self) {
  return self->type == RG_VALUE_INTEGER || self->type == RG_VALUE_FLOAT;
}

/* Of a number. */
static inline double rg_value_real(const RgValue *self) {
  return self->type == RG_VALUE_FLOAT ? self->real : (double)self->integer;
}

/* Of a string. */
static inline RgSlice rg_value_bytes(const RgValue *self) {
  return rg_slice_of_string(self->string);
}

/* Returns: (transfer none): an item of an array or a hash. */
static inline RgValue *rg_value_at(const RgValue *self, guint index) {
  return (RgValue *)self->items->pdata[index];
}

/* Returns: (transfer none): "a string", "an array" and so on. */
const char *rg_value_kind(const RgValue *self);

/* These take @item. Keys must differ. */
void rg_value_add(RgValue *array, RgValue *item);
void rg_value_add_field(RgValue *hash, const char *key, RgValue *item);

/* Returns: (transfer none) (nullable) */
RgValue *rg_value_field(const RgValue *hash, const char *key);

/* Ruby's to_s and inspect. They stop soon after @out passes RG_MAX_STRING_BYTES. */
void rg_value_append_text(const RgValue *self, GString *out);
void rg_value_append_inspected(const RgValue *self, GString *out);

/* Returns: (transfer full): the value as inspect gives it, cut short for a message. */
char *rg_value_show(const RgValue *self);

G_END_DECLS
