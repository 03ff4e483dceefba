/* mruby raises by longjmp. So a function that Ruby calls owns nothing while it calls mruby: what it must keep, it first
 * gives to a Native object, which the garbage collector frees. */
#include "clients/cli/shell/language/rg-interpreter.h"

#include <malloc.h>
#include <mruby.h>
#include <mruby/array.h>
#include <mruby/compile.h>
#include <mruby/data.h>
#include <mruby/error.h>
#include <mruby/hash.h>
#include <mruby/irep.h>
#include <mruby/proc.h>
#include <mruby/string.h>
#include <mruby/variable.h>

#include "clients/cli/shell/language/rg-utf8-text.h"

enum { MAX_HEAP_BYTES = 1024 * 1024 * 1024, MIN_GARBAGE_BYTES = 16 * 1024 * 1024 };

extern const uint8_t rg_prelude[];

struct RgInterpreter {
  RgHost *host;
  mrb_state *mrb;
  mrbc_context *context;
  struct RClass *native_class;
  mrb_value shell;     /* the prelude's module */
  guint n_kept_values; /* on the stack: self and the variables */
  guint n_files;       /* a statement whose code may outlive it keeps its file name to itself */
  gsize heap_bytes, live_bytes;
  gboolean is_limited; /* mruby survives a refused allocation only while it runs Ruby */
};

static void *allocate(G_GNUC_UNUSED mrb_state *mrb, void *old, size_t size, void *data) {
  RgInterpreter *self = data;
  gsize old_size = malloc_usable_size(old), others = self->heap_bytes - old_size;
  if (size == 0) {
    free(old);
    self->heap_bytes = others;
    return NULL;
  }
  gboolean is_refused =
      self->is_limited && size > old_size && (size > MAX_HEAP_BYTES || others + size > MAX_HEAP_BYTES);
  void *block = is_refused ? NULL : realloc(old, size);
  if (block != NULL)
    self->heap_bytes = others + malloc_usable_size(block);
  return block;
}

/* ---- Values ---- */

static void free_native(G_GNUC_UNUSED mrb_state *mrb, void *value) {
  if (value != NULL)
    rg_value_unref(value);
}

static const mrb_data_type native_type = {"Native", free_native};

static struct RData *native_new(const RgInterpreter *self) {
  return mrb_data_object_alloc(self->mrb, self->native_class, NULL, &native_type);
}

static RgSlice bytes_of(mrb_value string) {
  return rg_slice(RSTRING_PTR(string), (gsize)RSTRING_LEN(string));
}

static RgValue *from_ruby(mrb_state *mrb, mrb_value value);

static int add_entry(mrb_state *mrb, mrb_value key, mrb_value item, void *hash) {
  rg_value_add(hash, from_ruby(mrb, key));
  rg_value_add(hash, from_ruby(mrb, item));
  return 0;
}

/* Takes what the prelude's Shell.plain gives, whose depth is bounded. It never raises. */
static RgValue *from_ruby(mrb_state *mrb, mrb_value value) {
  if (mrb_string_p(value))
    return rg_value_new_string(bytes_of(value));
  if (mrb_integer_p(value))
    return rg_value_new_integer(mrb_integer(value));
  if (mrb_float_p(value))
    return rg_value_new_float(mrb_float(value));
  if (mrb_true_p(value) || mrb_false_p(value))
    return rg_value_new_boolean(mrb_true_p(value));
  if (mrb_hash_p(value)) {
    RgValue *hash = rg_value_new_hash();
    mrb_hash_foreach(mrb, mrb_hash_ptr(value), add_entry, hash);
    return hash;
  }
  if (mrb_array_p(value)) {
    RgValue *array = rg_value_new_array();
    for (mrb_int i = 0; i < RARRAY_LEN(value); i++)
      rg_value_add(array, from_ruby(mrb, RARRAY_PTR(value)[i]));
    return array;
  }
  RgValue *object = mrb_data_check_get_ptr(mrb, value, &native_type);
  return object ? rg_value_ref(object) : rg_value_new_nil();
}

