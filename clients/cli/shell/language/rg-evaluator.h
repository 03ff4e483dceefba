/* rg-evaluator.h: runs syntax trees. Ruby's values and methods are built in; the host supplies the rest.
 * Threads: only the one that created it. */
#pragma once

#include "clients/cli/shell/language/rg-parser.h"
#include "clients/cli/shell/language/rg-value.h"

G_BEGIN_DECLS

typedef struct RgEvaluator RgEvaluator;
typedef struct RgHost RgHost;

/* A call under way. It borrows all that it points to. */
typedef struct {
  RgHost *host;
  const char *name;
  RgValue *receiver; /* NULL for a function */
  RgValue *const *args;
  guint n_args;
  const RgSyntaxNode *block; /* nullable */
  RgEvaluator *evaluator;
} RgInvocation;

/* Embed it first in a struct of your own. Values are returned as new references. */
struct RgHost {
  /* Runs a function, or a method of an object. Returns NULL without an error if there is none of that name. */
  RgValue *(*invoke)(const RgInvocation *call, GError **error);
  /* Returns NULL if there is none of that name. */
  RgValue *(*get_constant)(RgHost *self, const char *name);
  /* Adds static strings to suggest in place of an unknown name. */
  void (*list_names)(RgHost *self, GPtrArray *names);
  /* Is asked at each turn of a loop. Failing stops the statement. */
  gboolean (*may_go_on)(RgHost *self, GError **error);
};

RgEvaluator *rg_evaluator_new(RgHost *host);
void rg_evaluator_free(RgEvaluator *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RgEvaluator, rg_evaluator_free)

/* Sets a variable or constant of the top level; adds a reference to @value. */
void rg_evaluator_define(RgEvaluator *self, const char *name, RgValue *value);

/* Returns: (transfer none) (nullable): a variable or constant of the top level. */
RgValue *rg_evaluator_lookup(const RgEvaluator *self, const char *name);

/* Parses and runs @tokens. Variables stay for later runs.
 * Returns: (transfer full): the value of the last statement. */
RgValue *rg_evaluator_run(RgEvaluator *self, const RgToken *tokens, RgScriptPosition *fault_place, GError **error);

/* Runs the block of @call. Returns: (transfer full) */
RgValue *rg_invocation_yield(const RgInvocation *call, RgValue *const *args, guint n_args, GError **error);

#define RG_ANY_NUMBER G_MAXUINT

gboolean rg_invocation_check_count(const RgInvocation *call, guint least, guint most, GError **error);

/* Fails unless the argument has this type; where a float is wanted, an integer will do. */
gboolean rg_invocation_check_type(const RgInvocation *call, guint index, RgValueType type, GError **error);

G_END_DECLS
