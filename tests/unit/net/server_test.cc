// What the real front ends cannot be made to do on demand: block, stream, fail half-way, or answer with any size.
#include "tests/unit/net/toy_server.h"

using std::string;
using ConcurrentServer = ToyServer;

TEST_F(ConcurrentServer, LosesNoWakeUpAndCountsEveryCall) {
  InParallel(8, [&](int seed) {
    Client client(port);
    for (size_t i = 0; i < 500; i++) {
      size_t size = 1 + (i * 7919 + seed) % (i % 50 ? 200 : 200000);
      client.Send("!");
      ASSERT_EQ(client.Ask(string(size - 1, 'a')), std::to_string(size));
    }
  });
  g_autoptr(GArray) methods = rg_metrics_read(rg_server_metrics(server));
  ASSERT_EQ(methods->len, 1U);
  EXPECT_EQ(g_array_index(methods, RgMethodCounts, 0).calls, 4000U);
}

TEST_F(ConcurrentServer, AWorkerInABlockingReadMissesNothing) {
  Client lone(port), other(port);
  auto chatter = [&] {
    for (int i = 0; i < 100; i++)
      ASSERT_EQ(lone.Ask("!"), "1");
  };
  chatter();
  EXPECT_EQ(other.Ask("!a"), "2");
  chatter();
  EXPECT_EQ(lone.Ask("!big 8000000").size(), 8000000U);
  chatter();
  g_usleep(50000);
  chatter();
  lone.Send("!last\n");
  lone.EndSending();
  EXPECT_EQ(lone.ReadToClose(), "5\n");
}

TEST_F(ConcurrentServer, AnswersAClientThatHasEndedItsSideAndThenCloses) {
  for (int i = 0; i < 200; i++) {
    Client client(port);
    client.Send("!\n!a\n!unfinished");
    client.EndSending();
    ASSERT_EQ(client.ReadToClose(), "1\n2\n");
  }
}

TEST_F(ConcurrentServer, BlockedCallsHoldUpNobodyAndTheirThreadsParkAfterwards) {
  std::list<Client> blockers;
  for (int i = 0; i < 40; i++)
    blockers.emplace_back(port).Send("!block\n");
  ASSERT_TRUE(Eventually([&] { return toy.blocked == 40; }));
  Client other(port);
  EXPECT_EQ(other.Ask("!"), "1");

  toy.released = true;
  for (Client &blocker : blockers)
    EXPECT_EQ(blocker.ReadUntil("\n"), "6");
  EXPECT_TRUE(Eventually([&] { return Client(port).Ask("!") == "1" && Stats().workers == 2; }));
}

TEST_F(ConcurrentServer, ACallLearnsThatItsClientHasGone) {
  {
    Client client(port);
    client.Send("!block\n");
    ASSERT_TRUE(Eventually([&] { return toy.blocked == 1; }));
  }
  EXPECT_TRUE(Eventually([&] { return toy.abandoned == 1 && Stats().connections == 0; }));
}

TEST_F(ConcurrentServer, WorkLeftForAfterTheReplyRunsOnceEach) {
  Client client(port);
  EXPECT_EQ(client.Ask("!later\n!later\n!later"), "6");
  EXPECT_TRUE(Eventually([&] { return toy.followed_up == 3; }));
}

TEST_F(ConcurrentServer, StoppingFinishesTheCallsInFlight) {
  Client idle(port), stalled(port), busy(port);
  stalled.Send("!never ends");
  busy.Send("!block\n");
  ASSERT_TRUE(Eventually([&] { return toy.blocked == 1; }));
  std::thread stopper(rg_server_stop, server);
  EXPECT_EQ(idle.ReadToClose(), "");
  toy.released = true;
  EXPECT_EQ(busy.ReadToClose(), "6\n");
  stopper.join();
}

TEST_F(ToyServer, LargeCallsThatTogetherPassTheBudgetTakeTurns) {
  const string line = "!" + string(20 * kMiB, 'a');
  InParallel(4, [&](int) {
    Client client(port);
    EXPECT_EQ(client.Ask(line), std::to_string(line.size()));
    EXPECT_EQ(client.Ask("!big 20000000").size(), 20000000U);
  });
  EXPECT_EQ(Stats().evicted, 0U);
  EXPECT_TRUE(Eventually([&] { return Stats().buffer_bytes < kMiB; }));
}

TEST_F(ConcurrentServer, ParsedRequestsThatTogetherPassTheBudgetTakeTurns) {
  Client first(port), second(port), other(port);
  first.Send("!charge 20000000\n");
  ASSERT_TRUE(Eventually([&] { return toy.blocked == 1; }));
  EXPECT_GE(Stats().buffer_bytes, 20000000U);
  second.Send("!charge 20000000\n");
  for (int i = 0; i < 100; i++)
    ASSERT_EQ(other.Ask("!"), "1");
  EXPECT_EQ(toy.blocked, 1);
  toy.released = true;
  EXPECT_EQ(first.ReadUntil("\n"), "16");
  EXPECT_EQ(second.ReadUntil("\n"), "16");
  EXPECT_TRUE(Eventually([&] { return Stats().buffer_bytes < kMiB; }));
}

