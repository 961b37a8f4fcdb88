#include "http/url.hpp"

#include <gtest/gtest.h>

#include <random>

#include "http/proxy.hpp"

namespace rayway::http {
namespace {

TEST(Url, IsSplitIntoItsParts) {
  EXPECT_EQ(parse_url("HTTPS://me:p%40ss@Example.COM:6443/k8s?a=b#c"),
            (Url{true, "me:p@ss", {"example.com", 6443}, "/k8s?a=b"}));
  EXPECT_EQ(parse_url("http://[::1]"), (Url{false, "", {"::1", 80}, ""}));
  EXPECT_EQ(parse_url("https://me:secret@[fd00::1]:443/x")->text(), "https://[fd00::1]/x");
  EXPECT_EQ(parse_address(":8080"), (Address{"", 8080}));
}

TEST(Url, IsRefusedWhenMalformed) {
  for (const char* text : {"", "http", "host:80", "ftp://host", "http://", "http://h:65536",
                           "http://h:", "http://::1", "http://[::1", "http://[h]", "http://a b",
                           "http://h/\r\nX:y", "http://%4@h", "http://%-1@h"}) {
    EXPECT_FALSE(parse_url(text)) << text;
  }
}

TEST(Url, AnyThatParsesSurvivesPrinting) {
  std::mt19937 random(1);
  constexpr std::string_view alphabet = "aA1.:[]/?#@%";
  int parsed = 0;
  for (int round = 0; round < 20000; ++round) {
    std::string text = "https://";
    for (auto n = random() % 10; n > 0; --n) text += alphabet[random() % alphabet.size()];
    auto url = parse_url(text);
    if (!url) continue;
    ++parsed;
    url->user_info.clear();
    ASSERT_EQ(parse_url(url->text()), url) << text;
  }
  EXPECT_GT(parsed, 1000);
}

TEST(Url, EveryByteSurvivesPercentEncoding) {
  std::string bytes;
  for (int byte = 0; byte < 256; ++byte) bytes += static_cast<char>(byte);
  EXPECT_EQ(parse_url("http://" + percent_encode(bytes) + "@host")->user_info, bytes);
}

TEST(Proxy, IsBypassedForListedServersAndLoopback) {
  const auto direct = [](const char* host) {
    return bypasses_proxy({host, 443}, "a.test, .b.test,*.c.test,d.test:80,10.96.0.0/12,fd00::/8");
  };
  for (const char* host : {"a.test", "x.a.test", "x.b.test", "x.c.test", "10.111.0.1", "fd12::1",
                           "localhost", "127.0.0.2", "::1"}) {
    EXPECT_TRUE(direct(host)) << host;
  }
  for (const char* host : {"xa.test", "b.test", "d.test", "10.112.0.1", "fe00::1", "253.0.0.1"}) {
    EXPECT_FALSE(direct(host)) << host;
  }
  EXPECT_TRUE(bypasses_proxy({"any.test", 443}, "*"));
}

TEST(Proxy, MustSpeakPlainHttp) {
  EXPECT_EQ(parse_proxy_url("proxy.test:3128")->address, (Address{"proxy.test", 3128}));
  EXPECT_FALSE(parse_proxy_url("socks5://proxy.test"));
  EXPECT_FALSE(parse_proxy_url("https://proxy.test"));
}

}  // namespace
}  // namespace rayway::http
