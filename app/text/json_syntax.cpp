// JSON text in and out: the only file that includes nlohmann/json.
#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <sstream>

#include "xactsim/app/text/json.hpp"
#include "xactsim/app/text/words.hpp"

namespace xactsim::app {
namespace {

using Plain = nlohmann::ordered_json;

/// Turns comments, trailing commas and no-break spaces into spaces, so that every line keeps its number.
std::string strict_json(std::string text) {
  const auto blank = [&](std::size_t from, std::size_t to) {
    std::replace_if(
        text.data() + from, text.data() + to, [](char c) { return c != '\n'; }, ' ');
  };
  std::size_t last = std::string::npos;  // The latest character that is part of the JSON.
  bool comma_after_value = false;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const std::string_view rest = std::string_view{text}.substr(at);
    if (rest.starts_with("//") || rest.starts_with('#')) {
      blank(at, std::min(text.find('\n', at), text.size()));
    } else if (rest.starts_with("/*")) {
      const std::size_t end = text.find("*/", at + 2);
      if (end == std::string::npos) {
        break;
      }
      blank(at, end + 2);
    } else if (rest.starts_with("\xC2\xA0")) {
      blank(at, at + 2);
    } else if (std::isspace(static_cast<unsigned char>(text[at])) == 0) {
      if ((text[at] == '}' || text[at] == ']') && comma_after_value) {
        text[last] = ' ';
      }
      comma_after_value = text[at] == ',' && last != std::string::npos && text[last] != '[' && text[last] != '{';
      if (text[at] == '"') {
        for (++at; at < text.size() && text[at] != '"'; ++at) {
          at += text[at] == '\\' ? 1 : 0;
        }
      }
      last = at;
    }
  }
  return text;
}

Plain to_plain(const Json& json) {
  if (json.is_object()) {
    Plain object = Plain::object();
    for (const auto& [key, value] : json.members()) {
      object.get_ref<Plain::object_t&>().emplace_back(key, to_plain(value));
    }
    return object;
  }
  if (json.is_array()) {
    Plain array = Plain::array();
    for (const Json& item : json.items()) {
      array.push_back(to_plain(item));
    }
    return array;
  }
  if (json.is_number()) {
    return json.is_integer() ? Plain(json.as_integer()) : Plain(json.as_number());
  }
  if (json.is_string()) {
    return json.as_string();
  }
  return json.is_bool() ? Plain(json.as_bool()) : Plain();
}

}  // namespace

/// Takes the parser's events, and reads its position in the stream to know each value's line.
class Json::Builder final : public nlohmann::json_sax<Plain> {
 public:
  Builder(std::string_view text, sim::SourceLocation start)
      : text_{strict_json(std::string{text})}, stream_{text_}, where_{std::move(start)} {}

  Json build() {
    if (trimmed(text_).empty()) {
      throw sim::InputError{where_, "the file is empty; expected JSON"};
    }
    Plain::sax_parse(stream_, this);
    return std::move(root_);
  }

  static Json build_from_dump(std::string_view text, const sim::SourceLocation& file) {
    Builder builder{"", file};
    builder.common_origin_ = std::make_shared<const Origin>(Origin{file, ""});
    Plain::sax_parse(text, &builder);
    return std::move(builder.root_);
  }

  bool null() override { return add(Json{}); }
  bool boolean(bool value) override { return add(value); }
  bool number_integer(std::int64_t value) override { return add(value); }
  bool number_unsigned(std::uint64_t value) override {
    return add(value <= std::numeric_limits<std::int64_t>::max() ? Json{value} : Json{static_cast<double>(value)});
  }
  bool number_float(double value, const std::string& /*text*/) override { return add(value); }
  bool string(std::string& value) override { return add(value); }
  bool binary(binary_t& /*value*/) override { return false; }
  bool start_object(std::size_t /*size*/) override { return add(Json::object()); }
  bool start_array(std::size_t /*size*/) override { return add(Json::array()); }
  bool end_object() override { return end_array(); }
  bool end_array() override {
    open_.pop_back();
    return true;
  }

