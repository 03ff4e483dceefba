/* rg-service.h: a Thrift service as a table of methods, and what a method's handler works with.
 *
 * A handler asks for an argument by its role (TABLE, ROW, TIMESTAMP...), not by its field id. Each method's table entry
 * maps its ids to roles, so methods that differ only in their arguments share one handler. A handler either writes its
 * result or sets @error, which is never NULL; rg-exception.c turns the error into an exception.
 * Threads: a service is constant. A call serves one thread, until its handler returns. */
#pragma once

#include "server/scanners/rg-leases.h"
#include "server/thrift/rg-api.h"
#include "thrift/generated/field_ids.h"
#include "thrift/rg-generated.h"
#include "thrift/rg-message.h"

G_BEGIN_DECLS

typedef struct RgThriftCall RgThriftCall;

/* ---- Tables ---- */

/* The roles that all services share. Each numbers its own from RG_ARG_FIRST_OWN. */
enum { RG_ARG_NONE, RG_ARG_TABLE, RG_ARG_ROW, RG_ARG_FIRST_OWN };

typedef struct {
  const char *name;
  ThriftType type;
  gboolean required; /* then no handler runs without it */
} RgArgument;

typedef enum {
  /* The store's argument errors are a TApplicationException, except that these make one an IllegalArgument: */
  RG_METHOD_ILLEGAL_NAME = 1 << 0,  /* an illegal table name */
  RG_METHOD_ILLEGAL_SIZE = 1 << 1,  /* an oversized cell */
  RG_METHOD_ILLEGAL_OTHER = 1 << 2, /* any other */
  RG_METHOD_OTHER_IS_IO = 1 << 3,   /* any other is an I/O error: HBase sends it to the cluster unchecked */
  RG_METHOD_CLASS_FIRST = 1 << 4,   /* in Thrift 2: a table's absence or state is reported with its class first */
  RG_METHOD_THROWS_NOTHING = 1 << 5,
  RG_METHOD_RETIRED = 1 << 6, /* HBase no longer has it, so it is unknown under --strict */
} RgMethodFlags;

typedef struct {
  const char *name;
  gboolean (*handle)(RgThriftCall *call, GError **error);
  guint8 roles[RG_MESSAGE_FIELDS - 1]; /* of the arguments with ids 1, 2... */
  guint flags;
  int variant; /* for a handler that serves several methods */
} RgMethod;

typedef struct {
  const char *name; /* in metrics and logs */
  RgApi api;        /* RG_API_ANY for a service that every port offers */
  const RgArgument *arguments;
  const RgMethod *methods;
  guint n_methods;
} RgService;

/* ---- Errors that only Thrift has. The store's pass as they are. ---- */

#define RG_THRIFT_ERROR (rg_thrift_error_quark())
GQuark rg_thrift_error_quark(void);

typedef enum {
  RG_THRIFT_ERROR_INTERNAL,         /* a TApplicationException of type 6, whatever the method's flags */
  RG_THRIFT_ERROR_ILLEGAL_ARGUMENT, /* the declared exceptions, with this very message */
  RG_THRIFT_ERROR_ALREADY_EXISTS,
} RgThriftErrorCode;

#define rg_thrift_fail(error, code, ...) (g_set_error((error), RG_THRIFT_ERROR, (code), __VA_ARGS__), FALSE)

/* ---- A call ---- */

/* Each worker has one, which is emptied after every call. */
typedef struct {
  RgBatch batch;
  RgBatch second_batch;
  RgArena arena;
} RgScratch;

struct RgThriftCall {
  RgWireWriter out; /* into the reply's result struct */
  RgCall *net;
  RgStore *store;
  RgLeases *leases;
  RgScratch *scratch;
  const RgService *service;
  const RgMethod *method;
  const guint8 *request;
  const RgMessage *message;
  /* Set it before a step that HBase runs as a batch: a failure in the store is then reported as "Failed n actions". */
  guint n_actions;
  gboolean must_not_repeat; /* a failed batch has applied something that is not idempotent */
};

/* An i32 for which 0 and negative numbers all mean "no limit", as 0. */
static inline guint rg_read_count(RgWireReader *in) {
  gint32 number = rg_wire_read_i32(in);
  return (guint)MAX(number, 0);
}

/* Skips a value that cannot be interpreted without a later field. Returns: a reader at the value. */
static inline RgWireReader rg_read_deferred(RgWireReader *in, ThriftType type) {
  RgWireReader saved = *in;
  rg_wire_skip(in, type);
  return saved;
}

/* ---- Arguments. One that has the wrong type counts as absent. Bytes last until the handler returns. ---- */

gboolean rg_arg_is_declared(const RgThriftCall *call, guint role);
gboolean rg_arg_is_set(const RgThriftCall *call, guint role);
RgSlice rg_arg_bytes(const RgThriftCall *call, guint role);
gint64 rg_arg_number(const RgThriftCall *call, guint role, gint64 fallback);
gboolean rg_arg_flag(const RgThriftCall *call, guint role);

/* Returns: a reader at the argument's value. An absent struct or container reads as an empty one. */
RgWireReader rg_arg_reader(const RgThriftCall *call, guint role);

/* Returns: (transfer full): a struct argument as a generated object of @type. */
gpointer rg_arg_object(const RgThriftCall *call, guint role, GType type, GError **error);

/* Returns: (transfer full): a list or set of structs as generated objects of @type. */
GPtrArray *rg_arg_objects(const RgThriftCall *call, guint role, GType type, GError **error);

/* Fails with the reader's fault, if it has one. Ask before acting on what was read. */
gboolean rg_read_check(const RgWireReader *in, GError **error);

/* A fault of the reader unless @present. The names are literals. */
#define RG_READ_REQUIRE(in, present, field, struct_name) \
  ((present)                                             \
       ? (void)0                                         \
       : rg_wire_reader_fail((in), "is incomplete. Required field '" field "' was not present! Struct: " struct_name))

/* ---- Results. Those that return a gboolean are TRUE: `return rg_return_bool(call, found);` ---- */

gboolean rg_return_bool(RgThriftCall *call, gboolean flag);
gboolean rg_return_i32(RgThriftCall *call, gint32 number);
gboolean rg_return_i64(RgThriftCall *call, gint64 number);
gboolean rg_return_object(RgThriftCall *call, gpointer object);

/* Begins a list; write its elements to the call's writer. */
void rg_return_list(RgThriftCall *call, ThriftType element, guint count);

/* Writes one generated object of a list, and frees it. Fails once the reply is too large. */
gboolean rg_return_element(RgThriftCall *call, gpointer object, GError **error);

/* The same for any @value that has been written by itself, in the call's protocol. */
gboolean rg_return_encoded(RgThriftCall *call, const RgWireWriter *value, GError **error);

/* @out writes into the connection's output buffer, and caches its pointer and length. Call release before using
 * that buffer directly, and resume afterwards. */
void rg_thrift_call_release(RgThriftCall *call);
void rg_thrift_call_resume(RgThriftCall *call);

G_END_DECLS
