/* rg-protocol.h: the interface that a wire protocol implements. Embed RgProtocol first in a struct of your own. A
 * session is the protocol's state for one connection.
 * Threads: all workers share a protocol. A session is used by one at a time, but not always by the same one, unless
 * the protocol is multiplexed. */
#pragma once

#include "server/net/rg-call.h"

G_BEGIN_DECLS

enum { RG_MAX_RECOGNISE_BYTES = 1024 };

typedef enum { RG_MATCH_NO, RG_MATCH_YES, RG_MATCH_NEED_MORE } RgMatch;

/* All the bytes received and not yet used. They may move between calls, and a session may change them in place. */
typedef struct {
  guint8 *data;
  gsize len;  /* a session that compacts the bytes may lower it */
  gsize used; /* 0 on entry; set it to the number of bytes consumed */
} RgReceived;

typedef enum {
  RG_STEP_NEED_INPUT,      /* no whole request is there: call again when more has arrived */
  RG_STEP_NEED_INPUT_SOON, /* the same, but the request looks truncated: use the short timeout */
  RG_STEP_ANSWERED,        /* one request is finished: call again if any input is left */
  RG_STEP_STREAMING,       /* the reply continues: call again, with or without input, once this part is sent */
  RG_STEP_LATER, /* call again with the same input once the call's resume_us has come; no worker waits for it */
  RG_STEP_CLOSE, /* send what is in the buffer, discard whatever else the client sends, and close */
} RgStep;

typedef struct RgProtocol RgProtocol;
struct RgProtocol {
  /* Tests a connection's first bytes, of which there is at least one. Protocols are tried in order. */
  RgMatch (*recognise)(RgProtocol *self, RgSlice first);

  /* Returns: (transfer full): one connection's state. Keep it small: idle connections hold it. */
  gpointer (*open)(RgProtocol *self, RgSlice first);

  /* Answers at most one request, and may block. Refuse a request as soon as it is known to pass RG_MAX_REQUEST_BYTES:
   * the server just closes a connection whose unused input is a megabyte beyond that. */
  RgStep (*serve)(gpointer session, RgCall *call, RgReceived *input);

  void (*close)(gpointer session);

  /* Set only by a multiplexed protocol, whose replies may come in any order. Returns the size of the first request if
   * all of it has arrived and it may run beside others, or else 0. @serve then gets just that request, and returns
   * RG_STEP_ANSWERED or RG_STEP_CLOSE. From the first such request on, @serve runs on several threads at once: it must
   * not change the session, nor use the call's login except to compare it with NULL. */
  gsize (*measure_request)(gpointer session, RgSlice input);
};

G_END_DECLS
