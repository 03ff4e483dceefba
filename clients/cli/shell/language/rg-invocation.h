/* rg-invocation.h: calls from a script into C. They see only RgValues, and reach Ruby only by rg_interpreter_lay_out(),
 * so no Ruby exception can jump over their cleanups. Threads: that of the values. */
#pragma once

#include "clients/cli/shell/language/rg-value.h"

G_BEGIN_DECLS

typedef struct RgHost RgHost;

/* It borrows all that it points to. */
typedef struct {
  RgHost *host;
  const char *name;
  RgValue *receiver; /* NULL for a function */
  RgValue *const *args;
  guint n_args;
  gboolean has_block;
} RgInvocation;

/* Embed it first in a struct of your own. Values are returned as new references. */
struct RgHost {
  /* Runs a function or a method, or gives a constant. Returns NULL without an error if there is none of that name. */
  RgValue *(*invoke)(const RgInvocation *call, GError **error);
  /* Adds static strings to suggest in place of an unknown name. */
  void (*list_names)(RgHost *self, GPtrArray *names);
  /* Is asked at each turn of a loop. Failing stops the statement. */
  gboolean (*may_go_on)(RgHost *self, GError **error);
};

static inline gboolean rg_host_check(RgHost *host, GError **error) {
  return host->may_go_on(host, error);
}

/* A table ends with a zeroed row. */
typedef struct {
  const char *name;
  /* A letter for each argument: i integer, n number, s string, a array, h hash, v any value. Those after a |
   * are optional, and a * allows any more. A final & allows a block. */
  const char *signature;
  RgValue *(*run)(const RgInvocation *call, GError **error);
} RgScriptMethod;

/* What the prelude builds Ruby's library on. */
extern const RgScriptMethod rg_primitives[];

/* Runs the method of that name. Returns NULL without an error if @methods has none. */
RgValue *rg_methods_invoke(const RgScriptMethod *methods, const RgInvocation *call, GError **error);

#define RG_ANY_NUMBER G_MAXUINT

gboolean rg_signature_check(const char *signature, const RgInvocation *call, GError **error);
gboolean rg_invocation_check_count(const RgInvocation *call, guint least, guint most, GError **error);

/* Fails unless the argument has this type; where a float is wanted, an integer will do. */
gboolean rg_invocation_check_type(const RgInvocation *call, guint index, RgValueType type, GError **error);

G_END_DECLS
