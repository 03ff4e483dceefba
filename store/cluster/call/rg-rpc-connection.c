/* Invariants:
 * - At most one thread reads the socket (@has_reader) and at most one writes it (@has_sender), both without the
 *   lock.
 * - A call is in @pending_calls from before its request is sent until it is complete: answered, cancelled, or failed
 *   by a broken connection.
 * - A reader that leaves wakes one sleeping caller to take over.
 * - A request is sent whole, or the connection is broken: half a frame would corrupt every later call. */
#include "store/cluster/call/rg-rpc-connection.h"

#include <linux/futex.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/rg-varint.h"
#include "store/hbase-wire/rg-rpc-frame.h"

#define REFUSAL_ID G_MAXUINT32 /* the call id of the reply that says why the server is closing */

enum {
  BUFFER_BYTES = 16 * 1024,
  LENGTH_BYTES = 4,
  ID_WITHIN_BYTES = 16, /* of a frame's start: the header's length, then its first field */
  ID_TAG = 0x08,
  MAX_REFUSAL_ARENA_BYTES = 1024 * 1024,
  BLOCKED_SEND_POLL_US = 20 * 1000,
  MAX_OUTBOX_BYTES = 64 * 1024,
  MAX_OUTBOX_ROUNDS = 4,
  PARTIAL_SEND_TIMEOUT_US = 5 * G_USEC_PER_SEC,
};

/* The frame that is being received. */
typedef struct {
  guint32 id;
  guint8 *bytes; /* NULL: it is being skipped */
  gsize size;    /* 0: there is none */
  gsize received;
} Frame;

struct RgRpcConnection {
  atomic_uint references;
  RgRpcChannel channel;
  _Atomic(GError *) fault; /* set once, under @lock */

  RgLock lock;
  GQueue pending_calls;
  gint64 silent_since_us; /* 0 if the server has spoken since the last request */
  gboolean has_sender;
  RgCond sender_done;
  GString *outbox; /* nullable: small requests queued for the current sender */
  gboolean is_outbox_open;
  gboolean has_reader;

  /* Only the current reader touches these: */
  gboolean has_had_reply;
  Frame frame;
  gsize n_buffered;
  guint8 buffer[BUFFER_BYTES];
};

RgRpcConnection *rg_rpc_connection_new(const RgRpcChannel *channel) {
  RgRpcConnection *self = g_new0(RgRpcConnection, 1);
  self->references = 1;
  self->channel = *channel;
  return self;
}

RgRpcConnection *rg_rpc_connection_ref(RgRpcConnection *self) {
  self->references++;
  return self;
}

void rg_rpc_connection_unref(RgRpcConnection *self) {
  if (--self->references > 0)
    return;
  rg_rpc_channel_clear(&self->channel);
  g_free(self->frame.bytes);
  if (self->fault != NULL)
    g_error_free(self->fault);
  g_free(self);
}

const GError *rg_rpc_connection_error(RgRpcConnection *self) {
  return self->fault;
}

/* ---- Sleeping, on a futex: a condition variable would wake a caller only to make it wait for the lock ---- */

/* Call it with the lock held. Returns what to pass to wake() once the lock is free. */
static atomic_int *mark_awake(RgPendingCall *pending) {
  return atomic_exchange(&pending->is_asleep, FALSE) ? &pending->is_asleep : NULL;
}

/* The pending call may have been freed by now. At worst, that causes a spurious wake-up of another thread. */
static void wake(atomic_int *futex) {
  if (futex != NULL)
    syscall(SYS_futex, futex, FUTEX_WAKE_PRIVATE, 1, NULL, NULL, 0);
}

/* Call it with the lock held. */
static void sleep_until(RgRpcConnection *self, RgPendingCall *pending, gint64 until_us) {
  const struct timespec until = {until_us / G_USEC_PER_SEC, until_us % G_USEC_PER_SEC * 1000};
  pending->is_asleep = TRUE;
  rg_unlock(&self->lock);
  syscall(SYS_futex, &pending->is_asleep, FUTEX_WAIT_BITSET_PRIVATE, TRUE, &until, NULL, FUTEX_BITSET_MATCH_ANY);
  rg_lock(&self->lock);
  pending->is_asleep = FALSE;
}

/* ---- Completing calls ---- */

/* Call it with the lock held. Returns as mark_awake() does. */
static atomic_int *complete(RgRpcConnection *self, RgPendingCall *pending) {
  g_queue_unlink(&self->pending_calls, &pending->link);
  pending->is_complete = TRUE;
  return mark_awake(pending);
}

