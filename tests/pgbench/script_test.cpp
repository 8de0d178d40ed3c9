#include "xactsim/workload/pgbench/script.hpp"

#include <doctest/doctest.h>

#include <string>

#include "xactsim/sim/error.hpp"
#include "xactsim/workload/pgbench/builtins.hpp"
#include "xactsim/workload/pgbench/cursor.hpp"
#include "xactsim/workload/pgbench/unroll.hpp"

namespace xactsim::workload::pgbench {
namespace {

/// What one pass sends and how long it sleeps, each ended by "|"; or else the error.
std::string pass_of(const std::string& text) {
  try {
    VariableNames names;
    const Script script = parse_script("s.sql", text, names);
    Variables variables{names};
    sim::Random random{1};
    Cursor cursor;
    cursor.start(script);
    std::string sent;
    while (const Instruction* next = cursor.next(variables, random)) {
      sent += next->opcode == Opcode::kSql ? script.commands[next->operand].text + "|"
                                           : std::to_string(cursor.sleep_time().count() / 1'000'000) + "us|";
    }
    return sent;
  } catch (const sim::InputError& error) {
    return error.what();
  }
}

TEST_CASE("a command ends at a semicolon, a meta-command or the end of the file") {
  CHECK(pass_of("a; b\nc;;\n d \\sleep 1us\ne") == "a|b\nc|d|1us|e|");
  CHECK(pass_of("a \\; b;") == "a ; b|");
}

TEST_CASE("a semicolon or backslash within quotes, comments or a function's body ends nothing") {
  for (const std::string sql :
       {"a ';'' \\x' b", "a E'\\';' b", "a \";\" b", "DO $x$ $$; \\if $x$", "a /* ; /* ; */ ; */ b", "a -- it's;\nb",
        "a (b; c)", "f BEGIN ATOMIC CASE x END; y; END", "a $1 b$c$ d"}) {
    CHECK(pass_of(sql + "; z") == sql + "|z|");
  }
}

TEST_CASE("comments between commands are dropped, but a hint stays with its statement") {
  CHECK(pass_of("-- one\n/* two */ a; -- three\n/* four */") == "a|");
  CHECK(pass_of("/* xactsim: rows=2 */ a; /* xactsim: cpu=1ms */\nb") ==
        "/* xactsim: rows=2 */ a/* xactsim: cpu=1ms */|b|");
}

TEST_CASE("sleep takes its unit with or without a space, and seconds by default") {
  CHECK(pass_of("\\sleep 2\n\\SLEEP 3ms\n\\set n 1 + \\\n 3\n\\sleep :n US") == "2000000us|3000us|4us|");
  CHECK(pass_of("\\set n -5\n\\sleep :n") == "0us|");
}

TEST_CASE("only the first true branch of an if runs") {
  const std::string branches = "\n\\if :n = 1\na;\n\\elif :n < 3\n\\if 0\nx;\n\\endif\nb;\n\\else\nc;\n\\endif\nz;";
  CHECK(pass_of("\\set n 1" + branches) == "a|z|");
  CHECK(pass_of("\\set n 2" + branches) == "b|z|");
  CHECK(pass_of("\\set n 3" + branches) == "c|z|");
}

TEST_CASE("repeat nests, evaluates a set on each pass, and repeats nothing below one") {
  CHECK(pass_of("\\set i 0\n\\repeat 3\n\\set i :i + 1\n\\repeat :i\na;\n\\endrepeat\nb;\n\\endrepeat") ==
        "a|b|a|a|b|a|a|a|b|");
  CHECK(pass_of("\\repeat 0 - 1\na;\n\\endrepeat\n\\repeat 0.9\na;\n\\endrepeat\nz") == "z|");
}

TEST_CASE("a bad script is refused with its file, line and cause") {
  const std::pair<std::string, std::string> cases[] = {
      {"a;\n\\shell true", "s.sql:2: \\shell is refused"},
      {"\\setshell x true", "s.sql:1: \\setshell is refused"},
      {"\n\\if 1\na;", "s.sql:2: \\if without"},
      {"\\if 1\n\\else\n\\elif 1\n\\endif", "s.sql:3: \\elif after \\else"},
      {"\\repeat 1\n\\endif", "s.sql:2: \\endif without"},
      {"\\set x 1\n\\gset", "s.sql:2: \\gset must follow"},
      {"\\sleep 1.5", "s.sql:1: \\sleep takes"},
      {"a;\nb 'c;", "s.sql:2: syntax error"},
      {"-- nothing", "s.sql:1: the script is empty"},
      {"\\timing", "s.sql:1: \\timing is not"},
      {"a;\n\n\\set x 1 / 0", "s.sql:3: division by zero"},
      {"\\repeat 9999\n\\repeat 9999\na;\n\\endrepeat\n\\endrepeat", "s.sql:2: \\repeat would pass the limit"},
  };
  for (const auto& item : cases) {
    CHECK(pass_of(item.first).substr(0, item.second.size()) == item.second);
  }
}

TEST_CASE("an unrolled script sends the same commands and has no repeat left") {
  const std::string body = "\\set m :n - 1\n\\repeat :m\n\\repeat 2\na \\; b;\n\\endrepeat\nc\n\\endrepeat\nz;";
  const std::string plain = unroll_repeats("s.sql", body, {{"n", "3"}});
  CHECK(plain.find("repeat") == std::string::npos);
  CHECK(pass_of("\\set n 3\n" + plain) == pass_of("\\set n 3\n" + body));
  CHECK_THROWS_AS(unroll_repeats("s.sql", "\\set n random(1, 2)\n\\repeat :n\na;\n\\endrepeat", {}), sim::InputError);
}

TEST_CASE("a built-in is found by a prefix that only it has") {
  CHECK(find_builtin("se")->name == "select-only");
  CHECK_FALSE(find_builtin("s"));
}

}  // namespace
}  // namespace xactsim::workload::pgbench
