/* rg-nonces.h: records the nonces of completed calls, so that a call that a client retries takes effect only once.
 *
 * A nonce is kept for half an hour. When memory runs short, the oldest results are evicted first, then the oldest
 * nonces.
 * Threads: any. */
#pragma once

#include "store/rg-cell.h"

G_BEGIN_DECLS

/* A @number of 0 is no nonce: such a call is never a repeat. */
typedef struct {
  guint64 group;
  guint64 number;
  gconstpointer sender; /* only compared; it keeps the nonces and results of different users apart */
} RgNonce;

typedef struct RgNonces RgNonces;

RgNonces *rg_nonces_new(gsize max_bytes);
void rg_nonces_free(RgNonces *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RgNonces, rg_nonces_free)

/* Fails with RG_ERROR_BUSY while another call with @nonce runs, and with RG_ERROR_OUTCOME_UNKNOWN if that is how an
 * earlier one ended. For a repeat, the nullable @result receives (transfer full) the first call's result, or NULL if
 * none is kept. Any other call must end with rg_nonces_end() or rg_nonces_end_unknown(). */
gboolean rg_nonces_begin(RgNonces *self, RgNonce nonce, gboolean *is_repeat, RgRow **result, GError **error);

/* A call that has not taken effect is forgotten, so that it may be tried again. Copies the nullable @result. */
void rg_nonces_end(RgNonces *self, RgNonce nonce, gboolean took_effect, const RgRow *result);

/* For a call that may have taken effect. It is not run again. */
void rg_nonces_end_unknown(RgNonces *self, RgNonce nonce);

/* Forgets the nonces whose time is up. Call it now and then. */
void rg_nonces_expire(RgNonces *self);

G_END_DECLS