/* Takes @fault. */
static void break_with(RgRpcConnection *self, GError *fault) {
  RG_HOLD(&self->lock);
  if (self->fault != NULL) {
    g_error_free(fault);
    return;
  }
  self->fault = fault;
  shutdown(self->channel.fd, SHUT_RDWR);
  while (self->pending_calls.head != NULL)
    wake(complete(self, self->pending_calls.head->data));
}

static void break_as_lost(RgRpcConnection *self, const char *cause) {
  break_with(self, rg_rpc_channel_loss(&self->channel, cause));
}

/* A secure server answers a preamble that does not ask for SASL with "Authentication is required". */
static GError *read_refusal(const RgRpcConnection *self, RgSlice frame) {
  g_auto(RgArena) arena = {0};
  const Rpc__ResponseHeader *header =
      rg_rpc_frame_take(&frame, &rpc__response_header__descriptor, "a refusal", &arena, MAX_REFUSAL_ARENA_BYTES, NULL);
  if (header == NULL || header->exception == NULL)
    return g_error_new(RG_RETRYABLE, RG_RETRYABLE_NO_REPLY, "%s refused the connection, and gave no reason",
                       self->channel.address);
  const Rpc__ExceptionResponse *failure = header->exception;
  GError *error = rg_java_exception_to_error(rg_slice_of_text(failure->exception_class_name),
                                             rg_slice_of_text(failure->stack_trace));
  if (self->has_had_reply) { /* then it may also have carried out the calls that are still unanswered */
    error->domain = RG_RETRYABLE;
    error->code = RG_RETRYABLE_NO_REPLY;
  }
  g_autofree char *words = g_ascii_strdown(error->message, -1);
  gboolean wants_login = strstr(words, "authentication is required") != NULL;
  g_prefix_error(&error, "%s%s refused the connection: ",
                 wants_login ? "The cluster requires Kerberos: name its hbase-site.xml with --hbase-site. " : "",
                 self->channel.address);
  return error;
}

/* Call it with the lock held. */
static RgPendingCall *find_pending(const RgRpcConnection *self, guint32 id) {
  for (GList *link = self->pending_calls.head; link != NULL; link = link->next) {
    if (((RgPendingCall *)link->data)->id == id)
      return link->data;
  }
  return NULL;
}

/* Moves the frame's bytes to its call, if that is still waiting. Returns as mark_awake() does. */
static atomic_int *complete_with_frame(RgRpcConnection *self, Frame *frame) {
  RG_HOLD(&self->lock);
  self->silent_since_us = 0;
  RgPendingCall *pending = find_pending(self, frame->id);
  if (pending == NULL)
    return NULL;
  pending->frame = g_steal_pointer(&frame->bytes);
  pending->size = frame->size;
  return complete(self, pending);
}

static void deliver(RgRpcConnection *self) {
  Frame *frame = &self->frame;
  if (frame->id == REFUSAL_ID)
    break_with(self, read_refusal(self, rg_slice(frame->bytes, frame->bytes ? frame->size : 0)));
  else
    wake(complete_with_frame(self, frame));
  self->has_had_reply = TRUE;
  g_free(frame->bytes);
  *frame = (Frame){0};
}

/* ---- Reading ---- */

static gboolean has_memory_for(RgRpcConnection *self, guint32 id, gsize size) {
  if (size <= BUFFER_BYTES || size > RG_MAX_CLUSTER_REPLY_BYTES || id == REFUSAL_ID)
    return size <= RG_MAX_CLUSTER_REPLY_BYTES;
  RG_HOLD(&self->lock);
  const RgPendingCall *pending = find_pending(self, id);
  return pending != NULL && (pending->memory == NULL || rg_reply_memory_take(pending->memory, size));
}

/* Returns FALSE if @input is too short to tell, or the connection has broken over it. */
static gboolean begin_frame(RgRpcConnection *self, RgSlice *input) {
  if (input->len < LENGTH_BYTES)
    return FALSE;
  gsize size = rg_rpc_load_u32(input->data);
  RgSlice start = rg_slice(input->data + LENGTH_BYTES, MIN(size, (gsize)ID_WITHIN_BYTES));
  if (input->len < LENGTH_BYTES + start.len)
    return FALSE;
  guint64 header_size, tag, id;
  if (!rg_varint_take(&start, &header_size) || !rg_varint_take(&start, &tag) || tag != ID_TAG ||
      !rg_varint_take(&start, &id)) {
    break_as_lost(self, "its answer is not in HBase's RPC protocol");
    return FALSE;
  }
  self->frame = (Frame){(guint32)id, has_memory_for(self, (guint32)id, size) ? g_try_malloc(size) : NULL, size, 0};
  *input = rg_slice(input->data + LENGTH_BYTES, input->len - LENGTH_BYTES);
  return TRUE;
}