  bool key(std::string& name) override {
    if (!common_origin_) {
      advance();
      if (const Json* earlier = open_.back()->find(name)) {
        throw sim::InputError{where_, fmt::format("duplicate key \"{}\", first given on line {}; keep one of them",
                                                  name, earlier->origin().where.line)};
      }
    }
    if (open_.back()->members().size() >= kMaxJsonKeys) {
      throw sim::InputError{where_, fmt::format("more than the limit of {} keys in one object", kMaxJsonKeys)};
    }
    key_ = name;
    return true;
  }

  bool parse_error(std::size_t /*position*/, const std::string& token, const Plain::exception& error) override {
    advance();
    std::string cause = error.what();
    const std::size_t dash = cause.find(" - ");
    cause.erase(0, dash != std::string::npos ? dash + 3 : cause.find("] ") + 2);
    cause.erase(std::min(cause.find("; last read"), cause.size()));
    if (token.ends_with('\'') || token.ends_with('\xE2')) {
      cause += "; write strings in straight double quotes";
    } else if (cause == "invalid literal") {
      cause += "; keys, and any value but a number, true, false or null, go in double quotes";
    } else if (cause.starts_with("unexpected string literal")) {
      cause += "; is a comma missing before it?";
    }
    throw sim::InputError{where_, "invalid JSON: " + cause};
  }

 private:
  /// Leaves out the last character read, which may be the line end after a number.
  void advance() {
    const auto read = static_cast<std::size_t>(stream_.rdbuf()->pubseekoff(0, std::ios::cur, std::ios::in));
    for (; counted_ + 1 < read; ++counted_) {
      where_.line += text_[counted_] == '\n' ? 1 : 0;
    }
  }

  bool add(Json value) {
    constexpr std::size_t kLongestPath = 200;
    constexpr std::size_t kMaxValues = 4'000'000;
    Json* parent = open_.empty() ? nullptr : open_.back();
    if (common_origin_) {
      value.origin_ = common_origin_;
    } else if (parent != nullptr && parent->is_object()) {
      const std::string& above = parent->origin_->path;
      const std::string path = above.empty() ? key_ : above + "." + key_;
      value.origin_ = std::make_shared<const Origin>(Origin{where_, path.substr(0, kLongestPath)});
    } else {
      const int line_before = where_.line;
      advance();
      const bool same_line = parent != nullptr && where_.line == line_before && !parent->items().empty();
      value.origin_ = same_line ? parent->items().back().origin_
                                : std::make_shared<const Origin>(Origin{where_, parent ? parent->origin_->path : ""});
    }
    Json& added = parent == nullptr ? (root_ = std::move(value))
                  : parent->is_object()
                      ? std::get<Object>(parent->value_).emplace_back(Member{std::move(key_), std::move(value)}).value
                      : parent->push_back(std::move(value));
    if (added.is_object() || added.is_array()) {
      open_.push_back(&added);
    }
    if (open_.size() > kMaxJsonDepth) {
      throw sim::InputError{where_, fmt::format("nested deeper than the limit of {} levels", kMaxJsonDepth)};
    }
    if (++values_ > kMaxValues) {
      throw sim::InputError{where_, fmt::format("more than the limit of {} values", kMaxValues)};
    }
    return true;
  }

  std::string text_;
  std::istringstream stream_;
  sim::SourceLocation where_;
  std::size_t counted_ = 0;
  std::size_t values_ = 0;
  Json root_;
  std::vector<Json*> open_;
  std::string key_;
  std::shared_ptr<const Origin> common_origin_;
};

Json Json::parse(std::string_view text, const std::string& file, int first_line) {
  return Builder{text, {file, first_line}}.build();
}

Json Json::parse_dump(std::string_view text, const std::string& file) {
  return Builder::build_from_dump(text, {file, 1});
}

std::string Json::dump() const { return to_plain(*this).dump(-1, ' ', false, Plain::error_handler_t::replace); }

std::string Json::pretty() const { return to_plain(*this).dump(2, ' ', false, Plain::error_handler_t::replace); }

}  // namespace xactsim::app
