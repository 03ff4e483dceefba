#include "server/thrift/rg-dispatch.h"

#include "server/thrift/rg-exception.h"
#include "store/rg-strict.h"

enum { N_SLOTS = 512 }; /* a power of two, and several times the number of names */

/* A method name, with what it means in each service. */
typedef struct {
  RgSlice name;
  const RgMethod *methods[RG_N_SERVICES];
} Slot;

struct RgDispatcher {
  RgLeases *leases;
  const RgService *services[RG_N_SERVICES];
  Slot slots[N_SLOTS];
};

/* ---- Finding the method ---- */

/* Returns: the index of @name's slot, or of the empty one where it would go. */
static guint find_slot(const RgDispatcher *self, RgSlice name) {
  guint index = 0;
  for (gsize i = 0; i < name.len; i++)
    index = index * 33 + name.data[i];
  for (;; index++) {
    const Slot *slot = &self->slots[index % N_SLOTS];
    if (!rg_slice_is_set(slot->name) || rg_slice_equal(slot->name, name))
      return index % N_SLOTS;
  }
}

RgDispatcher *rg_dispatcher_new(RgLeases *leases, const RgService *const services[RG_N_SERVICES]) {
  RgDispatcher *self = g_new0(RgDispatcher, 1);
  self->leases = leases;
  for (guint s = 0; s < RG_N_SERVICES; s++) {
    self->services[s] = services[s];
    for (guint m = 0; m < services[s]->n_methods; m++) {
      if (rg_is_strict() && (services[s]->methods[m].flags & RG_METHOD_RETIRED))
        continue;
      RgSlice name = rg_slice_of_text(services[s]->methods[m].name);
      Slot *slot = &self->slots[find_slot(self, name)];
      slot->name = name;
      slot->methods[s] = &services[s]->methods[m];
    }
  }
  return self;
}

void rg_dispatcher_free(RgDispatcher *self) {
  g_free(self);
}

/* Scores a message against a method: +1 for each argument that is present, -1 for each required one that is missing. */
static int match_score(const RgService *service, const RgMethod *method, const RgMessage *message) {
  int points = 0;
  for (guint i = 0; i < G_N_ELEMENTS(method->roles); i++) {
    const RgArgument *argument = &service->arguments[method->roles[i]];
    if (method->roles[i] != RG_ARG_NONE)
      points += message->fields[i + 1].type == argument->type ? 1 : -argument->required;
  }
  return points;
}

/* The two HBase services share a dozen names. The arguments tell them apart; a tie goes to the API last used. */
static gboolean choose_method(const RgDispatcher *self, RgThriftCall *call, RgSlice name, RgApi last_api) {
  const Slot *slot = &self->slots[find_slot(self, name)];
  int best = G_MININT;
  for (guint s = 0; s < RG_N_SERVICES; s++) {
    const RgService *service = self->services[s];
    gboolean offered =
        call->net->listener_tag == RG_API_ANY || service->api == RG_API_ANY || service->api == call->net->listener_tag;
    if (slot->methods[s] == NULL || !offered)
      continue;
    int score = 2 * match_score(service, slot->methods[s], call->message) + (service->api == last_api);
    if (score > best) {
      best = score;
      call->service = service;
      call->method = slot->methods[s];
    }
  }
  return call->method != NULL;
}

static RgWireHeader header_of(const guint8 *request, const RgMessage *message) {
  if (!message->has_header)
    return (RgWireHeader){0};
  RgWireReader in = rg_wire_reader(request, message->len, FALSE);
  return rg_wire_read_header(&in);
}

gboolean rg_dispatcher_knows(const RgDispatcher *self, const guint8 *request, const RgMessage *message) {
  return rg_slice_is_set(self->slots[find_slot(self, header_of(request, message).method)].name);
}

/* ---- Running it ---- */

static void scratch_free(gpointer data) {
  RgScratch *self = data;
  rg_batch_clear(&self->batch);
  rg_batch_clear(&self->second_batch);
  rg_arena_clear(&self->arena);
  g_free(self);
}

static RgScratch *scratch_of_this_thread(void) {
  static GPrivate key = G_PRIVATE_INIT(scratch_free);
  RgScratch *scratch = g_private_get(&key);
  if (G_UNLIKELY(scratch == NULL)) {
    scratch = g_new0(RgScratch, 1);
    g_private_set(&key, scratch);
  }
  return scratch;
}

static void scratch_reset(RgScratch *self) {
  if (self->batch.n_mutations > 0)
    rg_batch_reset(&self->batch);
  if (self->second_batch.n_mutations > 0)
    rg_batch_reset(&self->second_batch);
  if (self->arena.blocks != NULL)
    rg_arena_reset(&self->arena);
}