static void advance_frame(RgRpcConnection *self, gsize count) {
  self->frame.received += count;
  if (self->frame.received == self->frame.size)
    deliver(self);
}

static void empty_buffer(RgRpcConnection *self) {
  RgSlice input = rg_slice(self->buffer, self->n_buffered);
  while (input.len > 0 && (self->frame.size > 0 || begin_frame(self, &input))) {
    gsize count = MIN(input.len, self->frame.size - self->frame.received);
    if (self->frame.bytes != NULL)
      memcpy(self->frame.bytes + self->frame.received, input.data, count);
    input = rg_slice(input.data + count, input.len - count);
    advance_frame(self, count);
  }
  memmove(self->buffer, input.data, input.len);
  self->n_buffered = input.len;
}

/* Receives once, directly into the frame's buffer if a long frame has begun. Returns whether any bytes arrived. */
static gboolean receive(RgRpcConnection *self, gint64 timeout_us) {
  Frame *frame = &self->frame;
  gboolean in_place = frame->bytes != NULL;
  GError *fault = NULL;
  gssize count = rg_rpc_channel_receive(
      &self->channel, in_place ? frame->bytes + frame->received : self->buffer + self->n_buffered,
      in_place ? frame->size - frame->received : BUFFER_BYTES - self->n_buffered, timeout_us, &fault);
  if (count < 0)
    break_with(self, fault);
  if (count <= 0)
    return FALSE;
  if (in_place) {
    advance_frame(self, (gsize)count);
  } else {
    self->n_buffered += (gsize)count;
    empty_buffer(self);
  }
  return TRUE;
}

/* Call these two with the lock held. */
static gboolean read_as_leader(RgRpcConnection *self, gint64 timeout_us) {
  self->has_reader = TRUE;
  rg_unlock(&self->lock);
  gboolean received = receive(self, timeout_us);
  rg_lock(&self->lock);
  self->has_reader = FALSE;
  return received;
}

static void unlock_and_wake_next_reader(RgRpcConnection *self) {
  atomic_int *next_reader = NULL;
  for (GList *link = self->has_reader ? NULL : self->pending_calls.head; link != NULL && next_reader == NULL;
       link = link->next)
    next_reader = mark_awake(link->data);
  rg_unlock(&self->lock);
  wake(next_reader);
}

void rg_rpc_connection_probe(RgRpcConnection *self) {
  enum { MAX_READS = 64 };
  rg_lock(&self->lock);
  for (guint i = 0; i < MAX_READS && !self->has_reader && self->fault == NULL && read_as_leader(self, 0); i++)
    continue;
  unlock_and_wake_next_reader(self);
}

gboolean rg_rpc_connection_wait(RgRpcConnection *self, RgPendingCall *pending, gint64 timeout_us) {
  gint64 until_us = g_get_monotonic_time() + CLAMP(timeout_us, 0, RG_RETRY_POLL_INTERVAL_US);
  rg_lock(&self->lock);
  while (!pending->is_complete) {
    if (self->has_reader)
      sleep_until(self, pending, until_us);
    else
      read_as_leader(self, timeout_us);
    if (g_get_monotonic_time() >= until_us)
      break;
  }
  gboolean is_complete = pending->is_complete;
  unlock_and_wake_next_reader(self);
  return is_complete;
}

void rg_rpc_connection_cancel(RgRpcConnection *self, RgPendingCall *pending) {
  RG_HOLD(&self->lock);
  if (!pending->is_complete && pending->link.data != NULL)
    complete(self, pending);
}

void rg_rpc_connection_break_if_silent(RgRpcConnection *self, gint64 silence_us) {
  rg_lock(&self->lock);
  gboolean is_silent = self->silent_since_us != 0 && g_get_monotonic_time() - self->silent_since_us >= silence_us;
  rg_unlock(&self->lock);
  if (is_silent)
    break_as_lost(self, "the server has stopped answering");
}

/* ---- Sending ---- */

typedef enum { REFUSED, LEFT_IN_OUTBOX, SENDER } SendRole;

static gboolean fits_outbox(const RgRpcConnection *self, RgSlice bytes) {
  return self->is_outbox_open && bytes.len + (self->outbox ? self->outbox->len : 0) <= MAX_OUTBOX_BYTES;
}

