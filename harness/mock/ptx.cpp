#include "harness/mock/ptx.hpp"

#include <algorithm>
#include <cctype>
#include <charconv>

namespace lockstep::mock {
namespace {

constexpr std::string_view kInstructions =
    " abs activemask add addc and atom bar barrier bfe bfi bfind bra brev brkpt call clz cnot copysign cos "
    "cvt"
    " cvta div dp2a dp4a ex2 exit fence fma isspacep ld ldu lg2 lop3 mad mad24 madc match max membar min mov"
    " mul mul24 nanosleep neg not or popc prmt rcp red redux rem ret rsqrt sad selp set setp shf shfl shl shr"
    " sin slct sqrt st sub subc suld sust tanh testp tex tld4 trap vote xor ";

struct Token {
  std::string_view text;
  int line = 0;
};

using Place = std::vector<Token>::const_iterator;

// Words, and the punctuation that gives them structure.
std::vector<Token> tokens_of(std::string_view text) {
  constexpr std::string_view kEnds = " \t\r\n{}(),;:";
  std::vector<Token> tokens;
  for (int line = 1; !text.empty();) {
    std::size_t size = std::max<std::size_t>(text.find_first_of(kEnds), 1);
    if (text.starts_with("//")) {
      size = text.find('\n');
    } else if (std::isspace(static_cast<unsigned char>(text[0])) == 0) {
      tokens.push_back({text.substr(0, size), line});
    }
    line += static_cast<int>(text[0] == '\n');
    text.remove_prefix(std::min(size, text.size()));
  }
  return tokens;
}

// The digits that follow the first of `marks`, or `otherwise`.
std::size_t number_after(std::string_view text, std::string_view marks, std::size_t otherwise) {
  const std::size_t mark = text.find_first_of(marks);
  if (mark != std::string_view::npos)
    std::from_chars(text.data() + mark + 1, text.data() + text.size(), otherwise);
  return otherwise;
}

// From after the bracket, of such as `.param .align 8 .b8 name[24], .param .u64 .ptr .align 1 name)`.
std::vector<std::size_t> parameters_at(Place place, Place end) {
  std::vector<std::size_t> sizes;
  for (; place != end && place->text != ")"; ++place) {
    const std::string_view word = place->text;
    if (word == ".param") sizes.push_back(1);
    if (sizes.empty()) continue;
    sizes.back() *=
        word[0] == '.' ? number_after(word.substr(0, 4), "bfsu", 8) / 8 : number_after(word, "[", 1);
  }
  return sizes;
}

// The first token that is no instruction and stands where one must, or that upsets the braces.
const Token* first_mistake(const std::vector<Token>& tokens) {
  int depth = 0;
  bool is_first = false;
  for (auto place = tokens.begin(); place != tokens.end(); ++place) {
    const std::string_view word = place->text;
    depth += static_cast<int>(word == "{") - static_cast<int>(word == "}");
    if (depth < 0) return &*place;
    const bool is_label = place + 1 != tokens.end() && place[1].text == ":";
    if (is_first && depth > 0 && !is_label && std::isalpha(static_cast<unsigned char>(word[0])) != 0) {
      const std::string instruction = " " + std::string(word.substr(0, word.find('.'))) + " ";
      if (kInstructions.find(instruction) == std::string_view::npos) return &*place;
    }
    // A brace in the middle of an instruction opens a vector of operands.
    const bool opens_block = word == "{" && (is_first || depth == 1);
    is_first = opens_block || word == "}" || word == ";" || word == ":" || word[0] == '@';
  }
  return depth == 0 ? nullptr : &tokens.back();
}

Ptx refused(const Token& token, const std::string& why) {
  return {.error = "ptxas application ptx input, line " + std::to_string(token.line) + "; fatal   : " + why +
                   "\nptxas fatal   : Ptx assembly aborted due to errors"};
}

}  // namespace

Ptx read_ptx(std::string_view text, int architecture) {
  const std::vector<Token> tokens = tokens_of(text);
  if (tokens.size() < 4 || tokens[0].text != ".version" || tokens[2].text != ".target") {
    return refused({.line = 1}, "Missing .version or .target directive at start of file");
  }
  if (number_after(tokens[3].text, "_", 1000) > static_cast<std::size_t>(architecture)) {
    return refused(tokens[3], "Unsupported .target '" + std::string(tokens[3].text) + "'");
  }
  if (const Token* mistake = first_mistake(tokens)) {
    return refused(*mistake, "Parsing error near '" + std::string(mistake->text) + "': syntax error");
  }
  Ptx ptx;
  for (auto place = tokens.begin(); tokens.end() - place > 2; ++place) {
    if (place->text != ".entry") continue;
    auto& parameters = ptx.kernels[std::string(place[1].text)];
    if (place[2].text == "(") parameters = parameters_at(place + 3, tokens.end());
  }
  return ptx;
}

}  // namespace lockstep::mock
