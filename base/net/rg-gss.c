#include "base/net/rg-gss.h"

#include "base/net/rg-kerberos-private.h"

enum {
  OFFER_BYTES = 4,              /* the protections, and 24 bits for the longest token */
  LONGEST_OFFERED = 0xFFFFFF,   /* Java ignores it, and sends longer ones */
  MIN_PACKET_BYTES = 1024,      /* for a peer that asks for less */
  MAX_PACKET_BYTES = 64 * 1024, /* of those that we send */
  MAX_OVERHEAD_BYTES = 128,     /* of wrapping, with any of Kerberos's ciphers */
};

#define deny(error, ...) rg_fail(error, RG_ERROR_ACCESS_DENIED, __VA_ARGS__)

typedef enum { AWAITS_CONTEXT, AWAITS_NOTHING, AWAITS_OFFER, AWAITS_CHOICE, COMPLETE } State;

struct RgGss {
  RgKerberos *kerberos;
  gss_name_t server; /* NULL at the server */
  gss_ctx_id_t context;
  State state;
  guint qops;        /* once complete, just the chosen one */
  gsize piece_bytes; /* of plain text in each packet that we send */
  RgGssClient client;
};

typedef gss_buffer_desc Buffer;

static void buffer_clear(Buffer *self) {
  gss_release_buffer(&(OM_uint32){0}, self);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Buffer, buffer_clear)

static RgSlice slice_of(Buffer buffer) {
  return rg_slice(buffer.value, buffer.length);
}

static guint32 load_u32(const void *bytes) {
  guint32 big_endian;
  memcpy(&big_endian, bytes, sizeof big_endian);
  return GUINT32_FROM_BE(big_endian);
}

/* ---- Protections ---- */

static const char *const qop_names[] = {"authentication", "integrity", "privacy"};

guint rg_qop_parse(const char *list) {
  g_auto(GStrv) words = g_strsplit(list, ",", -1);
  guint qops = 0;
  for (char **word = words; *word != NULL; word++) {
    guint i = 0;
    while (i < G_N_ELEMENTS(qop_names) && g_ascii_strcasecmp(g_strstrip(*word), qop_names[i]) != 0)
      i++;
    if (i == G_N_ELEMENTS(qop_names))
      return 0;
    qops |= 1U << i;
  }
  return qops;
}

/* Returns: (transfer full) */
static char *show_qops(guint qops) {
  GString *list = g_string_new(NULL);
  for (guint i = 0; i < G_N_ELEMENTS(qop_names); i++) {
    if (qops & 1U << i)
      g_string_append_printf(list, "%s%s", list->len > 0 ? " or " : "", qop_names[i]);
  }
  return g_string_free(list->len > 0 ? list : g_string_append(list, "none"), FALSE);
}

static gboolean fail_to_agree(guint offered, guint wanted, GError **error) {
  g_autofree char *shown_offered = show_qops(offered), *shown_wanted = show_qops(wanted);
  return deny(error, "The server offers the protection %s, but the client asks for %s", shown_offered, shown_wanted);
}

/* ---- Making and freeing ---- */

RgGss *rg_gss_new_for_server(RgKerberos *kerberos, guint qops) {
  return g_memdup2(&(RgGss){.kerberos = kerberos, .qops = qops}, sizeof(RgGss));
}

RgGss *rg_gss_new_for_client(RgKerberos *kerberos, guint qops, const char *server_principal, GError **error) {
  gss_name_t server = rg_kerberos_parse_name(server_principal, error);
  return server ? g_memdup2(&(RgGss){.kerberos = kerberos, .server = server, .qops = qops}, sizeof(RgGss)) : NULL;
}

void rg_gss_free(RgGss *self) {
  OM_uint32 ignored;
  gss_delete_sec_context(&ignored, &self->context, GSS_C_NO_BUFFER);
  gss_release_name(&ignored, &self->server);
  g_free(self->client.principal);
  g_free(self->client.local_name);
  g_free(self->client.authorization_id);
  g_free(self);
}

/* ---- The ticket ---- */

/* Returns: (transfer full): NULL if @bytes are empty or hold a NUL, so that "ada\0x" cannot pass for "ada". */
static char *copy_name(RgSlice bytes) {
  return bytes.len > 0 && memchr(bytes.data, 0, bytes.len) == NULL ? g_strndup((char *)bytes.data, bytes.len) : NULL;
}

