// Bases and a standby while other threads write, rebalance and change schemas.
#include <atomic>
#include <thread>

#include "contents.h"
#include "pair.h"
#include "workload.h"

namespace {

// Runs each job again and again on a thread of its own, for as long as it lives.
class Load {
 public:
  void Add(const std::function<void()> &job) {
    threads_.emplace_back([this, job] {
      for (; !is_stopped_; std::this_thread::yield())
        job();
    });
  }

  ~Load() {
    is_stopped_ = true;
    for (std::thread &thread : threads_)
      thread.join();
  }

 private:
  std::atomic<bool> is_stopped_ = false;
  std::vector<std::thread> threads_;
};

using ConcurrentFeed = Pair;

// A writer counts up, in "t" and then in "u". So at any moment, its count in "t" is that in "u", or one more.
TEST_F(ConcurrentFeed, ABaseIsOneMomentAcrossTablesAndTheChangesGoOnFromIt) {
  ASSERT_OK(primary_.Create("u", {{"f", {}}}, {"b", "c"}));
  std::vector<std::string> splits;
  for (int key = 100; key < 150; key++)
    splits.push_back(std::to_string(key));
  ASSERT_OK(primary_.Create("t-then-u", {{"f", {}}}, splits));  // a base takes a while to get from one to the other
  const std::vector<std::string> writers{"a", "b", "c"};
  std::atomic<int> n_rounds = 0;
  Load load;
  for (const std::string &row : writers) {
    load.Add([&, row, count = 0]() mutable {
      count++;
      for (const char *table : {"t", "u"})
        EXPECT_OK(primary_.Write(table, row, {{"f", "q", std::to_string(count)}}));
      n_rounds++;
    });
  }
  load.Add([&] { primary_.ChangeRegions("u", RG_REGION_MAJOR_COMPACT); });

  for (int n_bases = 0; n_bases < 40 && !HasFailure(); n_bases++) {
    for (int enough = n_rounds + 3; n_rounds < enough;)
      std::this_thread::yield();
    std::map<std::string, std::map<std::string, int>> counts;
    RgChangeRequest request{};
    Page page;
    auto read_page = [&](const std::function<void(int &count, int value)> &take) {
      ASSERT_OK(ReadChanges(primary_.get(), request, &page));
      for (guint i = 0; i < page->changes->len; i++) {
        const RgChange &change = *rg_change_page_at(page.get(), i);
        if (change.kind == RG_CHANGE_ROW)
          take(counts[change.name][Text(change.row)], std::stoi(Text(change.families[0].cells[0].value)));
      }
    };
    for (request.base = ""; request.base != nullptr && !HasFailure(); request.base = page ? page->base : nullptr)
      read_page([](int &count, int value) { count = value; });
    for (const std::string &row : writers)
      EXPECT_PRED2([](int t, int u) { return t == u || t == u + 1; }, counts["t"][row], counts["u"][row]);
    request.sync = TRUE;
    for (int n_pages = 0; n_pages < 10 && !HasFailure(); n_pages++) {
      request.since = page->position;
      read_page([](int &count, int value) { EXPECT_EQ(value, ++count); });
    }
  }
}

TEST_F(ConcurrentFeed, AStandbyEndsEqualToAPrimaryThatManyChangeAtOnce) {
  for (unsigned seed : Seeds(1)) {
    std::atomic<int> n_left = 1000;
    {
      Load load;
      for (unsigned i = 0; i < 3; i++) {
        load.Add([&, workload = Workload(seed * 10 + i)]() mutable {
          if (n_left-- > 0)
            workload.Change(primary_);
        });
      }
      load.Add([&, workload = Workload(seed)]() mutable { workload.Rebalance(standby_); });
      load.Add([&, workload = Workload(seed)]() mutable { workload.Rebalance(primary_); });
      Page page;
      while (n_left > 0) {
        Failure failure = Step(standby_, link_, &page);
        ASSERT_TRUE(failure.empty() || Has(failure, "A snapshot is being taken")) << failure;
      }
    }
    ASSERT_OK(Follow());
    ASSERT_TRUE(Shows(standby_, Contents::Of(primary_)));
    Wait(1000);
  }
}

}  // namespace
