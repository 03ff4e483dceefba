// The calls have no store: one that is refused memory must not reach it.
#include <gtest/gtest.h>

#include <vector>

#include "base/rg-error.h"
#include "server/hbase-rpc/data/rg-rpc-data.h"
#include "server/hbase-rpc/data/rg-rpc-writer.h"
#include "tests/unit/exhausted-budget.h"

namespace {

class ChargeForCells : public testing::Test {
 protected:
  void SetUp() override {
    call_.net = rg_call_new_detached(nullptr);
    call_.block = rg_slice(block_.data(), block_.size());
    mutation_.associated_cell_count = 10000;
    ExhaustBudget(call_.net->budget);
  }

  void TearDown() override { rg_call_free_detached(call_.net); }

  bool IsBusy(RgRpcHandler *handle, const void *request) {
    g_autoptr(GError) error = nullptr;
    call_.request = request;
    return !handle(&call_, &error) && g_error_matches(error, RG_ERROR, RG_ERROR_BUSY);
  }

  std::vector<guint8> block_ = std::vector<guint8>(300000);
  RgRpcCall call_ = {};
  Rpc__MutationProto mutation_ = {};
};

TEST_F(ChargeForCells, RefusesALargeMutateOrMulti) {
  Rpc__MutateRequest mutate = {};
  mutate.mutation = &mutation_;
  EXPECT_TRUE(IsBusy(rg_rpc_mutate, &mutate));

  Rpc__Action action = {}, *actions = &action;
  action.mutation = &mutation_;
  Rpc__RegionAction part = {}, *parts = &part;
  part.n_action = 1;
  part.action = &actions;
  Rpc__MultiRequest multi = {};
  multi.n_region_action = 1;
  multi.region_action = &parts;
  EXPECT_TRUE(IsBusy(rg_rpc_multi, &multi));
}

TEST_F(ChargeForCells, SparesASmallCall) {
  call_.block.len = RG_BUFFER_FREE_BYTES;
  EXPECT_TRUE(rg_rpc_charge_cells(&call_, 2000, nullptr));
}

}  // namespace