static gboolean read_client(RgGss *self, gss_name_t name, GError **error) {
  OM_uint32 ignored;
  g_auto(Buffer) principal = GSS_C_EMPTY_BUFFER, local_name = GSS_C_EMPTY_BUFFER;
  gss_display_name(&ignored, name, &principal, NULL);
  gss_localname(&ignored, name, GSS_C_NO_OID, &local_name);
  self->client.principal = copy_name(slice_of(principal));
  self->client.local_name = copy_name(slice_of(local_name));
  return self->client.principal != NULL || deny(error, "The ticket names no client");
}

gboolean rg_gss_negotiate(RgGss *self, RgSlice token, GString *reply, GError **error) {
  RgGssStatus status;
  gss_name_t name = GSS_C_NO_NAME;
  g_auto(Buffer) output = GSS_C_EMPTY_BUFFER;
  status.major = gss_accept_sec_context(&status.minor, &self->context, rg_kerberos_keys(self->kerberos),
                                        &(Buffer){token.len, (void *)token.data}, GSS_C_NO_CHANNEL_BINDINGS, &name,
                                        NULL, &output, NULL, NULL, NULL);
  rg_string_assign(reply, slice_of(output));
  gboolean is_accepted = GSS_ERROR(status.major)          ? rg_gss_status_fail(status, error)
                         : status.major == GSS_S_COMPLETE ? read_client(self, name, error)
                                                          : deny(error, "The first token holds no Kerberos ticket");
  gss_release_name(&status.minor, &name);
  return is_accepted;
}

const RgGssClient *rg_gss_client(const RgGss *self) {
  return &self->client;
}

static gboolean initiate(RgGss *self, RgSlice token, GString *reply, GError **error) {
  g_auto(Buffer) output = GSS_C_EMPTY_BUFFER;
  gboolean is_complete = FALSE;
  if (!rg_kerberos_initiate(self->kerberos, self->server, &self->context, &(Buffer){token.len, (void *)token.data},
                            &output, &is_complete, error))
    return FALSE;
  rg_string_assign(reply, slice_of(output));
  self->state = is_complete ? AWAITS_OFFER : AWAITS_CONTEXT;
  return TRUE;
}

/* ---- Agreeing on the protection ---- */

static gboolean wrap_token(RgGss *self, gboolean encrypts, RgSlice plain, Buffer *token, GError **error) {
  RgGssStatus status;
  status.major = gss_wrap(&status.minor, self->context, encrypts, GSS_C_QOP_DEFAULT,
                          &(Buffer){plain.len, (void *)plain.data}, NULL, token);
  return !GSS_ERROR(status.major) || rg_gss_status_fail(status, error);
}

/* Sets @plain to a part of @token. A token that is repeated or out of order fails too. */
static gboolean unwrap_token(RgGss *self, gboolean must_be_encrypted, Buffer token, RgSlice *plain, GError **error) {
  gss_iov_buffer_desc parts[] = {{GSS_IOV_BUFFER_TYPE_STREAM, token}, {GSS_IOV_BUFFER_TYPE_DATA, GSS_C_EMPTY_BUFFER}};
  int is_encrypted = FALSE;
  RgGssStatus status;
  status.major = gss_unwrap_iov(&status.minor, self->context, &is_encrypted, NULL, parts, G_N_ELEMENTS(parts));
  *plain = slice_of(parts[1].buffer);
  if (status.major != GSS_S_COMPLETE)
    return rg_gss_status_fail(status, error);
  return is_encrypted || !must_be_encrypted || deny(error, "A packet is not encrypted, though privacy was agreed");
}

/* The server's offer and the client's choice have the same form. */
static gboolean write_terms(RgGss *self, GString *reply, GError **error) {
  guint32 terms = GUINT32_TO_BE(self->qops << 24 | (self->qops == RG_QOP_AUTHENTICATION ? 0 : LONGEST_OFFERED));
  g_auto(Buffer) token = GSS_C_EMPTY_BUFFER;
  gboolean is_wrapped = wrap_token(self, FALSE, rg_slice(&terms, sizeof terms), &token, error);
  rg_string_assign(reply, slice_of(token));
  return is_wrapped;
}

static gboolean read_terms(RgGss *self, RgSlice token, guint *qops, GError **error) {
  g_autofree void *copy = g_memdup2(token.data, token.len);
  RgSlice terms;
  if (!unwrap_token(self, FALSE, (Buffer){token.len, copy}, &terms, error))
    return FALSE;
  RgSlice name = terms.len >= OFFER_BYTES ? rg_slice(terms.data + OFFER_BYTES, terms.len - OFFER_BYTES) : terms;
  if (terms.len < OFFER_BYTES || memchr(name.data, 0, name.len) != NULL)
    return deny(error, "The SASL token that names the protection is malformed");
  *qops = terms.data[0];
  gsize longest = load_u32(terms.data) & LONGEST_OFFERED;
  self->piece_bytes = CLAMP(longest ? longest : MAX_PACKET_BYTES, MIN_PACKET_BYTES, MAX_PACKET_BYTES);
  self->piece_bytes -= MAX_OVERHEAD_BYTES;
  self->client.authorization_id = copy_name(name);
  return TRUE;
}

