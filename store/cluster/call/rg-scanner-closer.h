/* rg-scanner-closer.h: closes the cluster's scanners, without making their owners wait.
 *
 * A server refuses to close a scanner that is still filling a page, and a quota or a full queue can refuse a close like
 * any other call. The scanner would then hold its files until its lease ended. So a thread, which runs only while there
 * is work, waits for the page, and repeats the close until the server takes it.
 * Threads: any. The lock is never held with another. */
#pragma once

#include "store/cluster/call/rg-attempt.h"

G_BEGIN_DECLS

/* A zeroed closer is ready for use. */
typedef struct {
  RgLock lock;
  GSList *added;
  gboolean has_thread, is_running;
  pthread_t thread;
  gint64 stop_us; /* 0 until it is being cleared */
} RgScannerCloser;

/* Takes the nullable @page, an allocated attempt whose reply is still due. @id is NULL if @page opens the scanner. */
void rg_scanner_closer_add(RgScannerCloser *self, RgClusterNode *node, const guint64 *id, RgAttempt *page);

/* Waits for at most a second for the closes that are left. */
void rg_scanner_closer_clear(RgScannerCloser *self);

G_END_DECLS
