/* PCRE2's own match limit starts afresh at each position of the text, and does not count the steps of a simple
 * repeat, so it bounds nothing on a long value. Callouts enforce a time budget instead. */
#include "store/filter/regex/rg-regex.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>
#include <time.h>

#include "base/rg-error.h"
#include "store/filter/regex/rg-regex-private.h"
#include "store/filter/regex/rg-unicode.h"

#define NS_PER_MS G_GINT64_CONSTANT(1000000)
#define FULL_BUDGET_NS (RG_MAX_REGEX_WORK_MS * NS_PER_MS)
/* A longer gap between two checks of the clock means that the process was paused. */
#define MAX_CHARGE_NS (250 * NS_PER_MS)

enum {
  REFILL_NS_PER_MATCH = 20000,
  REFILL_NS_PER_BYTE = 100,
  STEPS_BETWEEN_CHECKS = 256 * 1024,
  MAX_STACK_BYTES = 64 * 1024 * 1024,
};

struct RgRegex {
  pcre2_code *code;
  gboolean has_jit;
  char *shown;
};

struct RgRegexWork {
  pcre2_match_data *match;
  pcre2_match_context *context;
  GString *scratch;
  gint64 budget_ns;
  gint64 last_check_ns;
  gsize steps; /* an upper bound on the steps since the last check of the clock */
};

static gboolean fail_with_reason(int pcre2_error, GError **error) {
  PCRE2_UCHAR reason[128];
  pcre2_get_error_message(pcre2_error, reason, sizeof reason);
  return rg_fail(error, RG_ERROR_ILLEGAL_ARGUMENT, "%s", (const char *)reason);
}

static gboolean compile(RgRegex *self, RgSlice pattern, guint32 flags, RgRegexScope scope, GError **error) {
  if (pattern.len > RG_MAX_REGEX_BYTES)
    return rg_fail(error, RG_ERROR_ILLEGAL_ARGUMENT, "it is longer than the limit of %d bytes", RG_MAX_REGEX_BYTES);
  g_autofree char *rewritten = rg_regex_rewrite(pattern, flags, scope, error);
  if (rewritten == NULL)
    return FALSE;
  int pcre2_error;
  PCRE2_SIZE offset;
  self->code = pcre2_compile((PCRE2_SPTR)rewritten, PCRE2_ZERO_TERMINATED, PCRE2_UTF | PCRE2_UCP | PCRE2_DOTALL,
                             &pcre2_error, &offset, NULL);
  if (self->code == NULL)
    return fail_with_reason(pcre2_error, error);
  self->has_jit = pcre2_jit_compile(self->code, PCRE2_JIT_COMPLETE) == 0;
  return TRUE;
}

RgRegex *rg_regex_new(RgSlice pattern, guint32 flags, RgRegexScope scope, GError **error) {
  g_autoptr(RgRegex) self = g_new0(RgRegex, 1);
  self->shown = rg_slice_show(pattern);
  if (compile(self, pattern, flags, scope, error))
    return g_steal_pointer(&self);
  g_prefix_error(error, "Cannot use the regular expression '%s': ", self->shown);
  return NULL;
}

void rg_regex_free(RgRegex *self) {
  if (self == NULL)
    return;
  pcre2_code_free(self->code);
  g_free(self->shown);
  g_free(self);
}

gsize rg_regex_held_bytes(const RgRegex *self) {
  size_t code_bytes = 0;
  size_t jit_bytes = 0;
  pcre2_pattern_info(self->code, PCRE2_INFO_SIZE, &code_bytes);
  pcre2_pattern_info(self->code, PCRE2_INFO_JITSIZE, &jit_bytes);
  return sizeof *self + strlen(self->shown) + code_bytes + jit_bytes;
}

/* This clock is cheap, and ticks every few milliseconds. Most matches are charged nothing and a few a whole tick,
 * which is fair on average. */