/* Decides whether this caller sends, or queues its request for the current sender. A sender that expects no reply
 * has a short deadline, so it keeps the outbox closed. */
static SendRole begin_send(RgRpcConnection *self, RgPendingCall *pending, RgSlice bytes, const RgRetry *retry) {
  RG_HOLD(&self->lock);
  while (self->has_sender && self->fault == NULL && !fits_outbox(self, bytes)) {
    if (!rg_retry_wait(retry, &self->sender_done, &self->lock))
      return REFUSED;
  }
  if (self->fault != NULL)
    return REFUSED;
  if (pending != NULL) {
    pending->link.data = pending;
    g_queue_push_tail_link(&self->pending_calls, &pending->link);
    self->silent_since_us = self->silent_since_us ? self->silent_since_us : g_get_monotonic_time();
  }
  if (self->has_sender) {
    self->outbox = self->outbox ? self->outbox : g_string_new(NULL);
    rg_string_append(self->outbox, bytes);
    return LEFT_IN_OUTBOX;
  }
  self->has_sender = TRUE;
  self->is_outbox_open = pending != NULL;
  return SENDER;
}

static void extend_for_sending(RgRetry *retry) {
  retry->deadline_us = MAX(retry->deadline_us, g_get_monotonic_time() + PARTIAL_SEND_TIMEOUT_US);
}

/* A blocked sender also reads. The server may accept no more requests until its replies are read, and a server that
 * has closed the connection may have sent the reason. */
static gboolean send_all(RgRpcConnection *self, RgSlice bytes, RgRetry retry) {
  GError *fault = NULL;
  g_autofree guint8 *wrapped = NULL;
  if (!rg_rpc_channel_wrap(&self->channel, &bytes, &wrapped, &fault))
    break_with(self, fault);
  gboolean has_begun = FALSE;
  while (self->fault == NULL) {
    gssize count = rg_rpc_channel_send(&self->channel, bytes, &fault);
    if (count == (gssize)bytes.len)
      return TRUE;
    if (count > 0 || (count == 0 && !has_begun && rg_rpc_channel_is_secured(&self->channel))) {
      /* Giving up now would break the connection for all. */
      bytes = rg_slice(bytes.data + count, bytes.len - (gsize)count);
      has_begun = TRUE;
      extend_for_sending(&retry);
    }
    rg_rpc_connection_probe(self);
    if (count < 0)
      break_with(self, fault);
    else if (rg_retry_left_us(&retry, 0) > 0)
      rg_retry_poll(self->channel.fd, POLLOUT, BLOCKED_SEND_POLL_US);
    else if (has_begun)
      break_as_lost(self, "the server has stopped reading");
    else
      break;
  }
  return FALSE;
}

/* Sends the requests that others have queued meanwhile. The rounds are limited, so that this takes the sender only a
 * little past its own deadline. */
static void end_send(RgRpcConnection *self, RgRetry retry) {
  RG_HOLD(&self->lock);
  for (guint round = 1; self->outbox != NULL; round++) {
    g_autoptr(GString) requests = g_steal_pointer(&self->outbox);
    self->is_outbox_open = round < MAX_OUTBOX_ROUNDS;
    rg_unlock(&self->lock);
    extend_for_sending(&retry);
    if (!send_all(self, rg_slice_of_string(requests), retry))
      break_as_lost(self, "the server has stopped reading");
    rg_lock(&self->lock);
  }
  self->has_sender = self->is_outbox_open = FALSE;
  rg_cond_broadcast(&self->sender_done);
}

gboolean rg_rpc_connection_send(RgRpcConnection *self, RgPendingCall *pending, RgSlice bytes, const RgRetry *retry,
                                GError **error) {
  SendRole role = begin_send(self, pending, bytes, retry);
  gboolean sent = role == SENDER ? send_all(self, bytes, *retry) : role == LEFT_IN_OUTBOX;
  if (role == SENDER)
    end_send(self, *retry);
  if (sent)
    return TRUE;
  const GError *fault = self->fault;
  if (fault == NULL)
    return rg_retryable_fail(error, RG_RETRYABLE_UNREACHABLE, "%s has stopped reading requests", self->channel.address);
  if (fault->domain == RG_RETRYABLE)
    return rg_retryable_fail(error, RG_RETRYABLE_DISCONNECTED, "%s", fault->message);
  return rg_fail_with(error, g_error_copy(fault));
}
