#include <doctest/doctest.h>

#include <string>

#include "xactsim/app/text/json.hpp"
#include "xactsim/app/text/table.hpp"
#include "xactsim/app/text/text_file.hpp"
#include "xactsim/app/text/words.hpp"

namespace xactsim::app {
namespace {

using namespace std::string_view_literals;

std::string json_error(const std::string& text) {
  try {
    Json::parse(text, "f.json");
  } catch (const sim::InputError& error) {
    return error.what();
  }
  return "no error";
}

TEST_CASE("text is the same however it was saved") {
  const std::string clean = "a\xC3\xA9\nb";
  CHECK(decode_text("\xEF\xBB\xBF"
                    "a\xC3\xA9\r\nb",
                    "f") == clean);
  CHECK(decode_text("a\xE9\rb", "f") == clean);
  CHECK(decode_text("\xFF\xFE"
                    "a\0\xE9\0\r\0\n\0b\0"sv,
                    "f") == clean);
  CHECK(decode_text("\xFE\xFF\0a\0\xE9\0\n\0b"sv, "f") == clean);
  CHECK(decode_text("a\0\xE9\0\n\0b\0"sv, "f") == clean);
}

TEST_CASE("one accent decides between UTF-8 and Windows-1252, whatever language the rest resembles") {
  for (const std::string rest : {"", "the rest of this comment is written in the plainest of English", "SELECT 1;"}) {
    CHECK(decode_text("caf\xC3\xA9 " + rest, "f") == "caf\xC3\xA9 " + rest);
    CHECK(decode_text("\x80 \xF5 " + rest, "f") == "\xE2\x82\xAC \xC3\xB5 " + rest);
  }
  CHECK(decode_text("", "f").empty());
}

TEST_CASE("a compressed file is refused as not text") {
  CHECK_THROWS_AS(decode_text("\x1F\x8B\x08\0\0\0"sv, "f"), sim::InputError);
}

TEST_CASE("JSON may have comments and trailing commas, but strings keep theirs") {
  const Json json = Json::parse("// one\n{\"a\": [1, 2, /* two */], # three\n \"b\": \"\\\"// ,]\",}", "f");
  CHECK(json.dump() == R"({"a":[1,2],"b":"\"// ,]"})");
}

TEST_CASE("each JSON value knows its line and its path") {
  const Json json = Json::parse("{\n\"a\": {\n/* \n */ \"b\": 1\n},\n\"c\": [\n7\n,\n8]}", "f");
  CHECK(json.at_path("a.b").origin().where.line == 4);
  CHECK(json.at_path("a.b").origin().path == "a.b");
  CHECK(json.at_path("c.0").origin().where.line == 7);
  CHECK(json.at_path("c.1").origin().where.line == 9);
}

TEST_CASE("bad JSON is reported with its line and cause") {
  CHECK(json_error("{\n\"a\": 1\n\"b\": 2}").starts_with("f.json:3: invalid JSON"));
  CHECK(json_error("{\"a\": 1,\n\"a\": 2}").starts_with("f.json:2: duplicate key \"a\", first given on line 1"));
  CHECK(json_error("[,]").starts_with("f.json:1: invalid JSON"));
  CHECK(json_error("{} /* open").starts_with("f.json:1: invalid JSON"));
  CHECK(json_error(std::string(100'000, '[')) == "f.json:1: nested deeper than the limit of 64 levels");
}

TEST_CASE("a whole number may be typed as text, but not with a fraction or out of range") {
  CHECK(Json{" 64 "}.as_integer() == 64);
  CHECK(Json{1e3}.as_integer() == 1000);
  CHECK_THROWS_AS(Json{1.5}.as_integer(), sim::InputError);
  CHECK_THROWS_AS(Json{1e30}.as_integer(), sim::InputError);
  CHECK_THROWS_AS(Json{"nan"}.as_number(), sim::InputError);
  CHECK_THROWS_AS(Json{true}.as_integer(), sim::InputError);
}

TEST_CASE("a slip suggests the nearest name, and a stranger none") {
  CHECK(nearest_name("cuont", {"rate", "count"}) == "count");
  CHECK(nearest_name("scale", {"file", "pgbench_scale"}) == "pgbench_scale");
  CHECK(nearest_name("zebra", {"rate", "count"}) == std::nullopt);
}

TEST_CASE("CSV cells stay text, and negative numbers stay numbers") {
  CHECK(csv_table({{"=1+1", "@x", "-2.5", "-a", "a,\"b\""}}) == "'=1+1,'@x,-2.5,'-a,\"a,\"\"b\"\"\"\n");
}

TEST_CASE("a shell word is quoted only if it needs to be") {
  CHECK(shell_word("a.b=1") == "a.b=1");
  CHECK(shell_word("it's $x") == R"('it'\''s $x')");
  CHECK(shell_word("") == "''");
}

}  // namespace
}  // namespace xactsim::app
