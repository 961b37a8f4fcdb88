#include <gtest/gtest.h>

#include <chrono>
#include <format>
#include <random>
#include <string>
#include <utility>
#include <vector>

#include "kube/condition.hpp"
#include "kube/container.hpp"
#include "kube/quantity.hpp"
#include "kube/syntax.hpp"
#include "kube/testing.hpp"

namespace rayway::kube {
namespace {

using namespace std::chrono_literals;
using testing::yaml;

Quantity amount(std::string_view text) { return Quantity::parse(text).value(); }

TEST(Quantity, IsSpelledAsKubernetesSpellsIt) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"0Gi", "0"},         {"0.5", "500m"},     {".5", "500m"},
      {"5.", "5"},          {"+1", "1"},         {"-1.5", "-1500m"},
      {"1000m", "1"},       {"1000", "1k"},      {"1024", "1024"},
      {"1024Mi", "1Gi"},    {"1.5Gi", "1536Mi"}, {"0.5Ki", "512"},
      {"0.1Ki", "102400m"}, {"1E", "1E"},        {"1E3", "1e3"},
      {"1e+4", "10e3"},     {"1e-3", "1e-3"},    {"0.1n", "1n"},
      {"1e-99", "1e-9"},    {"7Ei", "7Ei"},      {"9Ei", "9223372036854775807"}};
  for (const auto& [text, canonical] : cases) EXPECT_EQ(amount(text).text(), canonical) << text;
}

TEST(Quantity, RefusesWhatKubernetesRefuses) {
  for (const char* text : {"", "Gi", "1 Gi", " 1", "1K", "1ki", "1GB", "1.2.3", "--1", "1e", "1+",
                           "1-", "1e+", "1e+-3", "1ex+", "1e1.5", "0x10", "1e99999999999"}) {
    EXPECT_FALSE(Quantity::parse(text)) << text;
  }
}

TEST(Quantity, RoundsUpAddsAndSaturates) {
  EXPECT_EQ(amount("1001m").rounded_up(), 2);
  EXPECT_EQ(amount("2Gi").rounded_up(), 2147483648);
  EXPECT_EQ((Quantity() += amount("512Mi") * 4).text(), "2Gi");
  EXPECT_EQ((amount("1G") += amount("1Gi")).text(), "2073741824");
  EXPECT_EQ((amount("7Ei") * INT64_MAX).rounded_up(), INT64_MAX);
  EXPECT_EQ(Quantity::read(yaml("0.25")).text(), "250m");
  EXPECT_EQ(Quantity::read(yaml("2")).text(), "2");
  EXPECT_TRUE(Quantity::read(yaml("[1]")).is_zero());
}

TEST(Quantity, WhateverParsesSurvivesARoundTrip) {
  constexpr std::string_view letters = "00112345678999..+-eEimnKMGk";
  std::mt19937 random(1);
  int parsed = 0;
  for (int round = 0; round < 50'000; ++round) {
    std::string text(1 + (random() % 7), ' ');
    for (char& letter : text) letter = letters[random() % letters.size()];
    const auto first = Quantity::parse(text);
    if (!first) continue;
    ++parsed;
    ASSERT_TRUE((amount(first->text()) += *first * -1).is_zero()) << text;
  }
  EXPECT_GT(parsed, 5'000);
}

TEST(Conditions, MoveTheirTimeOnlyWithTheirStatusAndKeepOthers) {
  const json::value others = yaml(
      "[{type: Other, status: 'True', reason: R, message: m, lastTransitionTime: then, "
      "observedGeneration: 3}]");
  Conditions conditions = Conditions::read(others);
  conditions.set({"Ready", "False", "A", "a"}, base::Time(1s));
  conditions.set({"Ready", "False", "B", "b"}, base::Time(2s));
  EXPECT_EQ(*conditions.find("Ready"),
            (Condition{"Ready", "False", "B", "b", "1970-01-01T00:00:01Z"}));
  conditions.set({"Ready", "True", "C", ""}, base::Time(3s));
  EXPECT_TRUE(conditions.is_true("Ready"));
  EXPECT_EQ(conditions.find("Ready")->last_transition_time, "1970-01-01T00:00:03Z");
  conditions.remove("Ready");
  EXPECT_EQ(conditions.to_json(), others.as_array());
}

TEST(Conditions, AreMadeToFitTheSchema) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"", "Unknown"}, {"404", "Unknown"}, {"Init: error!", "Initerror"}, {"3rdTry", "rdTry"}};
  for (const auto& [given, stored] : cases) {
    Conditions conditions;
    conditions.set({"T", "True", given, std::string(40'000, 'x')}, {});
    EXPECT_EQ(conditions.find("T")->reason, stored);
    EXPECT_LE(conditions.find("T")->message.size(), 32'768);
  }
}

TEST(Syntax, FollowsKubernetes) {
  struct Case {
    std::string text;
    bool label_1035, subdomain, key, value;
  };
  for (const Case& c : std::vector<Case>{{"a-1", true, true, true, true},
                                         {"", false, false, false, true},
                                         {"1a", false, true, true, true},
                                         {"a.b", false, true, true, true},
                                         {"A_b", false, false, true, true},
                                         {"a..b", false, false, true, true},
                                         {"a-", false, false, false, false},
                                         {"a.", false, false, false, false},
                                         {"a b", false, false, false, false},
                                         {"ray.io/A_b", false, false, true, false},
                                         {"Ray.io/a", false, false, false, false},
                                         {"/a", false, false, false, false},
                                         {"a/", false, false, false, false},
                                         {"a/b/c", false, false, false, false},
                                         {std::string(63, 'a'), true, true, true, true},
                                         {std::string(64, 'a'), false, true, false, false},
                                         {std::string(254, 'a'), false, false, false, false}}) {
    EXPECT_EQ(is_dns_1035_label(c.text), c.label_1035) << c.text;
    EXPECT_EQ(is_dns_subdomain(c.text), c.subdomain) << c.text;
    EXPECT_EQ(is_label_key(c.text), c.key) << c.text;
    EXPECT_EQ(is_label_value(c.text), c.value) << c.text;
  }
}

TEST(Container, DefaultsYieldToTheUser) {
  json::object pod = yaml("{volumes: [{name: v, hostPath: {path: /x}}]}").as_object();
  json::object container =
      yaml("{env: [{name: A, value: own}], volumeMounts: [{name: v, mountPath: /a}]}").as_object();
  default_env(container, "A", "1");
  default_env(container, "B", "2");
  default_mount(pod, container, "/a", {{"name", "unused"}});
  default_mount(pod, container, "/b", {{"name", "v"}});
  EXPECT_EQ(json::value(container), yaml(R"(
      env: [{name: A, value: own}, {name: B, value: "2"}]
      volumeMounts: [{name: v, mountPath: /a}, {name: v, mountPath: /b}])"));
  EXPECT_EQ(pod["volumes"], yaml("[{name: v, hostPath: {path: /x}}]"));
}

}  // namespace
}  // namespace rayway::kube
