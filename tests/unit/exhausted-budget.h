#pragma once

#include "server/net/rg-budget.h"

// Takes the pool, the overflow slot and the queue, so that a call that needs memory fails without waiting.
inline void ExhaustBudget(RgBudget *budget) {
  RgReservation other = {};
  rg_budget_take(budget, rg_budget_limit_bytes(budget));
  rg_budget_try_take_overflow(budget, &other);
  rg_budget_join_queue(budget, rg_budget_limit_bytes(budget) + 1);
}
