#include "store/cluster/call/rg-cluster.h"

gboolean rg_cluster_table_state(RgCluster *self, const char *table, RgTableState *state, GError **error) {
  RgRetry retry = rg_retry_begin(&self->context);
  return rg_locator_table_state(&self->locator, &retry, table, state, error);
}

static RgRetry retry_for(RgCluster *self, const RgClusterCall *call) {
  RgRetry retry = rg_retry_begin(&self->context);
  if (call->timeout_ms > 0)
    retry.deadline_us = g_get_monotonic_time() + (gint64)call->timeout_ms * 1000;
  return retry;
}

static void *call_node(RgClusterNode *node, RgRpcService service, const RgClusterCall *call, RgRetry *retry,
                       RgArena *arena, GError **error) {
  g_auto(RgAttempt) attempt = {0};
  g_autoptr(GError) failure = NULL;
  void *reply = rg_attempt_run(&attempt, node, service, call, 0, retry, arena, &failure);
  if (call->not_idempotent && rg_retryable_is(failure, RG_RETRYABLE_NO_REPLY))
    g_propagate_error(error, rg_retryable_to_unknown_outcome(failure));
  else if (reply == NULL)
    g_propagate_error(error, g_steal_pointer(&failure));
  return reply;
}

void *rg_cluster_call_master(RgCluster *self, const RgClusterCall *call, RgArena *arena, GError **error) {
  RgRetry retry = retry_for(self, call);
  g_autoptr(GError) last = NULL;
  gboolean may_have_started = FALSE;
  while (last == NULL) {
    GError *failure = NULL;
    RgClusterNode *master = self->master;
    if (master == NULL)
      self->master = master = rg_registry_master(&self->registry, &retry, &failure);
    void *reply = master ? call_node(master, RG_MASTER_SERVICE, call, &retry, arena, &failure) : NULL;
    if (reply != NULL)
      return reply;
    may_have_started |= call->has_nonce && rg_retryable_is(failure, RG_RETRYABLE_NO_REPLY);
    if (rg_retryable_is(failure, RG_RETRYABLE_FAILED))
      retry.n_failures = RG_RETRY_MAX_FAILURES; /* the master's own failure is final */
    else if (failure->domain == RG_RETRYABLE || failure->code == RG_ERROR_OUTCOME_UNKNOWN)
      self->master = NULL;
    rg_retry_after(&retry, failure, &last);
  }
  if (may_have_started && rg_error_can_retry(last))
    g_set_error(error, RG_ERROR, RG_ERROR_OUTCOME_UNKNOWN,
                "The outcome is unknown: the master may have started the change, but its reply was lost. %s",
                last->message);
  else
    g_propagate_error(error, g_steal_pointer(&last));
  return NULL;
}

void *rg_cluster_call_server(RgCluster *self, RgClusterNode *node, const RgClusterCall *call, RgArena *arena,
                             GError **error) {
  RgRetry retry = retry_for(self, call);
  GError *failure = NULL;
  void *reply = call_node(node, RG_ADMIN_SERVICE, call, &retry, arena, &failure);
  if (reply != NULL)
    return reply;
  if (failure->domain == RG_RETRYABLE) {
    failure->code = failure->code == RG_RETRYABLE_FAILED ? RG_ERROR_IO : RG_ERROR_BUSY;
    failure->domain = RG_ERROR;
  }
  g_propagate_error(error, failure);
  return NULL;
}
