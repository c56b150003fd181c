#pragma once

#include <string>
#include <string_view>
#include <vector>

// Carries a user's comments through a rewriting of a TOML file, since the parser drops them.
namespace lockstep {

struct Comment {
  std::string text;  // from its `#` on
  std::string key;   // of the line that it stands above or on: a key, or a table's header
  bool ends_a_line = false;
};

using Comments = std::vector<Comment>;

struct CommentedFile {
  Comments head;
  std::vector<Comments> entries;
  Comments unsupported;
  Comments end;
};

// Of an expectation file that is sound TOML.
CommentedFile comments_in(std::string_view text);

// Puts each comment at its key, or else above the first line.
std::string with_comments(const std::string& text, Comments comments);

}  // namespace lockstep
