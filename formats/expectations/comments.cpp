#include "formats/expectations/comments.hpp"

#include <algorithm>
#include <utility>

#include "base/letters.hpp"
#include "base/text.hpp"
#include "formats/toml/toml_text.hpp"

namespace lockstep {
namespace {

// Of the statement that `text` starts with, without spaces or quotes.
std::string key_of(std::string_view text) {
  std::string key(text.substr(0, text.find_first_of("=#\r\n")));
  std::erase_if(key, [](char c) { return is_one_of(c, " \t\"'") || !is_ascii(c); });
  return key;
}

class Scanner {
 public:
  CommentedFile scan(std::string_view text) {
    for (std::size_t at = 0, size = 0; at < text.size(); at += size) {
      const std::string_view rest = text.substr(at);
      size = toml_token_size(rest);
      if (rest[0] == '#') {
        take_comment(printable(replace_all(std::string(trimmed(rest.substr(0, size))), "\t", " ")));
      } else if (rest[0] == '\n' && depth_ == 0) {
        key_.clear();
      } else if (is_ascii(rest[0]) && !is_one_of(rest[0], kBlanks)) {
        if (key_.empty()) begin_statement(key_of(rest));
        depth_ += static_cast<int>(is_one_of(rest[0], "[{")) - static_cast<int>(is_one_of(rest[0], "]}"));
      }
    }
    file_.end = std::move(waiting_);
    return std::move(file_);
  }

 private:
  void take_comment(std::string text) {
    (key_.empty() ? waiting_ : *owner_).push_back({std::move(text), key_, !key_.empty() && depth_ == 0});
  }

  void begin_statement(std::string key) {
    key_ = std::move(key);
    if (key_ == "[[known]]") owner_ = &file_.entries.emplace_back();
    if (key_ == "[unsupported]") owner_ = &file_.unsupported;
    for (Comment& comment : std::exchange(waiting_, {})) owner_->push_back({std::move(comment.text), key_});
  }

  CommentedFile file_;
  Comments* owner_ = &file_.head;
  Comments waiting_;  // for the next statement
  std::string key_;   // empty between statements
  int depth_ = 0;
};

}  // namespace

CommentedFile comments_in(std::string_view text) { return Scanner().scan(text); }

std::string with_comments(const std::string& text, Comments comments) {
  if (comments.empty()) return text;
  std::string whole;
  for (std::string line : split(trimmed(text), '\n')) {
    // A list's further lines are indented, and a comment at the end of its first would be inside it.
    const std::string key = line.starts_with(' ') ? "" : key_of(line);
    bool has_room = !line.ends_with(',') && !line.ends_with('[');
    std::erase_if(comments, [&](const Comment& comment) {
      if (key.empty() || comment.key != key) return false;
      if (comment.ends_a_line && std::exchange(has_room, false)) {
        line += "  " + comment.text;
      } else {
        whole += comment.text + '\n';
      }
      return true;
    });
    whole += line + '\n';
  }
  std::string others;
  for (const Comment& comment : comments) others += comment.text + '\n';
  return others + whole;
}

}  // namespace lockstep