static mrb_value to_ruby(const RgInterpreter *self, RgValue *value) {
  mrb_state *mrb = self->mrb;
  switch (value->type) {
    case RG_VALUE_NIL:
      return mrb_nil_value();
    case RG_VALUE_BOOLEAN:
      return mrb_bool_value(value->boolean != FALSE);
    case RG_VALUE_INTEGER:
      return mrb_int_value(mrb, value->integer);
    case RG_VALUE_FLOAT:
      return mrb_float_value(mrb, value->real);
    case RG_VALUE_STRING:
      return mrb_str_new(mrb, value->string->str, (mrb_int)value->string->len);
    case RG_VALUE_OBJECT: {
      struct RData *native = native_new(self);
      native->data = rg_value_ref(value);
      return mrb_obj_value(native);
    }
    default:
      break;
  }
  gboolean is_hash = value->type == RG_VALUE_HASH;
  mrb_value collection = is_hash ? mrb_hash_new(mrb) : mrb_ary_new(mrb);
  int arena = mrb_gc_arena_save(mrb);
  for (guint i = 0; i < value->items->len; i++) {
    mrb_value item = to_ruby(self, rg_value_at(value, i));
    if (is_hash)
      mrb_hash_set(mrb, collection, item, to_ruby(self, rg_value_at(value, ++i)));
    else
      mrb_ary_push(mrb, collection, item);
    mrb_gc_arena_restore(mrb, arena);
  }
  return collection;
}

/* ---- What the prelude calls ---- */

/* Returns: (transfer full): [value], [class of the error, message], or [] if there is no such method. */
static RgValue *invoke(const RgInterpreter *self, const char *name, mrb_value receiver, mrb_value given,
                       gboolean has_block) {
  g_autoptr(RgValue) object = mrb_nil_p(receiver) ? NULL : from_ruby(self->mrb, receiver);
  g_autoptr(RgValue) args = from_ruby(self->mrb, given);
  g_autoptr(GError) error = NULL;
  RgInvocation call = {self->host, name, object, (RgValue **)args->items->pdata, args->items->len, has_block};
  RgValue *value = rg_methods_invoke(rg_primitives, &call, &error), *reply = rg_value_new_array();
  if (value == NULL && error == NULL)
    value = self->host->invoke(&call, &error);
  if (value != NULL) {
    rg_value_add(reply, value);
  } else if (error != NULL) {
    rg_value_add(reply, rg_value_new_text(rg_script_error_class_name(error)));
    rg_value_add(reply, rg_value_new_text(error->message));
  }
  return reply;
}

static mrb_value shell_invoke(mrb_state *mrb, G_GNUC_UNUSED mrb_value module) {
  const char *name = NULL;
  mrb_value receiver, args;
  mrb_bool has_block = FALSE;
  mrb_get_args(mrb, "zoAb", &name, &receiver, &args, &has_block);
  struct RData *reply = native_new(mrb->ud);
  reply->data = invoke(mrb->ud, name, receiver, args, has_block);
  mrb_value converted = to_ruby(mrb->ud, reply->data);
  rg_value_unref(g_steal_pointer(&reply->data));
  return converted;
}

/* mruby paces its collector by the number of objects, so large strings would pile up. */
static mrb_value shell_may_go_on(mrb_state *mrb, G_GNUC_UNUSED mrb_value module) {
  RgInterpreter *self = mrb->ud;
  if (self->heap_bytes > 2 * self->live_bytes + MIN_GARBAGE_BYTES) {
    mrb_full_gc(mrb);
    self->live_bytes = self->heap_bytes;
  }
  return mrb_bool_value(rg_host_check(self->host, NULL) != FALSE);
}

static mrb_value shell_variables(mrb_state *mrb, G_GNUC_UNUSED mrb_value module) {
  const mrbc_context *context = ((RgInterpreter *)mrb->ud)->context;
  mrb_value names = mrb_ary_new(mrb);
  for (int i = 0; i < context->slen; i++)
    mrb_ary_push(mrb, names, mrb_sym_str(mrb, context->syms[i]));
  return names;
}

/* Ruby has no syntax to assign $1. */
static mrb_value shell_set_global(mrb_state *mrb, G_GNUC_UNUSED mrb_value module) {
  mrb_sym name = 0;
  mrb_value value;
  mrb_get_args(mrb, "no", &name, &value);
  mrb_gv_set(mrb, name, value);
  return value;
}

static mrb_value integer_compare(mrb_state *mrb, mrb_value integer) {
  if (!mrb_integer_p(integer) || !mrb_integer_p(mrb_get_arg1(mrb)))
    return mrb_nil_value();
  mrb_int other = mrb_integer(mrb_get_arg1(mrb));
  return mrb_fixnum_value((mrb_integer(integer) > other) - (mrb_integer(integer) < other));
}

static mrb_value string_length(mrb_state *mrb, mrb_value string) {
  return mrb_int_value(mrb, (mrb_int)rg_text_length(bytes_of(string)));
}

static mrb_value string_offset_of(mrb_state *mrb, mrb_value string) {
  mrb_int index = 0;
  mrb_get_args(mrb, "i", &index);
  return mrb_int_value(mrb, (mrb_int)rg_text_offset_of(bytes_of(string), (gsize)index));
}

