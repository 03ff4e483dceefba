/* rg-methods.h: the methods of Ruby's own values, as tables. Private to the language and its host.
 * Threads: that of the values. */
#pragma once

#include "clients/cli/shell/language/rg-evaluator.h"

G_BEGIN_DECLS

/* A table ends with a zeroed row. */
typedef struct {
  const char *name;
  /* A letter for each argument: i integer, n number, s string, a array, h hash, v any value. Those after a |
   * are optional, and a * allows any more. At the end, & asks for a block and &? allows one. */
  const char *signature;
  RgValue *(*run)(const RgInvocation *call, GError **error);
} RgScriptMethod;

extern const RgScriptMethod rg_number_methods[], rg_integer_methods[], rg_string_methods[], rg_collection_methods[],
    rg_array_methods[], rg_hash_methods[], rg_range_methods[];

/* Checks the call against @signature. */
gboolean rg_signature_check(const char *signature, const RgInvocation *call, GError **error);

/* Runs the method of that name. Returns NULL without an error if @methods has none. */
RgValue *rg_methods_invoke(const RgScriptMethod *methods, const RgInvocation *call, GError **error);
void rg_methods_list(const RgScriptMethod *methods, GPtrArray *names);

/* The same for the tables that apply to the receiver. */
RgValue *rg_builtin_invoke(const RgInvocation *call, GError **error);
void rg_builtin_list(const RgValue *receiver, GPtrArray *names);

/* Orders two numbers or two strings. */
gboolean rg_value_compare(const RgValue *a, const RgValue *b, int *order, GError **error);

/* Ruby's sprintf. A zero byte must follow @format. Returns: (transfer full) */
RgValue *rg_value_format(RgSlice format, RgValue *const *args, guint n_args, GError **error);

/* Gives @visit each item of an array or a range, or each [key, value] of a hash, until it fails. */
typedef gboolean (*RgVisit)(RgValue *item, void *data, GError **error);
gboolean rg_value_visit(RgValue *collection, RgHost *host, RgVisit visit, void *data, GError **error);

/* Returns: (transfer full): the items that rg_value_visit() gives. */
RgValue *rg_value_to_array(RgValue *collection, RgHost *host, GError **error);

/* Turns the arguments of [] into a part of @length items. Returns FALSE if it lies outside. */
gboolean rg_invocation_span(const RgInvocation *call, gsize length, gsize *start, gsize *count, GError **error);

/* Fails if the host says so, or if values take too much memory. */
gboolean rg_host_check(RgHost *host, GError **error);

G_END_DECLS
