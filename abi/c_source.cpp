#include "abi/c_source.hpp"

#include <algorithm>
#include <mutex>

#include "abi/expression.hpp"
#include "abi/names.hpp"
#include "base/text.hpp"

namespace lockstep::abi {
namespace {

using Kind = Type::Kind;
using Cursors = std::vector<CXCursor>;

bool is_function(CXType type) {
  return type.kind == CXType_FunctionProto || type.kind == CXType_FunctionNoProto;
}

std::string_view convention_named(CXCallingConv convention) {
  switch (convention) {
    case CXCallingConv_C: return "cdecl";
    case CXCallingConv_X86StdCall: return "stdcall";
    case CXCallingConv_X86FastCall: return "fastcall";
    case CXCallingConv_X86ThisCall: return "thiscall";
    case CXCallingConv_Win64: return "win64";
    case CXCallingConv_X86_64SysV: return "sysv64";
    case CXCallingConv_X86VectorCall: return "vectorcall";
    default: return "an unusual one";
  }
}

CXVisitorResult gather(CXCursor cursor, void* into) {
  static_cast<Cursors*>(into)->push_back(cursor);
  return CXVisit_Continue;
}

class Reader {
 public:
  Reader(CXTranslationUnit unit, const Target& target, Owner owner)
      : unit_(unit), target_(target), owner_(owner) {}

  Declarations run() {
    read_children(api_.root(unit_));
    const auto value_of = [&](const std::string& name) {
      const auto found = values_.find(name);
      return found == values_.end() ? std::nullopt : std::optional(found->second);
    };
    // A macro may name one that comes after it.
    for (int pass = 0; pass < 2; ++pass) {
      for (const Macro& macro : macros_) {
        if (const auto value = evaluate(macro.body, Language::C, value_of)) values_[macro.name] = *value;
      }
    }
    for (const Macro& macro : macros_) {
      const std::optional<std::int64_t> value = evaluate(macro.body, Language::C, value_of);
      const bool is_named_as_a_value = macro.name.starts_with("CU_") || macro.name.starts_with("CUDA_");
      if (value || is_named_as_a_value) made_.constants.push_back({macro.name, macro.place, value});
    }
    return std::move(made_);
  }

 private:
  struct Macro {
    std::string name;
    std::string place;
    std::string body;
  };

  [[nodiscard]] Cursors children(CXCursor parent) const {
    Cursors found;
    api_.visit(
        parent,
        [](CXCursor one, CXCursor, void* into) {
          gather(one, into);
          return CXChildVisit_Continue;
        },
        &found);
    return found;
  }

  // Empty for what has none, which libclang describes in words.
  [[nodiscard]] std::string name_of(CXCursor cursor) const {
    const std::string name = api_.text(api_.spelling(cursor));
    return is_identifier(name) ? name : "";
  }

  // Empty for what the compiler itself defines.
  [[nodiscard]] std::string place_of(CXCursor cursor) const {
    CXFile file = nullptr;
    unsigned line = 0;
    api_.position(api_.location(cursor), &file, &line, nullptr, nullptr);
    if (file == nullptr) return "";
    const std::string path = api_.text(api_.file_name(file));
    return fmt::format("{}:{}", owner_ == Owner::Toolkit ? path.substr(path.rfind('/') + 1) : path, line);
  }

  void read_children(CXCursor parent) {
    for (const CXCursor& cursor : children(parent)) {
      const bool is_declaration =
          cursor.kind <= CXCursor_TypeAliasDecl || cursor.kind == CXCursor_MacroDefinition;
      if (!is_declaration ||
          (owner_ == Owner::Binding && api_.is_in_system_header(api_.location(cursor)) != 0))
        continue;
      CXFile file = nullptr;
      api_.position(api_.location(cursor), &file, nullptr, nullptr, nullptr);
      if (file == nullptr || api_.text(api_.file_name(file)).starts_with(kStandInFolder)) continue;
      // The loader may be in a header that the source includes.
      if (owner_ == Owner::Binding && files_.insert(file).second) made_.literals.read(contents_of(file));
      read(cursor, name_of(cursor), place_of(cursor));
    }
  }

  [[nodiscard]] std::string_view contents_of(CXFile file) const {
    std::size_t size = 0;
    const char* contents = api_.contents(unit_, file, &size);
    return contents == nullptr ? std::string_view() : std::string_view(contents, size);
  }

