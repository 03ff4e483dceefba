/* gateway.h: what the examples share: connecting, and the Thrift 1 calls that both make.
 * A failed call prints its cause and exits. Threads: a client serves one thread at a time. */
#pragma once

#include "hb1_hbase.h"

/* Connects to HOST:PORT with the buffered transport and the binary protocol. Returns: (transfer full) */
Hb1HbaseIf *gateway_connect(const char *address);

/* Exits if a call failed. The server's message is in the declared exceptions, which may be NULL. */
void gateway_check(const GError *error, const Hb1IOError *io, const Hb1IllegalArgument *illegal);

/* Returns: (transfer full): a copy of @text, for a binary argument. */
GByteArray *gateway_bytes(const char *text);

/* Writes one cell. @column is family:qualifier. */
void gateway_put(Hb1HbaseIf *client, GByteArray *table, GByteArray *row, GByteArray *column, GByteArray *value);

/* Calls @visit for each cell of @table, in order. Its arguments are only lent. */
typedef void (*GatewayVisit)(const GByteArray *row, const GByteArray *column, const GByteArray *value);
void gateway_scan(Hb1HbaseIf *client, GByteArray *table, GatewayVisit visit);
