// The manual's tables that repeat the code are made here. With LOCKSTEP_UPDATE_DOCS=1 this rewrites them;
// otherwise it fails if one is out of date.

#include <cstdlib>
#include <map>
#include <regex>

#include <fmt/format.h>
#include <gtest/gtest.h>

#include "base/text.hpp"
#include "engine/inputs/values.hpp"
#include "engine/reduce/reducer.hpp"
#include "harness/tests/program.hpp"
#include "oracles/causes/catalogue.hpp"
#include "program/statement.hpp"

namespace lockstep {
namespace {

std::string row(const std::vector<std::string>& cells) { return "| " + join(cells, " | ") + " |\n"; }

std::string heading(const std::vector<std::string>& cells) {
  return row(cells) + '|' + join(std::vector<std::string>(cells.size(), "---"), "|") + "|\n";
}

std::string code(std::string_view text) { return '`' + replace_all(std::string(text), "|", "\\|") + '`'; }

std::string types_of(const Operation& operation) {
  std::vector<Type> types = every_type();
  std::erase_if(types, [&](Type type) { return !operation.serves(type); });
  if (types.size() == every_type().size()) return "all";
  std::vector<std::string> names;
  const auto take_all = [&](std::span<const Type> group, const char* name) {
    if (!std::ranges::all_of(group, operation.serves)) return;
    names.emplace_back(name);
    for (const Type type : group) std::erase(types, type);
  };
  take_all(kIntegerTypes, "integers");
  take_all(kFloatTypes, "floats");
  for (const Type type : types) names.push_back(code(name_of(type)));
  return join(names, ", ");
}

// Those with the same description share a row.
std::string table_of(std::span<const Operation> all,
                     const std::function<std::vector<std::string>(const Operation&)>& describe) {
  std::vector<std::pair<std::vector<std::string>, std::vector<std::string>>> groups;
  for (const Operation& operation : all) {
    const std::vector<std::string> cells = describe(operation);
    auto group = std::ranges::find(groups, cells, [](const auto& one) { return one.first; });
    if (group == groups.end()) group = groups.insert(group, {cells, {}});
    group->second.push_back(code(operation.name));
  }
  std::string text;
  for (auto& [cells, names] : groups) {
    cells.insert(cells.begin(), join(names, ", "));
    text += row(cells);
  }
  return text;
}

std::string operations_table() {
  const std::array signatures{"T → T",      "T, T → T",     "T, T, T → T",      "T, T → `bool`",
                              "T → `bool`", "T, `i32` → T", "`bool`, T, T → T", "T → another type"};
  return heading({"Operations", "Signature", "Types T"}) + table_of(operations(), [&](const Operation& one) {
           return std::vector<std::string>{signatures.at(static_cast<std::size_t>(one.signature)),
                                           types_of(one)};
         });
}

std::string statements_table() {
  std::string text = heading({"Operations", "Kind", "Options", "Types T"});
  for (const StatementKind* kind : statement_kinds()) {
    std::vector<std::string> options;
    for (const OptionRule& option : kind->options) options.push_back(code(option.name));
    text += table_of(kind->operations, [&](const Operation& one) {
      return std::vector{code(kind->name), join(options, ", "), types_of(one)};
    });
  }
  return text;
}

std::string models_table() {
  const std::map<Rarity, std::string> rarities{
      {Rarity::Common, "common"}, {Rarity::Occasional, "occasional"}, {Rarity::Rare, "rare"}};
  std::string text = heading({"Id", "Mistake", "Rarity"});
  for (const FaultModel& model : fault_models())
    text += row({code(model.id), std::string(model.summary), rarities.at(model.rarity)});
  return text;
}

void expect_current(const std::string& page, const std::string& name, const std::string& table) {
  const fs::path path = fs::path(LOCKSTEP_SOURCE_DIR) / "docs" / page;
  std::string text = read_file(path);
  const std::string marker = fmt::format("<!-- generated: {} -->\n", name);
  ASSERT_NE(text.find(marker), std::string::npos) << page;
  const std::size_t start = text.find(marker) + marker.size();
  const std::size_t length = text.find("<!-- end generated -->", start) - start;
  if (std::getenv("LOCKSTEP_UPDATE_DOCS") != nullptr) {
    write_file(path, text.replace(start, length, table));
    return;
  }
  EXPECT_EQ(text.substr(start, length), table)
      << "to update it: LOCKSTEP_UPDATE_DOCS=1 ./dev test -R unit.manual";
}

class Manual : public ProgramTest {
 protected:
  // In --help, an option's text follows two blanks, or is on the next line.
  std::string options_of(const std::string& command) {
    EXPECT_EQ(shell("lockstep " + command + " --help"), 0);
    const std::string help =
        std::regex_replace(output.substr(0, output.find("\nExamples:")), std::regex("\n {20,}"), "  ");
    std::string text =
        fmt::format("\n## {}\n\n{}.\n\n{}", command, first_line(help), heading({"Argument", "Meaning"}));
    for (const std::string& line : split(help, '\n')) {
      std::smatch parts;
      if (std::regex_match(line, parts, std::regex("  (\\S.*?)  +(.*)")) && parts[1] != "-h,--help")
        text += row({code(parts.str(1)), std::regex_replace(parts.str(2), std::regex("[|*<]"), "\\$&")});
    }
    return text;
  }
};

TEST_F(Manual, ListsEveryOperation) { expect_current("operations.md", "operations", operations_table()); }
TEST_F(Manual, ListsEveryStatement) { expect_current("statements.md", "statements", statements_table()); }
TEST_F(Manual, ListsEveryFaultModel) { expect_current("explain.md", "models", models_table()); }

TEST_F(Manual, ListsEveryOption) {
  ASSERT_EQ(shell("lockstep --help"), 0);
  const std::string commands = output.substr(output.find("Subcommands:"));
  std::string text;
  for (const std::string& line : split(commands.substr(0, commands.find("\n\n")), '\n')) {
    if (line.starts_with("  ") && line[2] != ' ') text += options_of(line.substr(2, line.find(' ', 2) - 2));
  }
  expect_current("options.md", "options", text + '\n');
}

TEST_F(Manual, NamesEveryPassOfTheReducer) {
  const std::string page = read_file(LOCKSTEP_SOURCE_DIR "/docs/architecture.md");
  for (const ReducerPass& pass : all_passes())
    EXPECT_NE(page.find(code(pass.name)), std::string::npos) << pass.name;
}

}  // namespace
}  // namespace lockstep
