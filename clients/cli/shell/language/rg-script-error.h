/* rg-script-error.h: the errors that stop a statement, and their positions in the script.
 * Threads: any. */
#pragma once

#include <glib.h>

G_BEGIN_DECLS

#define RG_SCRIPT_ERROR (rg_script_error_quark())

typedef enum {
  RG_SCRIPT_SYNTAX,
  RG_SCRIPT_TYPE,
  RG_SCRIPT_ARGUMENT,
  RG_SCRIPT_LIMIT,
  RG_SCRIPT_ZERO_DIVISION,
  RG_SCRIPT_INTERRUPT,
  RG_SCRIPT_UNSUPPORTED, /* HBase's shell would have run it, so a script must not go on */
} RgScriptErrorCode;

/* Lines and columns count from 1; a column counts bytes. */
typedef struct {
  guint line;
  guint column;
} RgScriptPosition;

GQuark rg_script_error_quark(void);

/* Returns: (transfer none): Ruby's name for an error of any domain. */
const char *rg_script_error_class_name(const GError *error);

/* These set @error in the RG_SCRIPT_ERROR domain, and are NULL and FALSE: `return rg_raise(error, code, "...");` */
#define rg_raise(error, code, ...) (g_set_error((error), RG_SCRIPT_ERROR, (code), __VA_ARGS__), NULL)
#define rg_refuse(error, code, ...) (g_set_error((error), RG_SCRIPT_ERROR, (code), __VA_ARGS__), FALSE)

/* Returns: (transfer none) (nullable): the one of the strings in @names that @word may be a slip for. */
const char *rg_suggestion_for(const char *word, const GPtrArray *names);

G_END_DECLS
