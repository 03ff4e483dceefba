// Connections that move between the shared epoll set and those of the cores.
#include <dlfcn.h>
#include <sys/epoll.h>

#include <algorithm>

#include "base/rg-cores.h"
#include "tests/unit/net/toy_server.h"

static std::atomic<bool> is_epoll_ctl_slow;

// Stands in for the system's, to act as if its caller were preempted after adding a socket, or before rearming one.
extern "C" int epoll_ctl(int epfd, int op, int fd, epoll_event *event) noexcept {
  static auto *real = reinterpret_cast<decltype(&epoll_ctl)>(dlsym(RTLD_NEXT, "epoll_ctl"));
  if (is_epoll_ctl_slow && op == EPOLL_CTL_MOD && !(event->events & EPOLLOUT))
    g_usleep(100000);
  int result = real(epfd, op, fd, event);
  if (is_epoll_ctl_slow && op == EPOLL_CTL_ADD)
    g_usleep(20000);
  return result;
}

using ConcurrentRearming = ToyServer;

TEST_F(ConcurrentRearming, ALateRearmKeepsTheNextOwnerWaitingForOutput) {
  is_epoll_ctl_slow = true;
  Client client(port);
  client.Send("!big 8000000");
  g_usleep(50000);
  client.Send("\n");
  g_usleep(150000);
  is_epoll_ctl_slow = false;
  EXPECT_EQ(client.ReadUntil("\n").size(), 8000000U);
}

class ConcurrentCoreSets : public ToyServer {
 protected:
  void SetUp() override {
    ToyServer::SetUp();
    g_autoptr(GArray) cores = rg_list_cores();
    if (cores->len < 2 || cores->len > rg_count_cores())
      GTEST_SKIP() << "No worker is pinned on one core, or under a CPU quota";
    while (clients.size() < size_t{4} * cores->len)
      clients.emplace_back(port);
    ASSERT_TRUE(Eventually([&] { return CountPinned() == clients.size(); }));
  }

  // Makes one call on each connection.
  size_t CountPinned() {
    for (Client &client : clients)
      client.Send("!pinned\n");
    return std::count_if(clients.begin(), clients.end(), [](Client &client) { return client.ReadUntil("\n") == "1"; });
  }

  std::list<Client> clients;
};

TEST_F(ConcurrentCoreSets, BusyConnectionsGetTheirAnswersWhileOthersCloseAndOpen) {
  for (size_t round = 0; round < 300; round++) {
    size_t size = round % 100 == 50 ? 4000000 : 1 + round;
    clients.front().Send("!big " + std::to_string(size) + "\n");
    for (Client &client : clients)
      client.Send("!" + std::string(round, 'a') + "\n");
    ASSERT_EQ(clients.front().ReadUntil("\n").size(), size);
    for (Client &client : clients)
      ASSERT_EQ(client.ReadUntil("\n"), std::to_string(1 + round));
    if (round % 20 == 0) {
      clients.pop_front();
      clients.emplace_back(port);
    }
  }
}

TEST_F(ConcurrentCoreSets, ABlockedCallHoldsUpNoOtherConnection) {
  std::list<Client> blocker;
  blocker.splice(blocker.end(), clients, clients.begin());
  blocker.front().Send("!block\n");
  for (int round = 0; round < 50; round++) {
    for (Client &client : clients)
      ASSERT_EQ(client.Ask("!a"), "2");
  }
  ASSERT_TRUE(Eventually([&] { return toy.blocked == 1; }));
  toy.released = true;
  EXPECT_EQ(blocker.front().ReadUntil("\n"), "6");
  EXPECT_EQ(toy.abandoned, 0);
}

TEST_F(ConcurrentCoreSets, TheLastBusyConnectionLeavesItsPinnedWorker) {
  std::string is_pinned = "1";
  for (int i = 0; i < 100000 && is_pinned == "1"; i++)
    is_pinned = clients.front().Ask("!pinned");
  EXPECT_EQ(is_pinned, "0");
}
