#include "server/thrift/rg-session.h"

#include "server/thrift/rg-sasl.h"
#include "store/rg-strict.h"

enum { FRAME_HEAD_BYTES = 4, TLS_HANDSHAKE = 0x16, HBASE_MAX_FRAME_BYTES = 2 << 20 };

typedef struct {
  const RgDispatcher *dispatcher;
  gboolean framed;
  gboolean is_logging_in;
  RgSaslPhase login_phase;
  RgApi last_api;

  /* A message may span several frames, and a frame may hold several messages. As frames arrive, their payloads are
   * concatenated in place in the input buffer. The usual case, one message in one frame, copies nothing. */
  gsize joined_start;
  gsize joined_len;
  gsize unread;     /* where the input that has not been joined starts */
  gsize frame_left; /* of the current frame, from there */
  gboolean frame_too_large;

  RgMessage message;
} Session;

/* ---- Recognising ---- */

/* Whether the bytes from @offset on start as a message does. */
static RgMatch match_header(RgSlice first, gsize offset) {
  if (first.len <= offset)
    return RG_MATCH_NEED_MORE;
  const guint8 *bytes = first.data + offset;
  gsize len = first.len - offset;
  if (bytes[0] == RG_WIRE_BINARY_MARK || bytes[0] == RG_WIRE_COMPACT_MARK)
    return RG_MATCH_YES;

  /* The unversioned header: the length of a name, then the name. */
  if (bytes[0] != 0)
    return RG_MATCH_NO;
  if (len <= sizeof(gint32))
    return RG_MATCH_NEED_MORE;
  RgWireReader in = rg_wire_reader(bytes, len, FALSE);
  gint32 name_len = rg_wire_read_i32(&in);
  return name_len > 0 && name_len <= RG_WIRE_MAX_METHOD_BYTES && g_ascii_isalpha(*in.at) ? RG_MATCH_YES : RG_MATCH_NO;
}

RgMatch rg_thrift_session_recognise(RgSlice first) {
  RgMatch sasl = rg_sasl_recognise(first);
  if (sasl != RG_MATCH_NO)
    return sasl;
  RgMatch unframed = match_header(first, 0);
  if (unframed != RG_MATCH_NO)
    return unframed;
  /* A letter would announce a frame of over a gigabyte, and starts ZooKeeper's commands of only four bytes. */
  gboolean is_foreign = first.data[0] == TLS_HANDSHAKE || g_ascii_islower(first.data[0]);
  return is_foreign ? RG_MATCH_NO : match_header(first, FRAME_HEAD_BYTES);
}

gpointer rg_thrift_session_new(const RgDispatcher *dispatcher, RgSlice first) {
  Session *self = g_new0(Session, 1);
  self->dispatcher = dispatcher;
  self->framed = match_header(first, 0) != RG_MATCH_YES;
  self->is_logging_in = rg_sasl_recognise(first) == RG_MATCH_YES;
  return self;
}

/* ---- Frames ---- */

/* Joins what has arrived of the current frame, or of the next. Returns: whether any input was consumed. */
static gboolean join_frame(Session *self, RgReceived *input) {
  gsize before = self->unread;
  if (self->frame_left == 0 && input->len - self->unread >= FRAME_HEAD_BYTES) {
    RgWireReader in = rg_wire_reader(input->data + self->unread, FRAME_HEAD_BYTES, FALSE);
    self->frame_left = rg_wire_read_fixed(&in, FRAME_HEAD_BYTES);
    self->frame_too_large = self->frame_left > RG_MAX_REQUEST_BYTES;
    self->unread += FRAME_HEAD_BYTES;
  }
  if (self->joined_len == 0)
    self->joined_start = self->unread;
  gsize size = MIN(self->frame_left, input->len - self->unread), end = self->joined_start + self->joined_len;
  if (end != self->unread)
    memmove(input->data + end, input->data + self->unread, size);
  self->joined_len += size;
  self->unread += size;
  self->frame_left -= size;
  return self->unread > before;
}

static RgMessageState scan_joined(Session *self, const RgReceived *input) {
  return rg_message_scan(&self->message, input->data + self->joined_start, self->joined_len, RG_MAX_REQUEST_BYTES);
}

static RgMessageState scan_frames(Session *self, RgReceived *input) {
  RgMessageState state = self->joined_len > 0 ? scan_joined(self, input) : RG_MESSAGE_PARTIAL;
  while (state == RG_MESSAGE_PARTIAL && join_frame(self, input))
    state = scan_joined(self, input);
  /* The refusal waits for the header, so that it can name the call. */
  return self->frame_too_large && self->message.has_header ? RG_MESSAGE_TOO_LARGE : state;
}

static void consume_joined(Session *self, RgReceived *input) {
  self->joined_len -= self->message.len;
  input->used = self->joined_len > 0 ? self->joined_start + self->message.len : self->unread;
  self->unread -= input->used;
  self->joined_start = 0;
}

/* ---- Serving ---- */

static void reply(Session *self, RgCall *call, const guint8 *request, RgMessageState state) {
  gsize start = call->out->len;
  if (self->framed)
    rg_buffer_append(call->out, (guint8[FRAME_HEAD_BYTES]){0}, FRAME_HEAD_BYTES);
  g_autoptr(GError) refusal = NULL;
  if (state == RG_MESSAGE_COMPLETE && self->framed && self->message.len > HBASE_MAX_FRAME_BYTES &&
      !rg_strict_allows("a framed request of over 2 MiB", RG_ERROR_ILLEGAL_ARGUMENT, &refusal)) {
    rg_dispatcher_refuse(call, request, &self->message, refusal->message);
  } else if (state == RG_MESSAGE_COMPLETE) {
    rg_dispatcher_answer(self->dispatcher, call, request, &self->message, &self->last_api);
  } else {
    g_autofree char *reason = rg_dispatcher_explain(&self->message, state);
    rg_dispatcher_refuse(call, request, &self->message, reason);
  }
  if (self->framed)
    rg_wire_put_fixed(call->out->data + start, call->out->len - start - FRAME_HEAD_BYTES, FRAME_HEAD_BYTES);
}

RgStep rg_thrift_session_serve(gpointer session, RgCall *call, RgReceived *input) {
  Session *self = session;
  if (G_UNLIKELY(self->is_logging_in)) {
    RgStep step = rg_sasl_serve(&self->login_phase, call, input);
    self->is_logging_in = self->login_phase != RG_SASL_LOGGED_IN;
    /* A security layer's packets take the place of frames. */
    self->framed = call->login == NULL || rg_login_security_layer(call->login) == NULL;
    return step;
  }
  RgMessageState state = self->framed ? scan_frames(self, input)
                                      : rg_message_scan(&self->message, input->data, input->len, RG_MAX_REQUEST_BYTES);
  if (state == RG_MESSAGE_PARTIAL) {
    /* A frame that ends inside its message is far more often truncated than continued. */
    gboolean between_frames = self->framed && self->frame_left == 0 && self->joined_len > 0;
    return between_frames || self->frame_too_large ? RG_STEP_NEED_INPUT_SOON : RG_STEP_NEED_INPUT;
  }
  reply(self, call, input->data + self->joined_start, state);
  if (state != RG_MESSAGE_COMPLETE)
    return RG_STEP_CLOSE;
  if (self->framed)
    consume_joined(self, input);
  else
    input->used = self->message.len;
  rg_message_reset(&self->message);
  return RG_STEP_ANSWERED;
}
