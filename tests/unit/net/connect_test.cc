#include <gtest/gtest.h>
#include <poll.h>
#include <unistd.h>

#include "base/net/rg-connect.h"

namespace {

int WaitUntilWritable(int fd, gconstpointer) {
  pollfd watched = {fd, POLLOUT, 0};
  return poll(&watched, 1, 10000) == 1 ? 0 : ETIMEDOUT;
}

/* A socket that is bound to a free port of 127.0.0.1, and does not listen yet. */
class Connect : public testing::Test {
 protected:
  void SetUp() override {
    g_autoptr(GSocketAddress) any_port = g_inet_socket_address_new_from_string("127.0.0.1", 0);
    ASSERT_TRUE(g_socket_bind(server_, any_port, FALSE, nullptr));
    address_ = g_socket_get_local_address(server_, nullptr);
  }
  void TearDown() override {
    g_clear_object(&address_);
    g_object_unref(server_);
  }

  GSocket *server_ = g_socket_new(G_SOCKET_FAMILY_IPV4, G_SOCKET_TYPE_STREAM, G_SOCKET_PROTOCOL_TCP, nullptr);
  GSocketAddress *address_ = nullptr;
};

TEST_F(Connect, TriesEachAddressOfAName) {
  ASSERT_TRUE(g_socket_listen(server_, nullptr));
  g_autoptr(GSocketConnectable) target =
      g_network_address_new("localhost", g_inet_socket_address_get_port(G_INET_SOCKET_ADDRESS(address_)));
  int fd = rg_connect(target, WaitUntilWritable, nullptr, nullptr);
  ASSERT_GE(fd, 0);
  close(fd);
}

TEST_F(Connect, ReportsARefusalByCode) {
  g_autoptr(GError) error = nullptr;
  EXPECT_EQ(rg_connect(address_, WaitUntilWritable, nullptr, &error), -1);
  EXPECT_TRUE(g_error_matches(error, G_IO_ERROR, G_IO_ERROR_CONNECTION_REFUSED));
}

TEST_F(Connect, GivesUpWhenTheWaitDoes) {
  ASSERT_TRUE(g_socket_listen(server_, nullptr));
  g_autoptr(GError) error = nullptr;
  RgConnectWait *cancel = [](int, gconstpointer) { return ECANCELED; };
  EXPECT_EQ(rg_connect(address_, cancel, nullptr, &error), -1);
  EXPECT_TRUE(g_error_matches(error, G_IO_ERROR, G_IO_ERROR_CANCELLED));
}

}  // namespace
