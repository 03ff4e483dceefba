/* rg-exception.h: the one place where an error becomes a Thrift exception, of the type that HBase would send.
 * Threads: the worker that runs the call. */
#pragma once

#include "server/thrift/rg-service.h"

G_BEGIN_DECLS

/* The types of TApplicationException that we send. */
enum { RG_EXCEPTION_UNKNOWN_METHOD = 1, RG_EXCEPTION_INTERNAL = 6, RG_EXCEPTION_PROTOCOL = 7 };

/* Writes the whole message that answers @request with @error. */
void rg_exception_write(RgThriftCall *call, const RgWireHeader *request, const GError *error);

G_END_DECLS
