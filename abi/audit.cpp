#include "abi/audit.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "abi/compare.hpp"
#include "abi/expression.hpp"
#include "abi/names.hpp"
#include "abi/symbols.hpp"
#include "base/letters.hpp"
#include "base/text.hpp"
#include "oracles/floats/format.hpp"

namespace lockstep::abi {
namespace {

using Weight = Remark::Weight;
using Kind = Type::Kind;

// The number of an enum's members, or their mask, which grows with each release and is passed to nothing.
bool is_a_count(const Constant& constant) {
  return constant.ends_enum &&
         any_glob_matches({"*_MAX", "*Max", "*_NUM_*", "*_COUNT", "*_FLAGS_MASK"}, constant.name);
}

class Auditor {
 public:
  Auditor(const Declarations& binding, Lookup lookup, const Headers& headers, const Target& target,
          Findings& into)
      : binding_(binding), lookup_(lookup), headers_(headers), target_(target), into_(into) {}

  void run() {
    for (const Function& one : binding_.functions) function(one);
    for (const NamedType& one : binding_.types) {
      if (!one.type.record) type(one);
    }
    // A struct is held to the one that it is passed as, and only failing that to its namesake.
    structs();
    for (const NamedType& one : binding_.types) {
      if (one.type.record && !pairs_.has(one.type.record.get()) && headers_.types.contains(one.name))
        type(one);
      structs();
    }
    for (const NamedType& one : binding_.types) {
      const Record* record = one.type.record.get();
      // These are names for an unnamed part of a struct, which is accounted for with the whole.
      const bool is_a_part = any_glob_matches({"*__bindgen_ty_*", "*.*"}, one.name);
      if (record != nullptr && !is_a_part && !pairs_.has(record) && wrappers_.insert(record).second)
        unknown(one.name, one.place);
    }
    for (const Constant& one : binding_.constants) constant(one);
    for (const Unread& one : binding_.unread) leave(one.name, one.place, one.why);
    for (const auto& [pointer, symbols] : binding_.literals.loaded) {
      if (function_named_in(pointer).empty())
        leave(fmt::format("{} ({})", pointer, *symbols.begin()), "",
              "the pointer is not named after its function");
    }
  }

 private:
  void say(Remark remark) { into_.add(std::move(remark), target_.name); }

  void leave(const std::string& subject, const std::string& place, const std::string& why) {
    say({Weight::Unchecked, "unchecked", subject, why, place});
  }

  void unknown(const std::string& subject, const std::string& place) {
    const std::string name = lower_case(subject);
    const bool may_be_cudas =
        name.starts_with("cu") || name.starts_with("nvrtc") || !function_named_in(subject).empty();
    leave(subject, place, may_be_cudas ? kNotInHeaders : "the binding's own, by its name");
  }

  void take(const Comparison& comparison, const std::string& subject, const std::string& place,
            const std::string& header_place) {
    for (const Difference& one : comparison.differences) {
      say({Weight::Complaint, one.kind, subject,
           fmt::format("{}: {}, where CUDA has {}", one.what, one.ours, one.theirs), place, header_place});
    }
    for (const Uncompared& one : comparison.uncompared)
      leave(fmt::format("{} ({})", subject, one.what), place, one.why);
    pairs_.add(comparison.pairs, subject);
  }

  void function(const Function& ours) {
    const auto [theirs, complaint, note, doubt] = resolve(ours, lookup_, binding_.literals, headers_);
    const std::string header_place = theirs == nullptr ? "" : theirs->place;
    if (!complaint.empty())
      say({Weight::Complaint, "symbol", ours.name, complaint, ours.place, header_place});
    if (!note.empty()) say({Weight::Note, "symbol", ours.name, note, ours.place, header_place});
    if (doubt == kNotInHeaders) {
      unknown(ours.name, ours.place);
    } else if (!doubt.empty()) {
      leave(ours.name, ours.place, doubt);
    }
    if (theirs != nullptr)
      take(compare(ours.signature, theirs->signature), ours.name, ours.place, header_place);
    if (theirs != nullptr || !complaint.empty()) into_.count("functions", ours.name);
  }

  void type(const NamedType& ours) {
    const NamedType* theirs = find_in(headers_.types, ours.name);
    const bool is_opaque = ours.type.kind == Kind::Opaque || ours.type.kind == Kind::Void;
    if (theirs == nullptr) {
      if (ours.type.signature) {
        function({ours.name, ours.place, function_named_in(ours.name), {}, *ours.type.signature, true});
      } else if (!is_opaque) {
        unknown(ours.name, ours.place);
      }
    } else if (ours.type.kind == Kind::Unknown) {
      leave(ours.name, ours.place, ours.type.why_unknown);
    } else if (is_opaque || theirs->type.kind == Kind::Opaque) {
      if (theirs->type.kind != Kind::Opaque) leave(ours.name, ours.place, "the binding keeps it opaque");
    } else if (ours.type.record && theirs->type.record) {
      pairs_.add({{ours.type.record.get(), theirs->type.record.get()}}, ours.name);
    } else {
      take(compare(ours.type, theirs->type), ours.name, ours.place, theirs->place);
      into_.count("types", ours.name);
      wrappers_.insert(ours.type.record.get());
    }
  }

  void structs() {
    while (const std::optional<Pairing> pair = pairs_.next()) {
      take(compare(*pair->ours, *pair->theirs), pair->path, pair->ours->place, pair->theirs->place);
      into_.count("structs", pair->path);
    }
  }

  void constant(const Constant& ours) {
    const Constant* theirs = find_in(headers_.constants, ours.name);
    if (theirs == nullptr) {
      unknown(ours.name, ours.place);
      return;
    }
    if (!ours.value) {
      leave(ours.name, ours.place, "its value is no plain integer");
      return;
    }
    const bool is_a_release = ours.name == "CUDA_VERSION" || ours.name == "CUDART_VERSION";
    if (!is_a_release) into_.count("constants", ours.name);
    if (is_same_value(*ours.value, *theirs->value)) return;
    if (is_a_release) {
      say({Weight::Note, "value", ours.name,
           fmt::format("written for CUDA {}, whose own headers --toolkit takes",
                       release_of(static_cast<int>(*ours.value))),
           ours.place, theirs->place});
    } else if (is_a_count(*theirs)) {
      say({Weight::Note, "value", ours.name, "differs, as it does from one release to the next", ours.place,
           theirs->place});
    } else if (const Constant* first = find_in(headers_.constants, ours.name + "_V1");
               first != nullptr && first->value == ours.value) {
      say({Weight::Note, "value", ours.name, "right, but the headers now call that value _V1", ours.place,
           first->place});
    } else {
      take({{{"value", "value", std::to_string(*ours.value), std::to_string(*theirs->value)}}}, ours.name,
           ours.place, theirs->place);
    }
  }

  const Declarations& binding_;
  Lookup lookup_;
  const Headers& headers_;
  const Target& target_;
  Findings& into_;
  Pairs pairs_;
  std::set<const Record*> wrappers_;  // the structs that need no pair, such as newtype enums
};

}  // namespace

void audit(const Declarations& binding, Lookup lookup, const Headers& headers, const Target& target,
           Findings& into) {
  Auditor(binding, lookup, headers, target, into).run();
}

}  // namespace lockstep::abi
