/* rg-shell-command.h: the shell's commands, as tables. Running, help and completion all read these.
 * A new command is one function and one row.
 * Threads: that of the session. */
#pragma once

#include "clients/cli/shell/commands/rg-output.h"
#include "clients/cli/shell/language/rg-interpreter.h"
#include "store/filter/regex/rg-regex.h"
#include "store/rg-store.h"

G_BEGIN_DECLS

typedef enum { RG_ANSWER_NONE, RG_ANSWER_NO, RG_ANSWER_YES } RgAnswer;

/* The context that commands run in, reached through their call's host. It borrows all that it points to. */
typedef struct RgSession RgSession;
struct RgSession {
  RgHost host;
  RgInterpreter *interpreter;
  RgStore *store;
  RgOutput output;
  const char *server;      /* its name in listings */
  const char *user;        /* nullable: who has logged in with a password */
  gboolean stops_on_error; /* if so, errors are printed only if the script does not rescue them */
  RgAnswer (*ask)(RgSession *self, const char *question);

  int exit_status;
};

typedef enum {
  RG_COMMAND_OF_TABLE = 1,       /* also a method of a table reference */
  RG_COMMAND_DOES_NOT_EXIST = 2, /* of a missing table it says "does not exist", not "Unknown table" */
} RgCommandFlags;

typedef struct {
  const char *name;
  /* As an RgScriptMethod's, with more letters for arguments that reach @run as strings: t table, N namespace and
   * S snapshot; k a key or a column, which may be given as a number; x any value, as its text.
   * @run is never given a NULL @error. */
  const char *signature;
  RgValue *(*run)(const RgInvocation *call, GError **error);
  RgCommandFlags flags;
  const char *help; /* a summary, then an example on each further line; NULL for an alias of the row above */
} RgCommand;

typedef struct {
  const char *name;
  const RgCommand *commands; /* end with a zeroed row */
} RgCommandGroup;

extern const RgCommand rg_general_commands[], rg_read_commands[], rg_write_commands[], rg_table_commands[],
    rg_namespace_commands[], rg_snapshot_commands[], rg_region_commands[], rg_cluster_commands[],
    rg_slow_log_commands[];

/* Ends with a zeroed row. */
extern const RgCommandGroup rg_command_groups[];

/* Returns: (transfer none) (nullable) */
const RgCommand *rg_command_find(const char *name);
void rg_command_list_names(GPtrArray *names);

/* The signature's letter for the argument at @index, or 'v' if it has none. */
char rg_command_letter(const RgCommand *self, guint index);

/* Runs the command, and prints its time and any failure. The receiver, if any, is the first argument.
 * Returns: (transfer full) */
RgValue *rg_command_run(const RgCommand *self, const RgInvocation *call, GError **error);

/* A reference to a table, as `get_table` gives it. Its data is the table's name. */
extern const RgClass rg_table_class;
RgValue *rg_table_reference_new(const char *table);

/* ---- For commands ---- */

static inline RgSession *rg_session_of(const RgInvocation *call) {
  return (RgSession *)call->host;
}

static inline RgStore *rg_store_of(const RgInvocation *call) {
  return rg_session_of(call)->store;
}

static inline RgOutput *rg_output_of(const RgInvocation *call) {
  return &rg_session_of(call)->output;
}

/* A string argument; unset if it was not given. */
static inline RgSlice rg_argument(const RgInvocation *call, guint index) {
  return index < call->n_args ? rg_value_bytes(call->args[index]) : rg_slice(NULL, 0);
}

static inline const char *rg_argument_text(const RgInvocation *call, guint index) {
  return (const char *)rg_argument(call, index).data;
}

/* Parses `family:qualifier`. A family alone means the empty qualifier. */
static inline RgColumn rg_argument_column(const RgInvocation *call, guint index) {
  RgColumn column = rg_column_parse(rg_argument(call, index));
  if (!rg_slice_is_set(column.qualifier))
    column.qualifier = rg_slice_of_text("");
  return column;
}

/* A regular expression that picks tables, namespaces or snapshots. A zeroed one matches every name. */
typedef struct {
  RgRegex *regex;
  RgRegexWork *work; /* one time budget for all names */
} RgNamePattern;

/* Compiles the argument at @index, if it was given. */
gboolean rg_name_pattern_read(RgNamePattern *self, const RgInvocation *call, guint index, GError **error);
void rg_name_pattern_clear(RgNamePattern *self);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(RgNamePattern, rg_name_pattern_clear)

/* Whether it matches all of @name. FALSE may come with an error. */
gboolean rg_name_pattern_match(RgNamePattern *self, const char *name, GError **error);

/* Refuses, on an HBase cluster, a command whose answer holds only for a single rowgate. */
gboolean rg_check_is_one_server(const RgInvocation *call, GError **error);

/* The result of a command that has no value: nil, or NULL if it failed. */
static inline RgValue *rg_nil_if(gboolean succeeded) {
  return succeeded ? rg_value_new_nil() : NULL;
}

G_END_DECLS
