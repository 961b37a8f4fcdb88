#include <gmock/gmock.h>

#include <random>

#include "ray/wire/client.hpp"
#include "ray/wire/gcs.hpp"
#include "ray/wire/protobuf.hpp"

namespace rayway::ray::wire {
namespace {

using namespace std::string_literals;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

std::string random_bytes(std::mt19937_64& random, std::size_t limit) {
  std::string bytes(random() % limit, '\0');
  // Small values are likelier to be tags and lengths that fit.
  for (char& byte : bytes) byte = static_cast<char>(random() % (random() % 2 == 0 ? 20 : 256));
  return bytes;
}

TEST(Protobuf, WritesTheBytesOfTheSpecificationsExamples) {
  EXPECT_EQ(integer_field(1, 150), "\x08\x96\x01");
  EXPECT_EQ(bytes_field(2, "testing"), "\x12\x07testing");
  EXPECT_EQ(integer_field(1, -2), "\x08\xfe\xff\xff\xff\xff\xff\xff\xff\xff\x01");
}

TEST(Protobuf, SkipsOtherFieldsAndTakesTheLastValue) {
  const std::string bytes = integer_field(1, 4) + "\x1d----\x21--------" + bytes_field(1, "x") +
                            integer_field(1, 5) + bytes_field(1, "y");
  const auto message = Message::parse(bytes);
  EXPECT_EQ(message->integer(1), 5);
  EXPECT_EQ(message->bytes(1), "y");
  EXPECT_THAT(message->repeated(1), ElementsAre("x", "y"));
  EXPECT_EQ(message->bytes(3), std::nullopt);
}

TEST(Protobuf, RefusesMalformedMessages) {
  for (const std::string& bytes :
       {"\x08"s, "\x08\x80"s, "\x12\x02x"s, "\x00\x01"s, "\x0b\x0c"s, "\x0f"s, "\x1d---"s,
        "\x08" + std::string(10, '\x80') + "\x01", "\x88\x80\x80\x80\x10\x01"s,
        "\x12\xff\xff\xff\xff\xff\xff\xff\xff\xff\x01"s}) {
    EXPECT_FALSE(Message::parse(bytes)) << ::testing::PrintToString(bytes);
  }
}

TEST(Protobuf, ReadsBackWhatItWritesAndNoTruncationOfIt) {
  std::mt19937_64 random(1);
  for (int round = 0; round < 500; ++round) {
    const auto number = static_cast<std::uint32_t>(1 + (random() % ((1U << 29U) - 1)));
    const std::uint64_t value = random() >> (random() % 64);
    const std::string text = random_bytes(random, 300);
    const std::string last = bytes_field(number, text);
    const std::string bytes = integer_field(number, static_cast<std::int64_t>(value)) + last;
    ASSERT_EQ(Message::parse(bytes)->integer(number), value);
    ASSERT_EQ(Message::parse(bytes)->bytes(number), text);
    ASSERT_FALSE(Message::parse(last.substr(0, 1 + (random() % (last.size() - 1)))));
  }
}

TEST(ClientWire, SortsCallsByPath) {
  EXPECT_EQ(client_call("/ray.rpc.RayletDriver/ClusterInfo"), ClientCall::cluster_info);
  EXPECT_EQ(client_call("/ray.rpc.RayletDataStreamer/Datapath"), ClientCall::datapath);
  EXPECT_EQ(client_call("/ray.rpc.RayletLogStreamer/Logstream"), ClientCall::logstream);
  EXPECT_EQ(client_call("/ray.rpc.RayletDriver/KVPut"), ClientCall::other);
  EXPECT_EQ(client_call(gcs_path::start_sync), std::nullopt);
}

TEST(ClientWire, KnowsThePingAsRaySendsAndAnswersIt) {
  EXPECT_EQ(read_info_type("\x08\x06"), InfoType::ping);
  EXPECT_EQ(read_info_type("\x08\x07"), InfoType::dashboard_url);
  EXPECT_EQ(read_info_type(""), InfoType::other);
  EXPECT_EQ(read_info_type("\x08\x06\x08"), InfoType::other);
  EXPECT_EQ(ping_response(), "\x12\x02{}");
}

TEST(ClientWire, ReplacesTheDashboardAddressOnlyIfThereIsOne) {
  const auto reply = [](std::string_view json) { return "\x08\x07" + bytes_field(2, json); };
  EXPECT_EQ(with_dashboard_address(reply(R"({"dashboard_url": "10.0.0.7:8265"})"), "gw/ns/a"),
            reply(R"({"dashboard_url":"gw/ns/a"})"));
  for (const char* json : {R"({"dashboard_url": null})", R"({"dashboard_url": ""})", "[]", "{"}) {
    EXPECT_EQ(with_dashboard_address(reply(json), "gw"), reply(json));
  }
}

TEST(ClientWire, ReadsADataRequestAsSoonAsItsKindIsIn) {
  const std::string init = integer_field(1, 300) + bytes_field(6, std::string(500, 'p'));
  for (std::size_t size = 0; size < 4; ++size)
    EXPECT_FALSE(read_data_request(init.substr(0, size)));
  EXPECT_EQ(read_data_request(init.substr(0, 4))->id, 300);
  EXPECT_TRUE(read_data_request(init.substr(0, 4))->is_init);
  EXPECT_TRUE(read_data_request(bytes_field(6, ""))->is_init);
  EXPECT_FALSE(read_data_request(integer_field(1, 2) + bytes_field(8, ""))->is_init);
  EXPECT_FALSE(read_data_request(std::string(20, '\xff')).value().is_init);
}

TEST(ClientWire, ReadsAndWritesAFailedInit) {
  EXPECT_EQ(to_data_response({.id = 1, .message = "no"}), "\x08\x01\x32\x04\x12\x02no");
  EXPECT_EQ(read_init_failure("\x08\x09\x32\x04\x12\x02no")->message, "no");
  EXPECT_EQ(read_init_failure("\x08\x09\x32\x00"s)->id, 9);
  EXPECT_FALSE(read_init_failure("\x08\x01\x32\x02\x08\x01"));
  EXPECT_FALSE(read_init_failure("\x08\x01\x2a\x00"s));
}

TEST(ClientWire, AProgressLineIsOneLineOnStandardError) {
  EXPECT_EQ(progress_line("hi"), "\x0a\x03hi\n" + integer_field(2, -2));
  EXPECT_EQ(progress_line("hi\n"), progress_line("hi"));
}

TEST(GcsWire, ReadsPlainVersionsOnly) {
  const auto reply = [](std::string_view json) { return "\x0a\x00"s + bytes_field(2, json); };
  EXPECT_EQ(read_runtime(reply(R"({"ray_version": "2.61.0", "python_version": "3.11.2"})")),
            (Runtime{"2.61.0", "3.11.2"}));
  EXPECT_FALSE(read_runtime(reply(R"({"ray_version": "2.61.0;id", "python_version": "3.11.2"})")));
  EXPECT_FALSE(read_runtime(reply("")));
  EXPECT_THAT(read_runtime(bytes_field(1, integer_field(1, 17))).error().message, HasSubstr("17"));
}

TEST(GcsWire, ReadsAClusterIdOfTheRightSize) {
  EXPECT_EQ(read_cluster_id(bytes_field(2, std::string(id_size, '\xaa'))), std::string(56, 'a'));
  EXPECT_FALSE(read_cluster_id(bytes_field(2, "short")));
}

TEST(GcsWire, FindsTheRayletOfTheLivingHead) {
  const auto node = [](const char* host, int port, bool head, bool dead) {
    return bytes_field(2, bytes_field(2, host) + integer_field(5, port) +
                              integer_field(7, dead ? 1 : 0) + integer_field(25, head ? 1 : 0));
  };
  const std::string others = node("worker", 1, false, false) + node("old", 2, true, true) +
                             node("absurd", 70'000, true, false);
  EXPECT_EQ(read_head_raylet(others + node("head", 3, true, false)), (Raylet{"head", 3}));
  EXPECT_THAT(read_head_raylet(others).error().message, HasSubstr("not registered"));
}

TEST(GcsWire, ListsLiveNodesOnlyWithTheirHead) {
  const std::string worker =
      bytes_field(2, bytes_field(1, "id") + bytes_field(2, "10.0.0.1") + bytes_field(13, "pod"));
  const std::string dead = bytes_field(2, integer_field(7, 1));
  const std::string head = bytes_field(2, integer_field(25, 1));
  EXPECT_THAT(read_live_nodes(worker + dead + head).value(),
              ElementsAre(Node{"id", "10.0.0.1", "pod"}, Node{.is_head = true}));
  EXPECT_FALSE(read_live_nodes(worker));
  EXPECT_FALSE(read_live_nodes(head + bytes_field(2, "\x08")));
}

TEST(Wire, NoReaderFindsMoreThanItsInputHolds) {
  std::mt19937_64 random(2);
  for (int round = 0; round < 20'000; ++round) {
    const std::string bytes = random_bytes(random, 40);
    ASSERT_TRUE(bytes.size() < 20 || read_data_request(bytes));
    ASSERT_EQ(with_dashboard_address(bytes, "gw"), bytes);
    ASSERT_FALSE(read_runtime(bytes));
    ASSERT_LE(read_init_failure(bytes).value_or({}).message.size(), bytes.size());
    ASSERT_LE(read_sync_updates(bytes, true).value_or({}).size(), bytes.size() / 2);
    for (const std::string_view id :
         read_node_ids(gcs_path::register_node, bytes, {}).value_or({})) {
      ASSERT_TRUE(bytes.contains(id));
    }
  }
}

}  // namespace
}  // namespace rayway::ray::wire
