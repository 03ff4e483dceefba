/* rg-systemd.h: tells systemd how the service is doing, as sd_notify(3) does.
 * Threads: any. */
#pragma once

/* Sends @state, such as "READY=1", to $NOTIFY_SOCKET if that is set. A failure is logged. */
void rg_systemd_notify(const char *state);
