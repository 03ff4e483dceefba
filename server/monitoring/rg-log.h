/* rg-log.h: the server's log. Write to it with g_message() and g_warning(), from any thread. */
#pragma once

/* Sends each message to standard error as one line with the time and the level. */
void rg_log_start(void);
