#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <numbers>
#include <string>
#include <utility>

#include "xactsim/workload/pgbench/characters.hpp"
#include "xactsim/workload/pgbench/expression.hpp"

namespace xactsim::workload::pgbench {
namespace {

/// How tightly an operator binds, loosest first.
enum Level : int {
  kOrLevel,
  kAndLevel,
  kNotLevel,
  kIsLevel,
  kCompareLevel,
  kBitLevel,
  kSumLevel,
  kProductLevel,
  kSignLevel
};

struct Infix {
  std::string_view token;
  Level level;
  Operation operation;
  bool swapped = false;
};

constexpr std::array<Infix, 19> kInfixes{{
    {"or", kOrLevel, Operation::kOr},
    {"and", kAndLevel, Operation::kAnd},
    {"=", kCompareLevel, Operation::kEqual},
    {"<>", kCompareLevel, Operation::kNotEqual},
    {"!=", kCompareLevel, Operation::kNotEqual},
    {"<", kCompareLevel, Operation::kLess},
    {"<=", kCompareLevel, Operation::kLessOrEqual},
    {">", kCompareLevel, Operation::kLess, true},
    {">=", kCompareLevel, Operation::kLessOrEqual, true},
    {"|", kBitLevel, Operation::kBitOr},
    {"#", kBitLevel, Operation::kBitXor},
    {"&", kBitLevel, Operation::kBitAnd},
    {"<<", kBitLevel, Operation::kShiftLeft},
    {">>", kBitLevel, Operation::kShiftRight},
    {"+", kSumLevel, Operation::kAdd},
    {"-", kSumLevel, Operation::kSubtract},
    {"*", kProductLevel, Operation::kMultiply},
    {"/", kProductLevel, Operation::kDivide},
    {"%", kProductLevel, Operation::kModulo},
}};

struct Function {
  std::string_view name;
  Operation operation;
  std::size_t least_arguments;
  std::size_t most_arguments;
  bool seeded = false;  ///< Its last argument defaults to :default_seed.
};

constexpr std::array<Function, 21> kFunctions{{
    {"abs", Operation::kAbs, 1, 1},
    {"debug", Operation::kDebug, 1, 1},
    {"double", Operation::kDouble, 1, 1},
    {"exp", Operation::kExp, 1, 1},
    {"greatest", Operation::kGreatest, 1, kMaxArguments},
    {"hash", Operation::kHashMurmur2, 1, 2, true},
    {"hash_fnv1a", Operation::kHashFnv1a, 1, 2, true},
    {"hash_murmur2", Operation::kHashMurmur2, 1, 2, true},
    {"int", Operation::kInt, 1, 1},
    {"least", Operation::kLeast, 1, kMaxArguments},
    {"ln", Operation::kLn, 1, 1},
    {"mod", Operation::kModulo, 2, 2},
    {"permute", Operation::kPermute, 2, 3, true},
    {"pi", Operation::kConstant, 0, 0},
    {"pow", Operation::kPow, 2, 2},
    {"power", Operation::kPow, 2, 2},
    {"random", Operation::kRandom, 2, 2},
    {"random_exponential", Operation::kRandomExponential, 3, 3},
    {"random_gaussian", Operation::kRandomGaussian, 3, 3},
    {"random_zipfian", Operation::kRandomZipfian, 3, 3},
    {"sqrt", Operation::kSqrt, 1, 1},
}};

bool starts_number(std::string_view text) {
  return !text.empty() && (is_digit(text[0]) || (text[0] == '.' && text.size() > 1 && is_digit(text[1])));
}

std::size_t token_length(std::string_view text) {
  if (starts_number(text)) {
    // Letters are taken too, so that 10ms is reported as a bad number.
    const auto in_number = [](char c) { return continues_name(c) || c == '.'; };
    const std::size_t length = leading(text, in_number).size();
    const std::string sign = lower_case(text.substr(length - 1, 2));
    return sign == "e+" || sign == "e-" ? length + 1 + leading(text.substr(length + 1), in_number).size() : length;
  }
  if (starts_name(text[0]) || text[0] == ':') {
    return 1 + leading(text.substr(1), continues_name).size();
  }
  const std::string_view pair = text.substr(0, 2);
  const bool is_pair =
      std::any_of(kInfixes.begin(), kInfixes.end(), [pair](const Infix& i) { return i.token == pair; });
  return is_pair ? pair.size() : 1;
}

Expression constant_node(const Value& value) { return {.constant = value}; }

[[noreturn]] void too_deep() {
  throw ExpressionError{fmt::format("the expression nests more than {} deep", kMaxExpressionHeight)};
}

Expression call_node(Operation operation, std::vector<Expression> arguments) {
  Expression node{.operation = operation, .arguments = std::move(arguments)};
  for (const Expression& argument : node.arguments) {
    node.height = std::max(node.height, argument.height + 1);
  }
  if (node.height > kMaxExpressionHeight) {
    too_deep();
  }
  return node;
}

template <typename... Operands>
Expression operator_node(Operation operation, Operands... operands) {
  std::vector<Expression> arguments;
  (arguments.push_back(std::move(operands)), ...);
  return call_node(operation, std::move(arguments));
}

/// A precedence-climbing parser with one token of look-ahead.
class ExpressionParser {
 public:
  ExpressionParser(std::string_view text, VariableNames& names) : rest_{text}, names_{names} { advance(); }

  Expression parse_all() {
    Expression expression = parse(kOrLevel);
    if (!token_.empty()) {
      unexpected("an operator or the end of the line");
    }
    return expression;
  }

