// The calls of one multiplexed connection run side by side. A toy reply is its request's length.
#include <set>

#include "tests/unit/net/toy_server.h"

using std::string;

class ConcurrentCalls : public ToyServer {
 protected:
  static void Open(Client &client) { ASSERT_EQ(client.Ask("&"), "1"); }

  void Block(Client &client, int count) {
    int expected = multiplexed.blocked + count;
    client.Send(Repeat("!block\n", count));
    ASSERT_TRUE(Eventually([&] { return multiplexed.blocked == expected; }));
  }

  static string Repeat(const string &text, int count) {
    string all;
    for (int i = 0; i < count; i++)
      all += text;
    return all;
  }
};

using MultiplexedCalls = ConcurrentCalls;  // too slow under ThreadSanitizer

TEST_F(ConcurrentCalls, ABlockedCallHoldsUpNeitherLaterCallsNorThoseSentWithIt) {
  Client client(port);
  EXPECT_EQ(client.Ask("&\n!block\n!"), "1");
  EXPECT_EQ(client.ReadUntil("\n"), "1");
  EXPECT_EQ(client.Ask("!big 1000000").size(), 1000000U);
  multiplexed.released = true;
  EXPECT_EQ(client.ReadUntil("\n"), "6");
}

TEST_F(ConcurrentCalls, NorDoesOneThatBeganInABlockingRead) {
  Client client(port);
  for (int round = 0; round < 3; round++) {
    for (int i = 0; i < 100; i++)
      Open(client);
    multiplexed.released = false;
    Block(client, 1);
    EXPECT_EQ(client.Ask("!a"), "2");
    multiplexed.released = true;
    EXPECT_EQ(client.ReadUntil("\n"), "6");
  }
}

TEST_F(ConcurrentCalls, CallsBeyondTheLimitWaitAndOtherClientsDoNot) {
  Client client(port), other(port);
  Open(client);
  client.Send(Repeat("!block\n", RG_MAX_CALLS_IN_FLIGHT + 10));
  ASSERT_TRUE(Eventually([&] { return multiplexed.blocked >= RG_MAX_CALLS_IN_FLIGHT; }));
  for (int i = 0; i < 100; i++)
    Open(other);
  EXPECT_EQ(multiplexed.blocked, RG_MAX_CALLS_IN_FLIGHT);
  multiplexed.released = true;
  client.EndSending();
  EXPECT_EQ(client.ReadToClose(), Repeat("6\n", RG_MAX_CALLS_IN_FLIGHT + 10));
}

TEST_F(ConcurrentCalls, EveryCallGetsOneWholeReply) {
  InParallel(4, [&](size_t seed) {
    Client client(port);
    Open(client);
    for (size_t round = 0; round < 60; round++) {
      std::multiset<string> expected, replies;
      string requests;
      for (size_t i = 0; i <= round % 20; i++) {
        size_t size = 1 + (round * 104729 + i * 7919 + seed) % (i % 7 == 3 ? 200000 : 200);
        requests += (i % 2 ? "!big " + std::to_string(size) : string(size, 'a')) + "\n";
        expected.insert(i % 2 ? string(size, 'x') : std::to_string(size));
      }
      std::thread sender([&] { client.Send(requests); });
      while (replies.size() < expected.size())
        replies.insert(client.ReadUntil("\n"));
      sender.join();
      ASSERT_TRUE(replies == expected) << "in round " << round;
    }
  });
}

TEST_F(MultiplexedCalls, LargeCallsThatTogetherPassTheBudgetTakeTurns) {
  Client client(port);
  Open(client);
  client.Send(Repeat("!big 12000000\n", 4));
  for (int i = 0; i < 4; i++)
    EXPECT_EQ(client.ReadUntil("\n").size(), 12000000U);
  client.Send(Repeat(Repeat(string(1000, 'a'), 12000) + "\n", 3));
  for (int i = 0; i < 3; i++)
    EXPECT_EQ(client.ReadUntil("\n"), "12000000");
  EXPECT_TRUE(Eventually([&] { return Stats().buffer_bytes < kMiB; }));
}

TEST_F(MultiplexedCalls, ARequestInTheOverflowSlotDoesNotWaitForCallsThatMayNeedTheSlot) {
  Client client(port);
  Open(client);
  Block(client, RG_MAX_CALLS_IN_FLIGHT);
  EXPECT_EQ(client.Ask(Repeat(string(1000, 'a'), 12000)), "12000000");
  multiplexed.released = true;
}

TEST_F(ConcurrentCalls, AFatalCallClosesTheConnectionAfterTheOthersAreAnswered) {
  Client client(port);
  Open(client);
  Block(client, 2);
  EXPECT_EQ(client.Ask("!fatal"), "6");
  multiplexed.released = true;
  EXPECT_EQ(client.ReadToClose(), "6\n6\n");
}

TEST_F(ConcurrentCalls, AllLearnThatTheirClientHasGone) {
  for (bool resets : {false, true}) {
    multiplexed.abandoned = 0;
    {
      Client client(port);
      Open(client);
      Block(client, 5);
      if (resets)
        client.Abort();
    }
    EXPECT_TRUE(Eventually([&] { return multiplexed.abandoned == 5 && Stats().connections == 0; }));
  }
}

TEST_F(ConcurrentCalls, ClientsThatVanishAtAnyMomentLeaveNothingBehind) {
  InParallel(4, [&](int) {
    for (int i = 0; i < 50; i++) {
      Client client(port);
      client.Send("&\n" + Repeat("!big 100000\n!\n", i % 10));
      client.ReadUntil("\n");
      client.Abort();
    }
  });
  EXPECT_TRUE(Eventually([&] { return Stats().connections == 0 && Stats().buffer_bytes < kMiB; }));
}

TEST_F(ConcurrentCalls, AClientThatNeverReadsIsEvictedWhileItsCallsRun) {
  Client non_reader(port), other(port);
  Open(non_reader);
  Block(non_reader, 2);
  non_reader.Send("!big 20000000\n");
  ASSERT_TRUE(Eventually([&] { return Stats().buffer_bytes > 19 * kMiB; }));
  EXPECT_EQ(other.Ask("!big 20000000").size(), 20000000U);
  EXPECT_EQ(Stats().evicted, 1U);
  EXPECT_TRUE(Eventually([&] { return multiplexed.abandoned == 2 && Stats().connections == 1; }));
}

TEST_F(ConcurrentCalls, StoppingFinishesThemAll) {
  Client idle(port), busy(port);
  Open(idle);
  Open(busy);
  Block(busy, 3);
  std::thread stopper(rg_server_stop, server);
  EXPECT_EQ(idle.ReadToClose(), "");
  multiplexed.released = true;
  EXPECT_EQ(busy.ReadToClose(), "6\n6\n6\n");
  stopper.join();
}
