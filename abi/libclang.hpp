#pragma once

#include <clang-c/Index.h>

#include <string>

#include "base/system/shared_library.hpp"

// libclang is loaded at run time, so that Lockstep starts where it is missing. Its C interface is stable, so
// the library may be of another release than the header.
namespace lockstep::abi::clang {

class Library {
  using Address = void (*)();

  // Throws an Error if the library has no such function.
  [[nodiscard]] Address address_of(const char* name) const;

  std::string path_;
  SharedLibrary library_{path_};

 public:
  explicit Library(std::string path) : path_(std::move(path)) {}

  // Disposes of the string.
  [[nodiscard]] std::string text(CXString string) const;

// NOLINTBEGIN(bugprone-macro-parentheses): its arguments are names
#define LOCKSTEP_FUNCTION(member, name) \
  decltype(&name) member = reinterpret_cast<decltype(&name)>(address_of(#name))
  // NOLINTEND(bugprone-macro-parentheses)
  LOCKSTEP_FUNCTION(c_string, clang_getCString);
  LOCKSTEP_FUNCTION(dispose_string, clang_disposeString);
  LOCKSTEP_FUNCTION(create_index, clang_createIndex);
  LOCKSTEP_FUNCTION(recover_from_crashes, clang_toggleCrashRecovery);
  LOCKSTEP_FUNCTION(parse, clang_parseTranslationUnit2);
  LOCKSTEP_FUNCTION(dispose_unit, clang_disposeTranslationUnit);
  LOCKSTEP_FUNCTION(root, clang_getTranslationUnitCursor);
  LOCKSTEP_FUNCTION(contents, clang_getFileContents);
  LOCKSTEP_FUNCTION(file_name, clang_getFileName);

  LOCKSTEP_FUNCTION(diagnostic_count, clang_getNumDiagnostics);
  LOCKSTEP_FUNCTION(diagnostic, clang_getDiagnostic);
  LOCKSTEP_FUNCTION(severity, clang_getDiagnosticSeverity);
  LOCKSTEP_FUNCTION(format_diagnostic, clang_formatDiagnostic);
  LOCKSTEP_FUNCTION(dispose_diagnostic, clang_disposeDiagnostic);

  LOCKSTEP_FUNCTION(visit, clang_visitChildren);
  LOCKSTEP_FUNCTION(spelling, clang_getCursorSpelling);
  LOCKSTEP_FUNCTION(mangling, clang_Cursor_getMangling);
  LOCKSTEP_FUNCTION(type, clang_getCursorType);
  LOCKSTEP_FUNCTION(linkage, clang_getCursorLinkage);
  LOCKSTEP_FUNCTION(is_inline, clang_Cursor_isFunctionInlined);
  LOCKSTEP_FUNCTION(is_definition, clang_isCursorDefinition);
  LOCKSTEP_FUNCTION(is_bit_field, clang_Cursor_isBitField);
  LOCKSTEP_FUNCTION(has_parameters, clang_Cursor_isMacroFunctionLike);
  LOCKSTEP_FUNCTION(offset_in_bits, clang_Cursor_getOffsetOfField);
  LOCKSTEP_FUNCTION(enumerator_value, clang_getEnumConstantDeclValue);
  LOCKSTEP_FUNCTION(evaluate, clang_Cursor_Evaluate);
  LOCKSTEP_FUNCTION(result_kind, clang_EvalResult_getKind);
  LOCKSTEP_FUNCTION(result_value, clang_EvalResult_getAsLongLong);
  LOCKSTEP_FUNCTION(dispose_result, clang_EvalResult_dispose);

  LOCKSTEP_FUNCTION(location, clang_getCursorLocation);
  LOCKSTEP_FUNCTION(extent, clang_getCursorExtent);
  LOCKSTEP_FUNCTION(end_of, clang_getRangeEnd);
  LOCKSTEP_FUNCTION(is_in_system_header, clang_Location_isInSystemHeader);
  LOCKSTEP_FUNCTION(position, clang_getExpansionLocation);

  LOCKSTEP_FUNCTION(canonical, clang_getCanonicalType);
  LOCKSTEP_FUNCTION(pointee, clang_getPointeeType);
  LOCKSTEP_FUNCTION(element, clang_getArrayElementType);
  LOCKSTEP_FUNCTION(result, clang_getResultType);
  LOCKSTEP_FUNCTION(argument_count, clang_getNumArgTypes);
  LOCKSTEP_FUNCTION(argument, clang_getArgType);
  LOCKSTEP_FUNCTION(is_variadic, clang_isFunctionTypeVariadic);
  LOCKSTEP_FUNCTION(is_const, clang_isConstQualifiedType);
  LOCKSTEP_FUNCTION(convention, clang_getFunctionTypeCallingConv);
  LOCKSTEP_FUNCTION(size, clang_Type_getSizeOf);
  LOCKSTEP_FUNCTION(align, clang_Type_getAlignOf);
  LOCKSTEP_FUNCTION(type_spelling, clang_getTypeSpelling);
  LOCKSTEP_FUNCTION(declaration, clang_getTypeDeclaration);
  LOCKSTEP_FUNCTION(visit_fields, clang_Type_visitFields);
#undef LOCKSTEP_FUNCTION

  CXIndex index = create_index(0, 0);
};

// The file that LOCKSTEP_LIBCLANG names, or else the newest that is installed. Throws an Error if there is
// none.
const Library& library();

}  // namespace lockstep::abi::clang
