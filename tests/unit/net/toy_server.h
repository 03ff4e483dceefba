// A running server with a toy protocol of lines that start with '!', and a toy HTTP handler.
#pragma once

#include <arpa/inet.h>
#include <gtest/gtest.h>
#include <sched.h>
#include <sys/socket.h>
#include <unistd.h>

#include <atomic>
#include <list>
#include <string>
#include <thread>

#include "server/http/rg-http.h"
#include "server/net/rg-server.h"

constexpr size_t kMiB = 1 << 20;

template <typename Condition>
bool Eventually(Condition condition) {
  for (int i = 0; i < 20000 && !condition(); i++)
    g_usleep(1000);
  return condition();
}

inline std::string Text(RgSlice bytes) {
  return bytes.len ? std::string(reinterpret_cast<const char *>(bytes.data), bytes.len) : "";
}

template <typename Job>
void InParallel(int count, Job job) {
  std::list<std::thread> threads;
  for (int i = 0; i < count; i++)
    threads.emplace_back(job, i);
  for (auto &thread : threads)
    thread.join();
}

class Client {
 public:
  explicit Client(guint16 port) : fd_(socket(AF_INET, SOCK_STREAM, 0)) {
    timeval timeout = {30, 0};
    setsockopt(fd_, SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof timeout);
    sockaddr_in address = {AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}, {}};
    EXPECT_EQ(connect(fd_, reinterpret_cast<sockaddr *>(&address), sizeof address), 0);
  }
  Client(const Client &) = delete;
  ~Client() { close(fd_); }

  bool Send(const std::string &bytes) const {
    return send(fd_, bytes.data(), bytes.size(), MSG_NOSIGNAL) == static_cast<ssize_t>(bytes.size());
  }

  void EndSending() const { shutdown(fd_, SHUT_WR); }

  // Makes the close a reset.
  void Abort() const {
    linger at_once = {1, 0};
    setsockopt(fd_, SOL_SOCKET, SO_LINGER, &at_once, sizeof at_once);
  }

  // Up to and without `end`, or all that came before the connection closed.
  std::string ReadUntil(const std::string &end) {
    size_t at = received_.find(end);
    char piece[65536];
    while (at == std::string::npos) {
      ssize_t size = recv(fd_, piece, sizeof piece, 0);
      if (size <= 0)
        break;
      size_t from = received_.size() - std::min(received_.size(), end.size());
      at = received_.append(piece, size).find(end, from);
    }
    std::string text = received_.substr(0, at);
    received_.erase(0, at == std::string::npos ? at : at + end.size());
    return text;
  }

  std::string ReadToClose() { return ReadUntil("\x01 never sent"); }

  std::string Ask(const std::string &line) {
    Send(line + "\n");
    return ReadUntil("\n");
  }

 private:
  int fd_;
  std::string received_;
};

// "!big N" answers N bytes, "!block" waits for `released`, "!later" counts after its reply, and "!pinned" answers 1 on
// a thread that has only one core. All else gets its length.
// A connection whose first byte is '&' instead is multiplexed.
struct ToyProtocol : RgProtocol {
  std::atomic<int> blocked{0}, abandoned{0}, followed_up{0}, sessions{0};
  std::atomic<bool> released{false};

  struct Session {
    ToyProtocol *toy;
    size_t searched;
  };

  ToyProtocol() : RgProtocol() {
    recognise = [](RgProtocol *, RgSlice first) { return first.data[0] == '!' ? RG_MATCH_YES : RG_MATCH_NO; };
    open = [](RgProtocol *self, RgSlice) -> gpointer {
      static_cast<ToyProtocol *>(self)->sessions++;
      return new Session{static_cast<ToyProtocol *>(self), 0};
    };
    close = [](gpointer session) {
      static_cast<Session *>(session)->toy->sessions--;
      delete static_cast<Session *>(session);
    };
    serve = [](gpointer data, RgCall *call, RgReceived *input) {
      auto *session = static_cast<Session *>(data);
      auto *end = static_cast<guint8 *>(memchr(input->data + session->searched, '\n', input->len - session->searched));
      session->searched = end ? 0 : input->len;
      if (end == nullptr)
        return RG_STEP_NEED_INPUT;
      input->used = end - input->data + 1;
      rg_call_begin(call, "toy", "line");
      rg_call_end(call, !session->toy->Answer(call, rg_slice(input->data, input->used - 1)));
      rg_buffer_append_byte(call->out, '\n');
      return RG_STEP_ANSWERED;
    };
  }

  void Multiplex() {
    recognise = [](RgProtocol *, RgSlice first) { return first.data[0] == '&' ? RG_MATCH_YES : RG_MATCH_NO; };
    measure_request = [](gpointer, RgSlice input) -> gsize {
      auto *end = static_cast<const guint8 *>(memchr(input.data, '\n', input.len));
      return end ? end - input.data + 1 : 0;
    };
    serve = [](gpointer session, RgCall *call, RgReceived *input) {
      if (input->data[input->len - 1] != '\n')
        return RG_STEP_NEED_INPUT;
      RgSlice line = rg_slice(input->data, input->len - 1);
      static_cast<Session *>(session)->toy->Answer(call, line);
      rg_buffer_append_byte(call->out, '\n');
      return rg_slice_is(line, "!fatal") ? RG_STEP_CLOSE : RG_STEP_ANSWERED;
    };
  }

