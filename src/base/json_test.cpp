#include "base/json.hpp"

#include <gtest/gtest.h>

namespace rayway::base {
namespace {

TEST(Json, RefusesBrokenAndDeepText) {
  EXPECT_EQ(to_text(parse_json(R"( {"a": [1, null]} )").value()), R"({"a":[1,null]})");
  for (const std::string_view text : {"", "{", "{} {}", "\"\xFF\""}) EXPECT_FALSE(parse_json(text));
  const auto nested = [](std::size_t depth) { return std::string(depth, '[').append(depth, ']'); };
  EXPECT_TRUE(parse_json(nested(max_json_depth)));
  EXPECT_FALSE(parse_json(nested(max_json_depth + 1)));
}

TEST(JsonView, ReadsWhatIsThere) {
  const json::value tree =
      parse_json(R"({"list":[{"name":"a"},{"name":"b","n":2.0,"on":true}],"map":{"k":"v"}})")
          .value();
  const JsonView view = tree;
  EXPECT_EQ(view["list"].at(0)["name"].text(), "a");
  EXPECT_EQ(view["list"].find("name", "b")["n"].integer(), 2);
  EXPECT_TRUE(view["list"].at(1)["on"].is_true());
  EXPECT_EQ(view["map"].string_map(), (StringMap{{"k", "v"}}));
}

TEST(JsonView, ReadsAbsentAndIllTypedPartsAsEmpty) {
  const json::value tree = parse_json(R"({"null":null,"half":0.5,"text":"1","list":[]})").value();
  const JsonView view = tree;
  EXPECT_FALSE(view["null"].present());
  EXPECT_FALSE(view["text"]["a"].at(3)["b"].present());
  EXPECT_FALSE(view["list"].find("name", "a").present());
  EXPECT_TRUE(view["absent"].value().is_null());
  EXPECT_EQ(view["half"].integer(), std::nullopt);
  EXPECT_EQ(view["text"].integer(), std::nullopt);
  EXPECT_EQ(view["text"].boolean(), std::nullopt);
  EXPECT_EQ(view["half"].text(), "");
  EXPECT_TRUE(view.items().empty());
  EXPECT_TRUE(view["list"].members().empty());
}

TEST(Json, ContainersAreKeptOrMade) {
  json::object parent{{"kept", to_object({{"a", "1"}})}, {"wrong", 1}};
  object_at(parent, "kept")["b"] = 2;
  array_at(parent, "wrong").emplace_back(3);
  object_at(parent, "new");
  EXPECT_EQ(to_text(parent), R"({"kept":{"a":"1","b":2},"wrong":[3],"new":{}})");
}

}  // namespace
}  // namespace rayway::base