  void read(CXCursor cursor, const std::string& name, const std::string& place) {
    switch (cursor.kind) {
      case CXCursor_StructDecl:
      case CXCursor_UnionDecl:
      case CXCursor_ClassDecl:
      case CXCursor_EnumDecl:
        if (api_.is_definition(cursor) == 0) break;
        named_type(cursor, name, place);
        read_children(cursor);
        if (cursor.kind == CXCursor_EnumDecl && !made_.constants.empty())
          made_.constants.back().ends_enum = true;
        break;
      case CXCursor_UnexposedDecl:
      case CXCursor_Namespace:
      case CXCursor_LinkageSpec: read_children(cursor); break;
      case CXCursor_TypedefDecl:
      case CXCursor_TypeAliasDecl: named_type(cursor, name, place); break;
      case CXCursor_EnumConstantDecl: constant(name, place, api_.enumerator_value(cursor)); break;
      case CXCursor_FunctionDecl: function(cursor, name, place); break;
      case CXCursor_FieldDecl:
      case CXCursor_VarDecl: variable(cursor, name, place); break;
      case CXCursor_MacroDefinition: macro(cursor, name, place); break;
      case CXCursor_ClassTemplate: made_.unread.push_back({name, place, "it is a template"}); break;
      default: break;
    }
  }

  void constant(const std::string& name, const std::string& place, std::int64_t value) {
    made_.constants.push_back({name, place, value});
    values_[name] = value;
  }

  void named_type(CXCursor cursor, const std::string& name, const std::string& place) {
    if (name.empty()) return;
    const CXType written = api_.type(cursor);
    Type type = convert(written, Follow::All);
    if (type.record) {
      // An untagged struct has its typedef's name, and any struct may get its alignment there.
      Record& record = *records_.at(key_of(api_.canonical(written)));
      if (record.name.empty()) record.name = name;
      record.align = std::max(record.align, static_cast<std::uint64_t>(api_.align(written)));
    }
    made_.types.push_back({name, place, std::move(type)});
  }

  void function(CXCursor cursor, const std::string& name, const std::string& place) {
    if (api_.linkage(cursor) != CXLinkage_External || api_.is_inline(cursor) != 0) return;
    std::string symbol = name;
    if (owner_ == Owner::Binding) {
      symbol = replace_all(api_.text(api_.mangling(cursor)), "\1", "");
      if (symbol.starts_with("_Z") || symbol.starts_with("__Z") || symbol.starts_with('?')) {
        made_.unread.push_back({name, place, "it has C++ linkage, so it is no import from CUDA"});
        return;
      }
      if (target_.is_32_bit()) symbol = undecorated(symbol);
    }
    made_.functions.push_back({name,
                               place,
                               symbol,
                               {Lookup::Way::Name},
                               signature(api_.canonical(api_.type(cursor)), Follow::All)});
  }

  void variable(CXCursor cursor, const std::string& name, const std::string& place) {
    const CXType written = api_.type(cursor);
    if (cursor.kind == CXCursor_VarDecl && api_.is_const(api_.canonical(written)) != 0) {
      if (CXEvalResult result = api_.evaluate(cursor)) {
        if (api_.result_kind(result) == CXEval_Int) constant(name, place, api_.result_value(result));
        api_.dispose_result(result);
      }
    }
    std::string symbol = function_named_in(name);
    const Type type = symbol.empty() ? Type{} : convert(written, Follow::All);
    if (!type.signature) {
      if (type.kind == Kind::Pointer)
        made_.unread.push_back({name, place, "it is not declared as a function"});
      return;
    }
    // As in `tcuMemAlloc_v2* cuMemAlloc`.
    const std::string spelt = api_.text(api_.type_spelling(written));
    const std::string of_its_type = function_named_in(spelt.substr(0, spelt.find(' ')));
    if (stem_of(of_its_type) == symbol) symbol = of_its_type;
    made_.functions.push_back({as_written(cursor, name), place, symbol, {}, *type.signature});
  }

  // cuda.h's macros turn a pointer called cuMemAlloc into cuMemAlloc_v2, but not the string that fills it.
  [[nodiscard]] std::string as_written(CXCursor cursor, const std::string& name) const {
    CXFile file = nullptr;
    unsigned offset = 0;
    api_.position(api_.location(cursor), &file, nullptr, nullptr, &offset);
    const std::string_view contents = contents_of(file);
    if (offset > contents.size()) return name;
    const std::string_view rest = contents.substr(offset);
    const std::string word(rest.begin(), std::ranges::find_if_not(rest, is_identifier_letter));
    return is_function_name(word) && word == stem_of(name) ? word : name;
  }

