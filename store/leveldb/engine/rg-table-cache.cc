#include "store/leveldb/engine/rg-table-cache.h"

#include <dlfcn.h>

#include <unordered_map>
#include <utility>
#include <vector>

#include "store/leveldb/engine/rg-table-file.h"

namespace rg {

namespace {

constexpr int64_t kOpenTableBytes = 1024;  // besides its index and filter

thread_local TableBudget *attaching = nullptr;

// LevelDB's key for a table is its file number.
uint64_t NumberOf(const leveldb::Slice &key) {
  uint64_t number = 0;
  memcpy(&number, key.data(), MIN(key.size(), sizeof number));
  return number;
}

}  // namespace

struct TableBudget::Table : leveldb::Cache::Handle {
  TableCache *cache;
  uint64_t number;
  void *value;
  void (*deleter)(const leveldb::Slice &, void *);
  int64_t bytes;
  std::atomic<int> references{2};  // the cache's, and that of the thread that opened it
  bool used = false;               // since the clock last passed it; guarded by the cache's mutex
  std::list<Table *>::iterator place{};
};

// The open tables of one database. A lookup takes only this database's mutex.
class TableCache final : public leveldb::Cache {
  using Table = TableBudget::Table;

 public:
  explicit TableCache(TableBudget *budget) : budget_(budget) {}

  ~TableCache() override {
    std::unique_lock lock(budget_->mutex_);
    std::vector<Table *> closed;
    while (!tables_.empty())
      closed.push_back(Remove(tables_.begin()->second));
    lock.unlock();
    for (Table *table : closed)
      Release(table);
  }

  Handle *Lookup(const leveldb::Slice &key) override {
    std::lock_guard lock(mutex_);
    auto found = tables_.find(NumberOf(key));
    if (found == tables_.end())
      return nullptr;
    found->second->used = true;
    found->second->references++;
    return found->second;
  }

  // LevelDB calls this on the thread that has just opened the table.
  Handle *Insert(const leveldb::Slice &key, void *value, size_t,
                 void (*deleter)(const leveldb::Slice &, void *)) override {
    auto *table = new Table{{}, this, NumberOf(key), value, deleter, kOpenTableBytes + opened_table_bytes};
    budget_->Charge(table->bytes);
    std::unique_lock lock(budget_->mutex_);
    if (Handle *earlier = Lookup(key)) {  // another thread has opened it meanwhile
      lock.unlock();
      Close(budget_, table);
      return earlier;
    }
    std::vector<Table *> evicted = MakeRoom();
    table->place = budget_->clock_.insert(budget_->clock_.end(), table);
    budget_->table_bytes_ += table->bytes;
    {
      std::lock_guard own_lock(mutex_);
      tables_[table->number] = table;
    }
    lock.unlock();
    for (Table *unused : evicted)
      Close(budget_, unused);
    budget_->charged_();
    return table;
  }

  void Erase(const leveldb::Slice &key) override {
    std::unique_lock lock(budget_->mutex_), own_lock(mutex_);
    auto found = tables_.find(NumberOf(key));
    if (found == tables_.end())
      return;
    Table *table = Remove(found->second);
    own_lock.unlock();
    lock.unlock();
    Release(table);
  }

  void Release(Handle *handle) override {
    auto *table = static_cast<Table *>(handle);
    if (--table->references == 0)
      Close(budget_, table);
  }

  void *Value(Handle *handle) override { return static_cast<Table *>(handle)->value; }

  // LevelDB asks these only of its block cache.
  uint64_t NewId() override { return 0; }
  size_t TotalCharge() const override { return 0; }

 private:
  static void Close(TableBudget *budget, Table *table) {
    table->deleter(leveldb::Slice(), table->value);
    budget->Charge(-table->bytes);
    delete table;
  }

  // Needs both mutexes. The caller gets the cache's reference.
  Table *Remove(Table *table) {
    budget_->clock_.erase(table->place);
    budget_->table_bytes_ -= table->bytes;
    tables_.erase(table->number);
    return table;
  }

  // The clock algorithm, over the tables of all databases. Needs the budget's mutex. The caller closes the result.
  std::vector<Table *> MakeRoom() {
    std::list<Table *> &clock = budget_->clock_;
    std::vector<Table *> evicted;
    int64_t excess = budget_->bytes_ - budget_->capacity_bytes_;
    // However many databases are open, tables keep a part of the budget.
    int64_t least_bytes = budget_->capacity_bytes_ / 4;
    for (size_t steps = 2 * clock.size(); steps > 0 && excess > 0 && budget_->table_bytes_ > least_bytes; steps--) {
      Table *table = clock.front();
      std::lock_guard lock(table->cache->mutex_);
      if (std::exchange(table->used, false) || table->references > 1) {
        clock.splice(clock.end(), clock, clock.begin());
      } else {
        excess -= table->bytes;
        evicted.push_back(table->cache->Remove(table));
      }
    }
    return evicted;
  }

  TableBudget *const budget_;
  std::mutex mutex_;
  std::unordered_map<uint64_t, Table *> tables_;  // changed under both mutexes
};

void TableBudget::Attach(const std::function<void()> &open) {
  attaching = this;
  open();
  attaching = nullptr;
}

}  // namespace rg

// A database that is given a block cache makes one other cache as it opens: that of its tables.
#define RG_NEW_LRU_CACHE "_ZN7leveldb11NewLRUCacheEm"
#ifdef RG_STATIC_LEVELDB
leveldb::Cache *NewLevelDbCache(size_t capacity) asm("__real_" RG_NEW_LRU_CACHE);
leveldb::Cache *NewCache(size_t capacity) asm("__wrap_" RG_NEW_LRU_CACHE);
#else
static leveldb::Cache *NewLevelDbCache(size_t capacity) {
  return reinterpret_cast<leveldb::Cache *(*)(size_t)>(dlsym(RTLD_NEXT, RG_NEW_LRU_CACHE))(capacity);
}
[[gnu::visibility("default")]] leveldb::Cache *NewCache(size_t capacity) asm(RG_NEW_LRU_CACHE);
#endif

leveldb::Cache *NewCache(size_t capacity) {
  return rg::attaching ? new rg::TableCache(rg::attaching) : NewLevelDbCache(capacity);
}
