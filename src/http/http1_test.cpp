#include "http/http1.hpp"

#include <gtest/gtest.h>

#include <random>

namespace rayway::http {
namespace {

constexpr std::string_view chunked =
    "HTTP/1.1 100 Continue\r\n\r\n"
    "HTTP/1.1 201 Created\r\nTransfer-Encoding: chunked\r\nRetry-After: 3\r\n\r\n"
    "5\r\nhello\r\n6;x=y\r\n world\r\n0\r\nTrailer: ignored\r\n\r\n";

template <class Message>
base::Result<> feed_in_pieces(Parser<Message>& parser, std::string_view text,
                              std::mt19937& random) {
  while (!text.empty()) {
    const std::string_view piece = text.substr(0, 1 + (random() % 20));
    if (auto fed = parser.feed(piece); !fed) return fed;
    text.remove_prefix(piece.size());
  }
  return {};
}

TEST(Http1, AChunkedResponseReadsTheSameHoweverItIsCut) {
  std::mt19937 random(1);
  for (int round = 0; round < 500; ++round) {
    Parser<Response> parser({});
    ASSERT_TRUE(feed_in_pieces(parser, std::string(chunked) + "next", random));
    ASSERT_TRUE(parser.done() && parser.keep_alive());
    ASSERT_EQ(parser.message().status, 201);
    ASSERT_EQ(find_header(parser.message().headers, "retry-after"), "3");
    ASSERT_EQ(parser.message().body, "hello world");
    ASSERT_EQ(parser.rest(), "next");
  }
}

TEST(Http1, ARequestSurvivesSerializing) {
  std::mt19937 random(2);
  for (int round = 0; round < 500; ++round) {
    Request request{.method = "PUT", .target = "/a?b", .body = std::string(random() % 200, ' ')};
    for (char& byte : request.body) byte = static_cast<char>(random());
    Parser<Request> parser({});
    ASSERT_TRUE(feed_in_pieces(parser, serialize(request, "h").value(), random));
    request.headers = {{"Host", "h"}, {"Content-Length", std::to_string(request.body.size())}};
    ASSERT_TRUE(parser.done());
    ASSERT_EQ(parser.message(), request);
  }
}

TEST(Http1, ATruncatedResponseIsNeverComplete) {
  for (std::size_t length = 1; length < chunked.size(); ++length) {
    Parser<Response> parser({});
    ASSERT_TRUE(parser.feed(chunked.substr(0, length)));
    ASSERT_FALSE(parser.feed("")) << length;
  }
}

TEST(Http1, ABodyWithoutALengthEndsWithTheStream) {
  Parser<Response> parser({});
  ASSERT_TRUE(parser.feed("HTTP/1.1 200 OK\r\n\r\nall of it"));
  EXPECT_FALSE(parser.done());
  ASSERT_TRUE(parser.feed(""));
  EXPECT_EQ(parser.message().body, "all of it");
  EXPECT_FALSE(parser.keep_alive());
}

TEST(Http1, InputPastALimitIsRefused) {
  const std::string filler(200, '1');
  for (const std::string& text :
       {"GET /" + filler, "GET / HTTP/1.1\r\nA: " + filler + "\r\n\r\n",
        std::string("GET / HTTP/1.1\r\na:\r\nb:\r\nc:\r\nd:\r\n\r\n"),
        "PUT / HTTP/1.1\r\nContent-Length: 200\r\n\r\n" + filler,
        "PUT / HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n1;a=" + filler}) {
    EXPECT_FALSE(Parser<Request>({.header_bytes = 100, .body_bytes = 100}).feed(text)) << text;
  }
}

TEST(Http1, ALineBreakCannotForgeAHeader) {
  EXPECT_FALSE(serialize(Request{.target = "/\r\nA: b"}, "h"));
  EXPECT_FALSE(serialize(Request{.headers = {{"A", "b\nC: d"}}}, "h"));
}

}  // namespace
}  // namespace rayway::http