TEST_F(ToyServer, AReplyBeyondTheLimitIsAnErrorAndTheConnectionGoesOn) {
  Client client(port);
  EXPECT_NE(client.Ask("!big 30000000").find("limit of 24 MiB: ask for fewer rows"), string::npos);
  EXPECT_EQ(client.Ask("!"), "1");
}

TEST_F(ConcurrentServer, AClientThatNeverReadsLosesItsMemoryOnlyWhenAnotherNeedsIt) {
  Client non_reader(port), other(port);
  non_reader.Send("!big 20000000\n");
  ASSERT_TRUE(Eventually([&] { return Stats().buffer_bytes > 19 * kMiB; }));
  EXPECT_EQ(other.Ask("!big 1000000").size(), 1000000U);
  EXPECT_EQ(Stats().evicted, 0U);
  EXPECT_EQ(other.Ask("!big 20000000").size(), 20000000U);
  EXPECT_EQ(Stats().evicted, 1U);
  EXPECT_LT(non_reader.ReadToClose().size(), 20000000U);
}

TEST_F(ToyServer, HttpIsReadAlikeWhereverItIsCut) {
  const string requests =
      "POST http://localhost/a%20b?c=d HTTP/1.1\r\nX-Empty:\r\nX-Word: two words \r\nTransfer-Encoding: chunked\r\n\r\n"
      "3;x=y\r\nabc\r\n2\r\nde\r\n0\r\nX-Word: trailer\r\n\r\n"
      "\r\nPUT /u HTTP/1.1\r\nConnection: Upgrade\r\nUpgrade: h2c\r\nContent-Length: 2\r\n\r\nfg"
      "GET /é/ü?ß HTTP/1.1\nX-Word: bare LF\n\n";
  RgCall *call = rg_call_new_detached(nullptr);
  for (size_t piece = 1; piece <= requests.size(); piece++) {
    gpointer session = http->open(http, rg_slice_of_text("POST "));
    string pending;
    call->out->len = 0;
    for (size_t sent = 0; sent < requests.size(); sent += piece) {
      pending += requests.substr(sent, piece);
      for (RgStep step = RG_STEP_ANSWERED; step == RG_STEP_ANSWERED && !pending.empty();) {
        RgReceived input = {reinterpret_cast<guint8 *>(pending.data()), pending.size(), 0};
        step = http->serve(session, call, &input);
        pending = pending.substr(input.used, input.len - input.used);
      }
    }
    http->close(session);
    string replies = Text(rg_slice(call->out->data, call->out->len));
    EXPECT_NE(replies.find("\r\n\r\nPOST|/a%20b|c=d|two words|abcde;HTTP/1.1 200"), string::npos) << replies;
    EXPECT_NE(replies.find("\r\n\r\nPUT|/u|||fg;"), string::npos) << replies;
    EXPECT_NE(replies.find("\r\n\r\nGET|/é/ü|ß|bare LF|;"), string::npos) << replies;
  }
  rg_call_free_detached(call);
}

TEST_F(ToyServer, HttpStreamsInChunksAndKeepsTheConnection) {
  Client client(port);
  client.Send("GET /stream?a-b HTTP/1.1\r\n\r\nHEAD /stream?* HTTP/1.1\r\n\r\nGET /next HTTP/1.1\r\n\r\n");
  EXPECT_NE(client.ReadUntil("\r\n\r\n").find("Transfer-Encoding: chunked"), string::npos);
  EXPECT_EQ(client.ReadUntil("\r\n0\r\n\r\n"), "00000005\r\nstart\r\n00000001\r\na\r\n00000001\r\nb");
  client.ReadUntil("\r\n\r\n");
  EXPECT_EQ(client.ReadUntil("\r\n"), "HTTP/1.1 200 OK");
  EXPECT_NE(client.ReadUntil(";").find("GET|/next"), string::npos);
}

TEST_F(ToyServer, AnHttp10StreamEndsWithTheConnection) {
  Client client(port);
  client.Send("GET /stream?ab HTTP/1.0\r\nConnection: keep-alive\r\n\r\n");
  EXPECT_NE(client.ReadUntil("\r\n\r\n").find("Connection: close"), string::npos);
  EXPECT_EQ(client.ReadToClose(), "startab");
}

TEST_F(ToyServer, AFailedStreamHasNoLastChunk) {
  Client client(port);
  client.Send("GET /stream?a!b HTTP/1.1\r\n\r\n");
  client.ReadUntil("\r\n\r\n");
  EXPECT_EQ(client.ReadToClose(), "00000005\r\nstart\r\n00000001\r\na\r\n");
}

TEST_F(ToyServer, AnEndlessStreamRunsOnlyAsFastAsItsClientReads) {
  {
    Client client(port);
    client.Send("GET /stream?* HTTP/1.1\r\n\r\n");
    client.ReadUntil("***");
    // Far more than the socket holds, so the stream has to pause and resume.
    for (int i = 0; i < 200; i++) {
      ASSERT_EQ(client.ReadUntil("*\r\n").back(), '*');
      ASSERT_LT(Stats().buffer_bytes, kMiB);
    }
  }
  EXPECT_TRUE(Eventually([&] { return handler.streams == 0; }));
}