static gboolean offer(RgGss *self, GString *reply, GError **error) {
  self->state = AWAITS_CHOICE;
  return write_terms(self, reply, error);
}

static gboolean choose(RgGss *self, RgSlice token, GString *reply, GError **error) {
  guint offered = 0;
  if (!read_terms(self, token, &offered, error))
    return FALSE;
  if ((offered & self->qops) == 0)
    return fail_to_agree(offered, self->qops, error);
  self->qops = 1U << g_bit_nth_msf(offered & self->qops, -1);
  self->state = COMPLETE;
  return write_terms(self, reply, error);
}

static gboolean accept_choice(RgGss *self, RgSlice token, GError **error) {
  guint chosen = 0;
  if (!read_terms(self, token, &chosen, error))
    return FALSE;
  if ((chosen & self->qops) == 0 || (chosen & (chosen - 1)) != 0)
    return fail_to_agree(self->qops, chosen, error);
  self->qops = chosen;
  self->state = COMPLETE;
  return TRUE;
}

gboolean rg_gss_step(RgGss *self, RgSlice token, GString *reply, GError **error) {
  g_string_truncate(reply, 0);
  switch (self->state) {
    case AWAITS_CONTEXT:
      if (self->server != NULL)
        return initiate(self, token, reply, error);
      self->state = AWAITS_NOTHING;
      /* A client that wants no proof gets the offer at once. */
      return rg_gss_negotiate(self, token, reply, error) && (reply->len > 0 || offer(self, reply, error));
    case AWAITS_NOTHING:
      return offer(self, reply, error);
    case AWAITS_OFFER:
      return choose(self, token, reply, error);
    case AWAITS_CHOICE:
      return accept_choice(self, token, error);
    default:
      return deny(error, "The login is already complete");
  }
}

gboolean rg_gss_is_complete(const RgGss *self) {
  return self->state == COMPLETE;
}

/* ---- The security layer ---- */

guint rg_gss_qop(const RgGss *self) {
  return self->state == COMPLETE ? self->qops : 0;
}

gsize rg_gss_wrapped_size(const RgGss *self, gsize size) {
  return size + (size / self->piece_bytes + 1) * (RG_GSS_LENGTH_BYTES + MAX_OVERHEAD_BYTES);
}

gboolean rg_gss_wrap(RgGss *self, RgSlice plain, guint8 *out, gsize *size, GError **error) {
  *size = 0;
  for (gsize done = 0; done < plain.len; done += self->piece_bytes) {
    RgSlice piece = rg_slice(plain.data + done, MIN(self->piece_bytes, plain.len - done));
    g_auto(Buffer) token = GSS_C_EMPTY_BUFFER;
    if (!wrap_token(self, self->qops == RG_QOP_PRIVACY, piece, &token, error))
      return FALSE;
    g_assert(token.length <= piece.len + MAX_OVERHEAD_BYTES);
    memcpy(out + *size, &(guint32){GUINT32_TO_BE(token.length)}, RG_GSS_LENGTH_BYTES);
    memcpy(out + *size + RG_GSS_LENGTH_BYTES, token.value, token.length);
    *size += RG_GSS_LENGTH_BYTES + token.length;
  }
  return TRUE;
}

gboolean rg_gss_unwrap(RgGss *self, guint8 *data, gsize *size, gsize *n_plain, gsize max_packet_bytes, GError **error) {
  gsize at = 0;
  for (*n_plain = 0; *size - at >= RG_GSS_LENGTH_BYTES;) {
    Buffer token = {load_u32(data + at), data + at + RG_GSS_LENGTH_BYTES};
    if (token.length > max_packet_bytes)
      return deny(error, "A SASL packet has %zu bytes, and the limit is %zu MiB", token.length, max_packet_bytes >> 20);
    if (token.length > *size - at - RG_GSS_LENGTH_BYTES)
      break;
    RgSlice plain;
    if (!unwrap_token(self, self->qops == RG_QOP_PRIVACY, token, &plain, error))
      return FALSE;
    if (plain.len > 0)
      memmove(data + *n_plain, plain.data, plain.len);
    *n_plain += plain.len;
    at += RG_GSS_LENGTH_BYTES + token.length;
  }
  if (at > 0)
    memmove(data + *n_plain, data + at, *size - at);
  *size = *n_plain + *size - at;
  return TRUE;
}