  void macro(CXCursor cursor, const std::string& name, const std::string& place) {
    if (api_.has_parameters(cursor) != 0) return;
    CXFile file = nullptr;
    unsigned begin = 0;
    unsigned end = 0;
    api_.position(api_.location(cursor), &file, nullptr, nullptr, &begin);
    api_.position(api_.end_of(api_.extent(cursor)), nullptr, nullptr, nullptr, &end);
    const std::string_view contents = contents_of(file);
    if (end > contents.size() || begin + name.size() >= end) return;
    std::string body =
        replace_all(std::string(contents.substr(0, end).substr(begin + name.size())), "\\", " ");
    if (is_function_name(name)) {
      if (const auto others = function_words(body); others.size() == 1)
        made_.renames.emplace(name, others[0]);
    }
    macros_.push_back({name, place, std::move(body)});
  }

  Signature signature(CXType function, Follow follow) {
    const bool has_prototype = function.kind == CXType_FunctionProto;
    Signature made{.convention = convention_on(target_, convention_named(api_.convention(function))),
                   .is_variadic = has_prototype && api_.is_variadic(function) != 0,
                   .has_prototype = has_prototype};
    ++signatures_;
    made.result = convert(api_.result(function), follow);
    for (int n = 0; n < api_.argument_count(function); ++n)
      made.arguments.push_back(convert(api_.argument(function, static_cast<unsigned>(n)), follow));
    --signatures_;
    return made;
  }

  Type pointer_to(CXType pointee, Follow follow) {
    Type made{Kind::Pointer, target_.pointer_size(), target_.pointer_size()};
    if (is_function(pointee) && follow != Follow::None) {
      const bool is_outermost = follow == Follow::All && signatures_ == 0;
      made.signature = std::make_shared<Signature>(signature(pointee, is_outermost ? follow : Follow::None));
    } else if (follow == Follow::All) {
      made.inner = std::make_shared<Type>(convert(pointee, Follow::None));
    }
    return made;
  }

  Type convert(CXType written, Follow follow) {
    const CXType type = api_.canonical(written);
    if (is_function(type)) return pointer_to(type, follow);
    if (type.kind == CXType_Pointer || type.kind == CXType_LValueReference)
      return pointer_to(api_.canonical(api_.pointee(type)), follow);
    if (type.kind == CXType_Void) return {Kind::Void};
    if (api_.size(type) < 0) return {Kind::Opaque};
    if (type.kind == CXType_Record) return record(type);
    Type made{Kind::Integer, static_cast<std::uint64_t>(api_.size(type)),
              static_cast<std::uint64_t>(api_.align(type))};
    if (type.kind >= CXType_Float && type.kind <= CXType_LongDouble) {
      made.kind = Kind::Float;
    } else if (type.kind == CXType_ConstantArray) {
      made.kind = Kind::Array;
      made.inner = std::make_shared<Type>(convert(api_.element(type), Follow::None));
    } else if (type.kind != CXType_Enum && (type.kind < CXType_Bool || type.kind > CXType_Int128)) {
      return unknown_type("it has a type that CUDA does not use");
    }
    return made;
  }

  [[nodiscard]] const void* key_of(CXType record) const { return api_.declaration(record).data[0]; }

  Type record(CXType type) {
    std::shared_ptr<Record>& slot = records_[key_of(type)];
    if (slot) return type_of(slot);
    const CXCursor declaration = api_.declaration(type);
    slot = std::make_shared<Record>(
        Record{name_of(declaration), place_of(declaration), static_cast<std::uint64_t>(api_.size(type)),
               static_cast<std::uint64_t>(api_.align(type)), declaration.kind == CXCursor_UnionDecl});
    Cursors fields;
    api_.visit_fields(type, gather, &fields);
    for (const CXCursor& field : fields) {
      const bool is_bits = api_.is_bit_field(field) != 0;
      add_field(*slot,
                {name_of(field), static_cast<std::uint64_t>(api_.offset_in_bits(field)) / 8,
                 is_bits ? unknown_type("it is a bit-field") : convert(api_.type(field), Follow::Callbacks)});
    }
    return type_of(slot);
  }

  const clang::Library& api_ = clang::library();
  CXTranslationUnit unit_;
  const Target& target_;
  Owner owner_;
  Declarations made_;
  std::set<CXFile> files_;
  std::vector<Macro> macros_;
  std::map<std::string, std::int64_t> values_;
  std::map<const void*, std::shared_ptr<Record>> records_;
  unsigned signatures_ = 0;
};

}  // namespace

Declarations read_c(const CSource& source, const Target& target, Owner owner) {
  static std::mutex index_in_use;
  const std::scoped_lock lock(index_in_use);
  const Unit unit = parse_unit(source, target);
  Declarations made = Reader(unit.get(), target, owner).run();
  made.literals.read(source.text);
  return made;
}

}  // namespace lockstep::abi
