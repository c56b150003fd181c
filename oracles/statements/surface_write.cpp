#include <map>

#include "oracles/statements/surfaces.hpp"

namespace lockstep {
namespace {

void answer(Task& task) {
  if (!require_no_trap(task)) return;
  std::map<std::uint64_t, Elements> writers;
  for (std::uint64_t i = 0; i < task.count(); ++i) {
    if (const std::optional<std::uint64_t> texel = texel_at(task, i)) writers[*texel].push_back(i);
  }
  const unsigned components = task.operands[0].components;
  const auto values = std::span(task.operands).last(components);
  Accepted written = Accepted::exactly(task.type, Column(writers.size() * components), components);
  Elements texels;
  for (const auto& [texel, elements] : writers) {
    for (unsigned c = 0; c < components; ++c) {
      const std::uint64_t at = (texels.size() * components) + c;
      written.right[at] = values[c].right[elements.back()];
      written.also_accept(at, values[c], elements.back());
    }
    if (elements.size() > 1) written.marks[texels.size()] = mark::unjudged(mark::kOrderMatters);
    texels.push_back(texel);
  }
  task.operands[0].put(texels, written);
}

// A write that goes astray may be any element's.
Sources depends_on(const Task& task, std::uint64_t element) { return {run_of(0, task.count()), {element}}; }

}  // namespace

constinit const StatementMeaning meanings::surface_write{
    .answer = answer,
    .depends_on = depends_on,
    .why_unsafe = "a coordinate may be outside its surface, or may have several values"};

}  // namespace lockstep
