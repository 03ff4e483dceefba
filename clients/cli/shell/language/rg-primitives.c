/* The library calls on which the prelude builds Regexp, big integers, digests and text. */
#define PCRE2_CODE_UNIT_WIDTH 8
#include <openssl/bn.h>
#include <pcre2.h>

#include "clients/cli/shell/language/rg-invocation.h"

enum { MAX_INTEGER_DIGITS = 100 * 1000, MAX_MATCH_KIB = 64 * 1024, MAX_DECIMALS = 1000 };

G_DEFINE_AUTOPTR_CLEANUP_FUNC(BIGNUM, BN_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BN_CTX, BN_CTX_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(pcre2_match_data, pcre2_match_data_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(pcre2_match_context, pcre2_match_context_free)

static const RgClass regexp_class = {"a regular expression", (GDestroyNotify)pcre2_code_free};

static const char *text_at(const RgInvocation *call, guint index) {
  return call->args[index]->string->str;
}

static RgValue *take_text(char *text) {
  g_autofree char *owned = text;
  return rg_value_new_text(owned);
}

static RgValue *refuse_regexp(int code, GError **error) {
  PCRE2_UCHAR message[200];
  pcre2_get_error_message(code, message, sizeof message);
  return rg_raise(error, RG_SCRIPT_UNSUPPORTED, "the regular expression failed: %s", (const char *)message);
}

/* (source, flags as letters) gives [code, {name => group}]. */
static RgValue *regexp_compile(const RgInvocation *call, GError **error) {
  const char *flags = text_at(call, 1);
  guint32 options = PCRE2_MULTILINE | (strchr(flags, 'i') ? PCRE2_CASELESS : 0) |
                    (strchr(flags, 'm') ? PCRE2_DOTALL : 0) | (strchr(flags, 'x') ? PCRE2_EXTENDED : 0) |
                    (strchr(flags, 'n') ? 0 : PCRE2_MATCH_INVALID_UTF);
  int failure = 0;
  PCRE2_SIZE offset = 0;
  RgSlice source = rg_value_bytes(call->args[0]);
  pcre2_code *code = pcre2_compile(source.data, source.len, options, &failure, &offset, NULL);
  if (code == NULL)
    return refuse_regexp(failure, error);
  guint32 n_names = 0, entry_size = 0;
  PCRE2_SPTR entry = NULL;
  pcre2_pattern_info(code, PCRE2_INFO_NAMECOUNT, &n_names);
  pcre2_pattern_info(code, PCRE2_INFO_NAMEENTRYSIZE, &entry_size);
  pcre2_pattern_info(code, PCRE2_INFO_NAMETABLE, (void *)&entry);
  RgValue *names = rg_value_new_hash(), *compiled = rg_value_new_array();
  for (; n_names > 0; n_names--, entry += entry_size)
    rg_value_add_field(names, (const char *)entry + 2, rg_value_new_integer(entry[0] << 8 | entry[1]));
  rg_value_add(compiled, rg_value_new_object(&regexp_class, "#<Regexp>", code));
  rg_value_add(compiled, names);
  return compiled;
}

/* (code, text, offset, most) gives, for each match, the byte offsets of its groups; -1 for one that took no part. */
static RgValue *regexp_match(const RgInvocation *call, GError **error) {
  if (!rg_value_is_a(call->args[0], &regexp_class))
    return rg_raise(error, RG_SCRIPT_TYPE, "this is not a regular expression");
  const pcre2_code *code = call->args[0]->object.data;
  RgSlice text = rg_value_bytes(call->args[1]);
  g_autoptr(pcre2_match_data) data = pcre2_match_data_create_from_pattern(code, NULL);
  g_autoptr(pcre2_match_context) context = pcre2_match_context_create(NULL);
  pcre2_set_heap_limit(context, MAX_MATCH_KIB);
  g_autoptr(RgValue) matches = rg_value_new_array();
  const PCRE2_SIZE *ends = pcre2_get_ovector_pointer(data);
  for (gsize offset = (gsize)call->args[2]->integer;
       offset <= text.len && matches->items->len < call->args[3]->integer;) {
    int result = pcre2_match(code, text.data, text.len, offset, 0, data, context);
    if (result == PCRE2_ERROR_NOMATCH)
      break;
    if (result < 0)
      return refuse_regexp(result, error);
    if (!rg_host_check(call->host, error))
      return NULL;
    RgValue *match = rg_value_new_array();
    for (guint i = 0; i < 2 * pcre2_get_ovector_count(data); i++)
      rg_value_add(match, rg_value_new_integer(i < 2 * (guint)result ? (gint64)ends[i] : -1));
    rg_value_add(matches, match);
    offset = ends[1] + (ends[1] == ends[0]);
  }
  return g_steal_pointer(&matches);
}

/* (a, operator, b) in decimals. Division rounds towards zero. */
static RgValue *integer_operate(const RgInvocation *call, GError **error) {
  if (call->args[0]->string->len + call->args[2]->string->len > MAX_INTEGER_DIGITS)
    return rg_raise(error, RG_SCRIPT_LIMIT, "integers can have at most %d digits", MAX_INTEGER_DIGITS);
  g_autoptr(BN_CTX) context = BN_CTX_new();
  g_autoptr(BIGNUM) a = NULL;
  g_autoptr(BIGNUM) b = NULL;
  g_autoptr(BIGNUM) result = BN_new();
  char sign = *text_at(call, 1);
  if (!BN_dec2bn(&a, text_at(call, 0)) || !BN_dec2bn(&b, text_at(call, 2)))
    return rg_raise(error, RG_SCRIPT_TYPE, "`%c' needs integers", sign);
  if (!(sign == '+'   ? BN_add(result, a, b)
        : sign == '-' ? BN_sub(result, a, b)
        : sign == '*' ? BN_mul(result, a, b, context)
                      : !BN_is_zero(b) && BN_div(result, NULL, a, b, context)))
    return rg_raise(error, RG_SCRIPT_ZERO_DIVISION, "divided by 0");
  char *digits = BN_bn2dec(result);
  RgValue *value = rg_value_new_text(digits);
  OPENSSL_free(digits);
  return value;
}

/* (number, decimals, one of printf's letters) */
static RgValue *format_float(const RgInvocation *call, G_GNUC_UNUSED GError **error) {
  int decimals = (int)CLAMP(call->args[1]->integer, 0, MAX_DECIMALS);
  char letter = *text_at(call, 2);
  return take_text(g_strdup_printf(letter == 'f'   ? "%.*f"
                                   : letter == 'e' ? "%.*e"
                                                   : "%.*g",
                                   decimals, rg_value_real(call->args[0])));
}

/* (GChecksumType, bytes) */
static RgValue *digest(const RgInvocation *call, G_GNUC_UNUSED GError **error) {
  RgSlice bytes = rg_value_bytes(call->args[1]);
  GChecksumType type = (GChecksumType)CLAMP(call->args[0]->integer, G_CHECKSUM_MD5, G_CHECKSUM_SHA512);
  return take_text(g_compute_checksum_for_data(type, bytes.data, bytes.len));
}

/* Of one character. */
static RgValue *change_case(const RgInvocation *call, G_GNUC_UNUSED GError **error) {
  if (!g_utf8_validate_len(text_at(call, 0), call->args[0]->string->len, NULL))
    return rg_value_ref(call->args[0]);
  return take_text((g_str_equal(call->name, "__upcase") ? g_utf8_strup : g_utf8_strdown)(text_at(call, 0), -1));
}

static RgValue *inspect(const RgInvocation *call, GError **error) {
  GString *text = g_string_new(NULL);
  rg_value_append_inspected(call->args[0], text);
  return rg_value_take_string(text, error);
}

/* (word, names, whether the host's names count too) */
static RgValue *suggest(const RgInvocation *call, G_GNUC_UNUSED GError **error) {
  g_autoptr(GPtrArray) names = g_ptr_array_new();
  for (guint i = 0; i < call->args[1]->items->len; i++) {
    if (rg_value_at(call->args[1], i)->type == RG_VALUE_STRING)
      g_ptr_array_add(names, rg_value_at(call->args[1], i)->string->str);
  }
  if (rg_value_is_true(call->args[2]))
    call->host->list_names(call->host, names);
  const char *nearest = rg_suggestion_for(text_at(call, 0), names);
  return nearest ? rg_value_new_text(nearest) : rg_value_new_nil();
}

/* (zone or '' for the local one, seconds) gives [abbreviation, offset in seconds]. */
static RgValue *zone_at(const RgInvocation *call, GError **error) {
  g_autoptr(GTimeZone) zone =
      *text_at(call, 0) ? g_time_zone_new_identifier(text_at(call, 0)) : g_time_zone_new_local();
  if (zone == NULL)
    return rg_raise(error, RG_SCRIPT_UNSUPPORTED, "this machine has no time zone %s", text_at(call, 0));
  int interval = g_time_zone_find_interval(zone, G_TIME_TYPE_UNIVERSAL, call->args[1]->integer);
  RgValue *pair = rg_value_new_array();
  rg_value_add(pair, rg_value_new_text(g_time_zone_get_abbreviation(zone, interval)));
  rg_value_add(pair, rg_value_new_integer(g_time_zone_get_offset(zone, interval)));
  return pair;
}

static RgValue *describe_errno(const RgInvocation *call, G_GNUC_UNUSED GError **error) {
  return rg_value_new_text(g_strerror((int)call->args[0]->integer));
}

static RgValue *check(const RgInvocation *call, GError **error) {
  return rg_host_check(call->host, error) ? rg_value_new_nil() : NULL;
}

const RgScriptMethod rg_primitives[] = {
    {"__compile", "ss", regexp_compile},
    {"__match", "vsii", regexp_match},
    {"__operate", "sss", integer_operate},
    {"__format_float", "nis", format_float},
    {"__digest", "is", digest},
    {"__upcase", "s", change_case},
    {"__downcase", "s", change_case},
    {"__inspect", "v", inspect},
    {"__suggest", "sav", suggest},
    {"__zone", "si", zone_at},
    {"__strerror", "i", describe_errno},
    {"__check", "", check},
    {0},
};