  bool Answer(RgCall *call, RgSlice line) {
    std::string start = Text(rg_slice(line.data, std::min<size_t>(line.len, 20)));
    if (start.rfind("!big ", 0) == 0)
      return AnswerBig(call, std::stoul(start.substr(5)));
    if (start.rfind("!charge ", 0) == 0) {  // holds that much outside its buffers, and then blocks
      if (!rg_call_charge(call, std::stoul(start.substr(8)), nullptr))
        return false;
      start = "!block";
    }
    if (start == "!block") {
      blocked++;
      Eventually([&] { return released || rg_call_is_abandoned(call); });
      abandoned += released ? 0 : 1;
    }
    if (start == "!pinned") {
      cpu_set_t mask;
      sched_getaffinity(0, sizeof mask, &mask);
      rg_buffer_append_printf(call->out, "%d", CPU_COUNT(&mask) == 1);
      return true;
    }
    if (start == "!later")
      rg_call_after_reply(
          call, [](gpointer self) { static_cast<ToyProtocol *>(self)->followed_up++; }, this);
    rg_buffer_append_printf(call->out, "%zu", line.len);
    return true;
  }

  static bool AnswerBig(RgCall *call, size_t size) {
    size_t start = call->out->len;
    g_autoptr(GError) error = nullptr;
    while (call->out->len - start < size) {
      size_t piece = std::min<size_t>(size - (call->out->len - start), 50000);
      if (!rg_call_reserve(call, piece, &error)) {
        call->out->len = start;
        rg_buffer_append_text(call->out, error->message);
        return false;
      }
      memset(rg_buffer_room(call->out, piece), 'x', piece);
      call->out->len += piece;
    }
    return true;
  }
};

// Streams the query's letters one at a time: '-' gives an empty piece, '!' a failure, and '*' never ends.
struct ToyStream : RgHttpStream {
  std::string letters;
  std::atomic<int> *live;

  ToyStream(std::string text, std::atomic<int> *count) : RgHttpStream(), letters(std::move(text)), live(count) {
    ++*live;
    free = [](RgHttpStream *self) {
      --*static_cast<ToyStream *>(self)->live;
      delete static_cast<ToyStream *>(self);
    };
    next = [](RgHttpStream *stream, RgCall *call, gboolean *finished, GError **error) -> gboolean {
      std::string &rest = static_cast<ToyStream *>(stream)->letters;
      char letter = rest[0];
      if (letter != '-')
        rg_buffer_append_text(call->out, std::string(letter == '*' ? 100000 : 1, letter).c_str());
      rest.erase(0, letter == '*' ? 0 : 1);
      *finished = rest.empty();
      return letter != '!' || rg_fail(error, RG_ERROR_IO, "as asked");
    };
  }
};

// Answers "METHOD|path|query|X-Word|body", and for the path /stream goes on with a ToyStream.
struct ToyHandler : RgHttpHandler {
  std::atomic<int> streams{0};

  ToyHandler() : RgHttpHandler() {
    handle = [](RgHttpHandler *self, RgCall *call, const RgHttpRequest *request, RgHttpReply *reply) -> gboolean {
      if (Text(request->path) == "/stream") {
        rg_buffer_append_text(call->out, "start");
        reply->stream = new ToyStream(Text(request->query), &static_cast<ToyHandler *>(self)->streams);
        return TRUE;
      }
      std::string echo = std::string(request->method) + "|" + Text(request->path) + "|" + Text(request->query) + "|" +
                         Text(rg_http_request_header(request, "x-word")) + "|" + Text(request->body) + ";";
      rg_buffer_append(call->out, echo.data(), echo.size());
      return TRUE;
    };
  }
};

class ToyServer : public testing::Test {
 protected:
  void SetUp() override {
    RgServerOptions options = {nullptr, nullptr, nullptr, listeners, 32 * kMiB, 2, FALSE, 60000, 0};
    multiplexed.Multiplex();
    server = rg_server_new(&options);
    RgListener *listener = rg_listener_bind("127.0.0.1", 0, 0, nullptr);
    port = listener->address.port;
    g_ptr_array_add(listeners, listener);
    ASSERT_TRUE(rg_server_start(server, protocols, nullptr));
  }

  void TearDown() override {
    rg_server_free(server);
    g_ptr_array_unref(listeners);
    g_free(http);
    EXPECT_EQ(toy.sessions, 0);
    EXPECT_EQ(multiplexed.sessions, 0);
    EXPECT_EQ(handler.streams, 0);
  }

  RgServerStats Stats() { return rg_server_stats(server); }

  ToyProtocol toy, multiplexed;
  ToyHandler handler;
  RgHttpHandler *const handlers[2] = {&handler, nullptr};
  RgProtocol *http = rg_http_protocol_new(RgHttpGuard{}, handlers);
  RgProtocol *const protocols[4] = {http, &toy, &multiplexed, nullptr};
  GPtrArray *listeners = g_ptr_array_new_with_free_func(reinterpret_cast<GDestroyNotify>(rg_listener_free));
  RgServer *server = nullptr;
  guint16 port = 0;
};