RgInterpreter *rg_interpreter_new(RgHost *host) {
  RgInterpreter *self = g_new0(RgInterpreter, 1);
  mrb_state *mrb = self->mrb = mrb_open_allocf(allocate, self);
  self->host = host;
  mrb->ud = self;
  self->context = mrbc_context_new(mrb);
  self->context->capture_errors = TRUE;
  struct RClass *shell = mrb_define_module(mrb, "Shell");
  self->shell = mrb_obj_value(shell);
  self->native_class = mrb_define_class_under(mrb, shell, "Native", mrb->object_class);
  mrb_gc_register(mrb, self->shell);
  mrb_gc_register(mrb, mrb_obj_value(self->native_class));
  mrb_define_class_method(mrb, shell, "invoke", shell_invoke, MRB_ARGS_REQ(4));
  mrb_define_class_method(mrb, shell, "may_go_on?", shell_may_go_on, MRB_ARGS_NONE());
  mrb_define_class_method(mrb, shell, "variables", shell_variables, MRB_ARGS_NONE());
  mrb_define_class_method(mrb, shell, "set_global", shell_set_global, MRB_ARGS_REQ(2));
  mrb_define_method(mrb, mrb->string_class, "__length", string_length, MRB_ARGS_NONE());
  mrb_define_method(mrb, mrb->string_class, "__offset_of", string_offset_of, MRB_ARGS_REQ(1));
  mrb_define_method(mrb, mrb->integer_class, "__compare", integer_compare, MRB_ARGS_REQ(1));
  mrb_load_irep(mrb, rg_prelude);
  if (mrb->exc != NULL) {
    mrb_print_error(mrb);
    g_error("The shell's prelude failed");
  }
  return self;
}

void rg_interpreter_free(RgInterpreter *self) {
  mrbc_context_free(self->mrb, self->context);
  mrb_close(self->mrb);
  g_free(self);
}

const RgValue *rg_interpreter_lookup(const RgInterpreter *self, const char *name) {
  mrb_state *mrb = self->mrb;
  mrb_sym symbol = mrb_intern_cstr(mrb, name);
  mrb_value value = mrb_iv_get(mrb, mrb_obj_value(mrb->object_class), symbol);
  for (guint i = 1; i < self->n_kept_values; i++) {
    if (self->context->syms[i - 1] == symbol)
      value = mrb->c->stbase[i];
  }
  return mrb_data_check_get_ptr(mrb, value, &native_type);
}

static mrb_value call_layout(mrb_state *mrb, void *request) {
  const RgInterpreter *self = mrb->ud;
  mrb_value args = to_ruby(self, request);
  return mrb_funcall(mrb, self->shell, "lay_out", 2, mrb_ary_entry(args, 0), mrb_ary_entry(args, 1));
}

char *rg_interpreter_lay_out(RgInterpreter *self, const char *layout, RgValue *facts, GError **error) {
  g_autoptr(RgValue) request = rg_value_new_array();
  rg_value_add(request, rg_value_new_text(layout));
  rg_value_add(request, rg_value_ref(facts));
  mrb_bool raised = FALSE;
  mrb_value reply = mrb_protect_error(self->mrb, call_layout, request, &raised);
  mrb_value text = mrb_array_p(reply) ? mrb_ary_entry(reply, 0) : reply;
  if (raised || !mrb_string_p(text))
    return rg_raise(error, RG_SCRIPT_LIMIT, "Ruby ran out of memory or stack, or the script has redefined its methods");
  g_autofree char *copy = g_strndup(RSTRING_PTR(text), (gsize)RSTRING_LEN(text));
  return mrb_array_p(reply) ? rg_raise(error, RG_SCRIPT_ARGUMENT, "%s", copy) : g_steal_pointer(&copy);
}

/* ---- Running ---- */

void rg_statement_result_clear(RgStatementResult *self) {
  g_free(self->class_name);
  g_free(self->text);
}

static void refuse_syntax(RgStatementResult *result, const char *message, gboolean ends_script) {
  result->class_name = g_strdup("SyntaxError");
  result->text = g_strdup(message);
  result->ends_script = ends_script;
}

