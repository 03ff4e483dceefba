/* rg-process.h: the server as a Unix process: its log, signals, resource limits and service manager.
 * Threads: the main one. */
#pragma once

#include <signal.h>

/* Sends each g_message() and g_warning(), from any thread, to standard error as one line with the time and level. */
void rg_process_start_log(void);

/* The signals that stop the server or make it reload. */
sigset_t rg_process_signals(void);

/* Blocks those signals, and sets the limits. Call it before any thread starts, so that only sigtimedwait() gets them.
 */
void rg_process_prepare(void);

/* Sends @state, such as "READY=1", to $NOTIFY_SOCKET if that is set, as sd_notify(3) does. A failure is logged. */
void rg_process_notify_systemd(const char *state);