 private:
  std::string advance() {
    rest_ = trimmed(rest_);
    const std::string_view next = rest_.substr(0, rest_.empty() ? 0 : token_length(rest_));
    rest_.remove_prefix(next.size());
    return std::exchange(token_, next.starts_with(':') ? std::string{next} : lower_case(next));
  }

  bool accept(std::string_view token) {
    const bool found = token_ == token;
    if (found) {
      advance();
    }
    return found;
  }

  void expect(std::string_view token) {
    if (!accept(token)) {
      unexpected(fmt::format("\"{}\"", token));
    }
  }

  [[noreturn]] void unexpected(std::string_view wanted) const {
    const std::string found = token_.empty() ? "the end of the line" : fmt::format("\"{}\"", token_);
    throw ExpressionError{fmt::format("syntax error: expected {}, found {}{}", wanted, found,
                                      token_ == ";" ? " (a meta-command takes no semicolon)" : "")};
  }

  Expression parse(int least_level) {
    if (++depth_ > kMaxExpressionHeight) {
      too_deep();
    }
    Expression left = parse_prefix();
    while (true) {
      const auto* infix =
          std::find_if(kInfixes.begin(), kInfixes.end(), [&](const Infix& i) { return i.token == token_; });
      if (least_level <= kIsLevel && (token_ == "is" || token_ == "isnull" || token_ == "notnull")) {
        left = parse_is(std::move(left));
      } else if (infix != kInfixes.end() && infix->level >= least_level) {
        advance();
        Expression right = parse(infix->level + 1);
        if (infix->swapped) {
          std::swap(left, right);
        }
        left = operator_node(infix->operation, std::move(left), std::move(right));
      } else {
        --depth_;
        return left;
      }
    }
  }

  Expression parse_is(Expression operand) {
    const std::string word = advance();
    const bool negated = word == "notnull" || (word == "is" && accept("not"));
    Value wanted;
    if (word == "is" && !accept("null")) {
      if (token_ != "true" && token_ != "false") {
        unexpected("NULL, TRUE or FALSE");
      }
      wanted = advance() == "true";
    }
    Expression test = operator_node(Operation::kIs, std::move(operand), constant_node(wanted));
    return negated ? operator_node(Operation::kNot, std::move(test)) : std::move(test);
  }

  Expression parse_prefix() {
    if (accept("not")) {
      return operator_node(Operation::kNot, parse(kNotLevel));
    }
    if (accept("~")) {
      return operator_node(Operation::kBitXor, constant_node(std::int64_t{-1}), parse(kSumLevel));
    }
    if (accept("+")) {
      return parse(kSignLevel);
    }
    if (accept("-")) {
      // The sign joins a number, since the smallest integer has no positive counterpart.
      return starts_number(token_)
                 ? number("-" + advance())
                 : operator_node(Operation::kSubtract, constant_node(std::int64_t{0}), parse(kSignLevel));
    }
    return parse_operand();
  }

  Expression parse_operand() {
    if (accept("(")) {
      Expression inner = parse(kOrLevel);
      expect(")");
      return inner;
    }
    if (accept("case")) {
      return parse_case();
    }
    if (starts_number(token_) || token_ == "null" || token_ == "true" || token_ == "false") {
      return number(advance());
    }
    if (token_.starts_with(':') && is_name(token_.substr(1))) {
      return variable(advance().substr(1));
    }
    if (!is_name(token_)) {
      unexpected("a value");
    }
    return parse_call(advance());
  }

  Expression parse_case() {
    std::vector<Expression> parts;
    expect("when");
    do {
      parts.push_back(parse(kOrLevel));
      expect("then");
      parts.push_back(parse(kOrLevel));
    } while (accept("when"));
    parts.push_back(accept("else") ? parse(kOrLevel) : Expression{});
    expect("end");
    return call_node(Operation::kCase, std::move(parts));
  }

  Expression parse_call(const std::string& name) {
    if (!accept("(")) {
      throw ExpressionError{fmt::format("syntax error at \"{0}\": a variable is written :{0}", name)};
    }
    const auto* function =
        std::find_if(kFunctions.begin(), kFunctions.end(), [&](const Function& f) { return f.name == name; });
    if (function == kFunctions.end()) {
      throw ExpressionError{fmt::format("pgbench has no function \"{}\"", name)};
    }
    std::vector<Expression> arguments;
    if (!accept(")")) {
      do {
        arguments.push_back(parse(kOrLevel));
      } while (accept(","));
      expect(")");
    }
    if (arguments.size() < function->least_arguments || arguments.size() > function->most_arguments) {
      const std::string most =
          function->most_arguments > function->least_arguments ? fmt::format(" to {}", function->most_arguments) : "";
      throw ExpressionError{
          fmt::format("{} takes {}{} argument(s), not {}", name, function->least_arguments, most, arguments.size())};
    }
    if (function->seeded && arguments.size() < function->most_arguments) {
      arguments.push_back(variable("default_seed"));
    }
    return name == "pi" ? constant_node(std::numbers::pi) : call_node(function->operation, std::move(arguments));
  }

  static Expression number(const std::string& text) {
    const std::optional<Value> value = parse_value(text);
    if (!value) {
      throw ExpressionError{fmt::format("\"{}\" is not a number, or is out of range", text)};
    }
    return constant_node(*value);
  }

  Expression variable(std::string_view name) {
    return {.operation = Operation::kVariable, .variable = names_.slot(name)};
  }

  std::string_view rest_;
  std::string token_;  ///< Empty at the end. In lower case, unless it is a variable.
  VariableNames& names_;
  int depth_ = 0;
};

}  // namespace

Expression parse_expression(std::string_view text, VariableNames& names) {
  return ExpressionParser{text, names}.parse_all();
}

}  // namespace xactsim::workload::pgbench