static struct RProc *compile(RgInterpreter *self, RgStatement *statement, const char *file, RgStatementResult *result) {
  g_autoptr(GError) error = NULL;
  const GString *code = rg_statement_finish(statement, &result->place, &error);
  if (code == NULL) {
    refuse_syntax(result, error->message, error->code == RG_SCRIPT_UNSUPPORTED);
    return NULL;
  }
  mrbc_filename(self->mrb, self->context, file);
  self->context->lineno = 1;
  struct mrb_parser_state *parser = mrb_parse_nstring(self->mrb, code->str, code->len, self->context);
  const struct mrb_parser_message *first = parser->error_buffer;
  struct RProc *proc = parser->nerr == 0 ? mrb_generate_code(self->mrb, parser) : NULL;
  if (proc == NULL) {
    result->place = rg_statement_locate(statement, first->lineno, (guint)first->column, "");
    gboolean is_wrong =
        first->message && !strstr(first->message, "exhausted") && !strstr(first->message, "too complex");
    gboolean is_one_line = !rg_slice_is_set(rg_statement_line(statement, result->place.line + 1)) &&
                           !rg_slice_is_set(rg_statement_line(statement, result->place.line - 1));
    g_autoptr(GString) message = g_string_new(first->message);
    g_string_replace(message, "\"'do'\"", "keyword_do", 1);
    g_string_replace(message, "expecting keyword_do or '{' or '('", "expected `=>` or `,`", 1);
    refuse_syntax(result, is_wrong ? message->str : "this statement is too complex to compile",
                  !is_wrong || !is_one_line);
  }
  mrb_parser_free(parser);
  return proc;
}

/* Blocks of earlier statements share the top level's variables, so its environment grows with them. */
static mrb_value execute(RgInterpreter *self, struct RProc *proc) {
  mrb_state *mrb = self->mrb;
  guint n_values = proc->body.irep->nlocals;
  struct REnv *environment = mrb_vm_ci_env(mrb->c->cibase);
  if (environment && MRB_ENV_LEN(environment) < n_values)
    MRB_ENV_SET_LEN(environment, n_values);
  MRB_PROC_SET_TARGET_CLASS(proc, mrb->object_class);
  mrb_vm_ci_target_class_set(mrb->c->cibase, mrb->object_class);
  mrb_vm_ci_proc_set(mrb->c->cibase, proc);
  self->n_files += proc->body.irep->rlen > 0;
  self->is_limited = TRUE;
  mrb_value value = mrb_vm_run(mrb, proc, mrb_top_self(mrb), self->n_kept_values);
  self->is_limited = FALSE;
  self->n_kept_values = n_values;
  return value;
}

static mrb_value take_exception(mrb_state *mrb) {
  mrb_value exception = mrb->exc ? mrb_obj_value(g_steal_pointer(&mrb->exc)) : mrb_nil_value();
  mrb_gc_protect(mrb, exception);
  return exception;
}

static void read_fault(const RgValue *fault, const RgStatement *statement, RgStatementResult *result) {
  if (fault->type != RG_VALUE_HASH) {
    *result = (RgStatementResult){g_strdup("Exception"), g_strdup("its message cannot be read"),
                                  rg_statement_locate(statement, 1, 0, ""), .ends_script = TRUE};
    return;
  }
  const RgValue *status = rg_value_field(fault, "status");
  result->class_name = g_strdup(rg_value_field(fault, "class")->string->str);
  result->text = g_strdup(rg_value_field(fault, "message")->string->str);
  result->place = rg_statement_locate(statement, (guint)rg_value_field(fault, "line")->integer, 0,
                                      rg_value_field(fault, "word")->string->str);
  result->is_of_command = rg_value_is_true(rg_value_field(fault, "of_command"));
  result->ends_script = rg_value_is_true(rg_value_field(fault, "ends_script"));
  result->exits = status->type == RG_VALUE_INTEGER;
  result->exit_status = result->exits ? (guint8)status->integer : 0;
}

void rg_interpreter_run(RgInterpreter *self, RgStatement *statement, gboolean wants_value, RgStatementResult *result) {
  mrb_state *mrb = self->mrb;
  int arena = mrb_gc_arena_save(mrb);
  char file[32];
  g_snprintf(file, sizeof file, "(shell %u)", self->n_files);
  struct RProc *proc = compile(self, statement, file, result);
  if (proc != NULL) {
    mrb_value value = execute(self, proc);
    mrb_gc_protect(mrb, value);
    mrb_value exception = take_exception(mrb);
    if (mrb_nil_p(exception)) {
      self->is_limited = TRUE;
      value = mrb_funcall(mrb, self->shell, "finish", 1, wants_value ? value : mrb_nil_value());
      self->is_limited = FALSE;
      exception = take_exception(mrb);
    }
    if (!mrb_nil_p(exception)) {
      value = mrb_funcall(mrb, self->shell, "describe", 2, exception, mrb_str_new_cstr(mrb, file));
      g_autoptr(RgValue) fault = from_ruby(mrb, value);
      read_fault(fault, statement, result);
    } else if (mrb_string_p(value)) {
      result->text = g_strndup(RSTRING_PTR(value), (gsize)RSTRING_LEN(value));
    }
  }
  mrb->exc = NULL;
  mrb_gc_arena_restore(mrb, arena);
}