static gboolean check_request(const RgThriftCall *call, GError **error) {
  const RgMessage *message = call->message;
  if (message->repeats_field || message->n_elements > RG_MAX_REQUEST_ELEMENTS) {
    const char *fault = message->repeats_field ? "has one field twice in a struct"
                                               : "has more than 2,000,000 elements; send smaller batches";
    return rg_read_check(&(RgWireReader){.fault = fault}, error);
  }
  for (guint i = 0; i < G_N_ELEMENTS(call->method->roles); i++) {
    const RgArgument *argument = &call->service->arguments[call->method->roles[i]];
    if (!argument->required || message->fields[i + 1].type == argument->type)
      continue;
    if (call->service->api == RG_API_THRIFT1) /* its IDL requires nothing */
      return rg_thrift_fail(error, RG_THRIFT_ERROR_INTERNAL, "The argument '%s' is missing", argument->name);
    g_set_error(error, THRIFT_PROTOCOL_ERROR, THRIFT_PROTOCOL_ERROR_INVALID_DATA,
                "Required field '%s' was not present! Struct: %s_args", argument->name, call->method->name);
    return FALSE;
  }
  return TRUE;
}

/* An element of a list is decoded into about a cell, a mutation, or both. */
static gboolean charge_elements(const RgThriftCall *call, GError **error) {
  return call->message->len <= RG_BUFFER_FREE_BYTES ||
         rg_call_charge(call->net, call->message->n_elements * (sizeof(RgCell) + sizeof(RgMutation)), error);
}

static void run(RgThriftCall *call, const RgWireHeader *header) {
  rg_call_begin(call->net, call->service->name, call->method->name);
  call->net->table = rg_arg_bytes(call, RG_ARG_TABLE);
  call->net->row = rg_arg_bytes(call, RG_ARG_ROW);
  gsize start = call->out.len;
  rg_wire_write_header(&call->out, &(RgWireHeader){header->method, T_REPLY, header->sequence});

  g_autoptr(GError) error = NULL;
  if (rg_call_check_login(call->net, &error) && check_request(call, &error) && charge_elements(call, &error) &&
      call->method->handle(call, &error)) {
    rg_wire_write_struct_end(&call->out);
  } else {
    call->net->out->len = start;
    rg_thrift_call_resume(call);
    rg_exception_write(call, header, error);
  }
  rg_thrift_call_release(call);
  rg_call_end(call->net, error != NULL);
  scratch_reset(call->scratch);
}

static void write_refusal(RgCall *net, const guint8 *request, const RgMessage *message, gint32 type, const char *text) {
  RgWireHeader header = header_of(request, message);
  g_auto(RgWireWriter) out = {.compact = message->compact};
  rg_call_begin(net, "thrift", "(refused)");
  rg_wire_write_exception(&out, &header, type, text);
  rg_buffer_append(net->out, out.data, out.len);
  rg_call_end(net, TRUE);
}

static void refuse_unknown(const RgDispatcher *self, const RgThriftCall *call, RgSlice name) {
  g_autofree char *shown = rg_slice_show(name);
  const char *hint = "";
  if (rg_dispatcher_knows(self, call->request, call->message))
    hint = call->net->listener_tag == RG_API_THRIFT1 ? ". It belongs to Thrift 2, and this port serves only Thrift 1"
                                                     : ". It belongs to Thrift 1, and this port serves only Thrift 2";
  g_autofree char *text = g_strdup_printf("Invalid method name: '%s'%s", shown, hint);
  write_refusal(call->net, call->request, call->message, RG_EXCEPTION_UNKNOWN_METHOD, text);
}

void rg_dispatcher_answer(const RgDispatcher *self, RgCall *net, const guint8 *request, const RgMessage *message,
                          RgApi *last_api) {
  RgThriftCall call = {.out.compact = message->compact,
                       .net = net,
                       .store = net->store,
                       .leases = self->leases,
                       .scratch = scratch_of_this_thread(),
                       .request = request,
                       .message = message};
  RgWireHeader header = header_of(request, message);
  if (!choose_method(self, &call, header.method, *last_api)) {
    refuse_unknown(self, &call, header.method);
    return;
  }
  if (call.service->api != RG_API_ANY)
    *last_api = call.service->api;
  rg_thrift_call_resume(&call);
  run(&call, &header);
}

void rg_dispatcher_refuse(RgCall *net, const guint8 *request, const RgMessage *message, const char *reason) {
  write_refusal(net, request, message, RG_EXCEPTION_PROTOCOL, reason);
}

char *rg_dispatcher_explain(const RgMessage *message, RgMessageState state) {
  if (state == RG_MESSAGE_TOO_LARGE)
    return g_strdup_printf("The request is too large: the limit is %d MiB; send smaller batches",
                           RG_MAX_REQUEST_BYTES >> 20);
  return g_strdup_printf("The message %s", state == RG_MESSAGE_MALFORMED ? message->fault : "ends too soon");
}
