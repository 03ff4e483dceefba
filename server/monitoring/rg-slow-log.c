#include "server/monitoring/rg-slow-log.h"

static RgSlowCall *copy_call(const RgSlowCall *call) {
  RgSlowCall *copy = g_memdup2(call, sizeof *call);
  copy->client = g_strdup(call->client);
  copy->table = g_strdup(call->table);
  copy->row = g_strdup(call->row);
  return copy;
}

static void free_call(gpointer data) {
  RgSlowCall *call = data;
  g_free(call->client);
  g_free(call->table);
  g_free(call->row);
  g_free(call);
}

void rg_slow_log_add(RgSlowLog *self, const RgSlowCall *call) {
  g_message("Slow call: %s %s %s %.1f ms; client %s, table '%s', row '%s', reply of %zu bytes", call->front_end,
            call->method, call->failed ? "failed after" : "took", (double)call->duration_us / 1000, call->client,
            call->table, call->row, call->reply_bytes);
  RG_HOLD(&self->lock);
  g_queue_push_head(&self->calls, copy_call(call));
  if (self->calls.length > RG_MAX_SLOW_CALLS)
    free_call(g_queue_pop_tail(&self->calls));
}

GPtrArray *rg_slow_log_list(RgSlowLog *self) {
  GPtrArray *calls = g_ptr_array_new_with_free_func(free_call);
  RG_HOLD(&self->lock);
  for (GList *link = self->calls.head; link != NULL; link = link->next)
    g_ptr_array_add(calls, copy_call(link->data));
  return calls;
}

void rg_slow_log_clear(RgSlowLog *self) {
  RG_HOLD(&self->lock);
  g_queue_clear_full(&self->calls, free_call);
}