static gint64 coarse_now_ns(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
  return now.tv_sec * 1000 * NS_PER_MS + now.tv_nsec;
}

/* Takes the time since the last check from the budget. Returns whether any is left. */
static gboolean charge(RgRegexWork *self) {
  gint64 now_ns = coarse_now_ns();
  self->budget_ns -= MIN(now_ns - self->last_check_ns, MAX_CHARGE_NS);
  self->last_check_ns = now_ns;
  self->steps = 0;
  return self->budget_ns > 0;
}

static int on_callout(pcre2_callout_block *block, void *data) {
  RgRegexWork *self = data;
  self->steps += block->subject_length + 64;
  return self->steps < STEPS_BETWEEN_CHECKS || charge(self) ? 0 : PCRE2_ERROR_CALLOUT;
}

RgRegexWork *rg_regex_work_new(void) {
  RgRegexWork *self = g_new0(RgRegexWork, 1);
  self->match = pcre2_match_data_create(1, NULL);
  self->context = pcre2_match_context_create(NULL);
  if (self->match == NULL || self->context == NULL)
    g_error("out of memory");
  pcre2_set_callout(self->context, on_callout, self);
  pcre2_set_match_limit(self->context, G_MAXUINT32);
  pcre2_set_heap_limit(self->context, MAX_STACK_BYTES / 1024);
  self->scratch = g_string_new(NULL);
  self->budget_ns = FULL_BUDGET_NS;
  return self;
}

void rg_regex_work_free(RgRegexWork *self) {
  if (self == NULL)
    return;
  pcre2_match_data_free(self->match);
  pcre2_match_context_free(self->context);
  g_string_free(self->scratch, TRUE);
  g_free(self);
}

static int run(const RgRegex *self, RgSlice text, RgRegexWork *work) {
  PCRE2_SPTR subject = text.data ? text.data : (PCRE2_SPTR) "";
  if (!self->has_jit)
    return pcre2_match(self->code, subject, text.len, 0, PCRE2_NO_UTF_CHECK, work->match, work->context);
  int result = pcre2_jit_match(self->code, subject, text.len, 0, 0, work->match, work->context);
  if (result != PCRE2_ERROR_JIT_STACKLIMIT)
    return result;
  /* The large stack is not kept: a scanner may sit idle for minutes. */
  pcre2_jit_stack *stack = pcre2_jit_stack_create(MAX_STACK_BYTES, MAX_STACK_BYTES, NULL);
  pcre2_jit_stack_assign(work->context, NULL, stack);
  result = pcre2_jit_match(self->code, subject, text.len, 0, 0, work->match, work->context);
  pcre2_jit_stack_assign(work->context, NULL, NULL);
  pcre2_jit_stack_free(stack);
  return result;
}

gboolean rg_regex_match(const RgRegex *self, RgSlice text, RgRegexWork *work, gboolean *matched, GError **error) {
  gint64 refill_ns = REFILL_NS_PER_MATCH + (gint64)text.len * REFILL_NS_PER_BYTE;
  work->budget_ns = MIN(work->budget_ns + refill_ns, FULL_BUDGET_NS);
  text = rg_utf8_repair(text, work->scratch);
  work->last_check_ns = coarse_now_ns();
  int result = run(self, text, work);
  rg_scratch_trim(&work->scratch);

  *matched = result >= 0;
  if (!charge(work) || result == PCRE2_ERROR_CALLOUT || result == PCRE2_ERROR_MATCHLIMIT)
    return rg_fail(error, RG_ERROR_DO_NOT_RETRY, "The regular expression '%s' passed its work limit of %d ms",
                   self->shown, RG_MAX_REGEX_WORK_MS);
  if (result < PCRE2_ERROR_NOMATCH)
    return rg_fail(error, RG_ERROR_DO_NOT_RETRY,
                   "The regular expression '%s' passed its work limit of %d MiB of memory for backtracking",
                   self->shown, MAX_STACK_BYTES >> 20);
  return TRUE;
}
