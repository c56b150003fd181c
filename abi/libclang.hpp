#pragma once

#include <array>
#include <cstddef>
#include <string>

#include "base/system/shared_library.hpp"

// The part of libclang's C interface that is used here. That interface is kept stable from one release to the
// next, and declaring it spares the build a package of several hundred megabytes.
namespace lockstep::abi::clang {

struct String {
  const void* data;
  unsigned flags;
};

struct Cursor {
  int kind;
  int extra;
  std::array<const void*, 3> data;
};

struct Type {
  int kind;
  std::array<void*, 2> data;
};

struct Location {
  std::array<const void*, 2> data;
  unsigned number;
};

struct Range {
  std::array<const void*, 2> data;
  unsigned begin;
  unsigned end;
};

struct UnsavedFile {
  const char* name;
  const char* contents;
  unsigned long size;
};

// Kinds of cursor.
inline constexpr int kUnexposed = 1, kStruct = 2, kUnion = 3, kClass = 4, kEnum = 5, kField = 6,
                     kEnumerator = 7, kFunction = 8, kVariable = 9, kTypedef = 20, kNamespace = 22,
                     kLinkageBlock = 23, kClassTemplate = 31, kAlias = 36, kMacro = 501;

// Kinds of type. The integers are those from kBool to kInt128.
inline constexpr int kVoid = 2, kBool = 3, kInt128 = 20, kFloat = 21, kLongDouble = 23, kPointer = 101,
                     kReference = 103, kRecordType = 105, kEnumType = 106, kNoPrototype = 110,
                     kPrototype = 111, kArray = 112;

inline constexpr unsigned kKeepMacros = 0x01, kSkipBodies = 0x40;
inline constexpr int kContinue = 1, kError = 3, kExternalLinkage = 4, kIntegerResult = 1;

class Library {
  // Converts to whichever pointer it initialises.
  struct Symbol {
    void (*address)();

    template <class Function>
    operator Function*() const {
      return reinterpret_cast<Function*>(address);
    }
  };

  [[nodiscard]] Symbol need(const char* name) const;

  std::string path_;
  SharedLibrary library_{path_};

 public:
  explicit Library(std::string path) : path_(std::move(path)) {}

  // Disposes of it.
  [[nodiscard]] std::string text(String string) const;

  const char* (*c_string)(String) = need("clang_getCString");
  void (*dispose_string)(String) = need("clang_disposeString");
  void* (*create_index)(int, int) = need("clang_createIndex");
  void (*recover_from_crashes)(unsigned) = need("clang_toggleCrashRecovery");
  int (*parse)(void*, const char*, const char* const*, int, UnsavedFile*, unsigned, unsigned,
               void**) = need("clang_parseTranslationUnit2");
  void (*dispose_unit)(void*) = need("clang_disposeTranslationUnit");
  Cursor (*root)(void*) = need("clang_getTranslationUnitCursor");
  const char* (*contents)(void*, void*, std::size_t*) = need("clang_getFileContents");
  String (*file_name)(void*) = need("clang_getFileName");

  unsigned (*diagnostic_count)(void*) = need("clang_getNumDiagnostics");
  void* (*diagnostic)(void*, unsigned) = need("clang_getDiagnostic");
  int (*severity)(void*) = need("clang_getDiagnosticSeverity");
  String (*format_diagnostic)(void*, unsigned) = need("clang_formatDiagnostic");
  void (*dispose_diagnostic)(void*) = need("clang_disposeDiagnostic");

  unsigned (*visit)(Cursor, int (*)(Cursor, Cursor, void*), void*) = need("clang_visitChildren");
  String (*spelling)(Cursor) = need("clang_getCursorSpelling");
  String (*mangling)(Cursor) = need("clang_Cursor_getMangling");
  Type (*type)(Cursor) = need("clang_getCursorType");
  int (*linkage)(Cursor) = need("clang_getCursorLinkage");
  unsigned (*is_inline)(Cursor) = need("clang_Cursor_isFunctionInlined");
  unsigned (*is_definition)(Cursor) = need("clang_isCursorDefinition");
  unsigned (*is_bit_field)(Cursor) = need("clang_Cursor_isBitField");
  unsigned (*has_parameters)(Cursor) = need("clang_Cursor_isMacroFunctionLike");
  long long (*offset_in_bits)(Cursor) = need("clang_Cursor_getOffsetOfField");
  long long (*enumerator_value)(Cursor) = need("clang_getEnumConstantDeclValue");
  void* (*evaluate)(Cursor) = need("clang_Cursor_Evaluate");
  int (*result_kind)(void*) = need("clang_EvalResult_getKind");
  long long (*result_value)(void*) = need("clang_EvalResult_getAsLongLong");
  void (*dispose_result)(void*) = need("clang_EvalResult_dispose");

  Location (*location)(Cursor) = need("clang_getCursorLocation");
  Range (*extent)(Cursor) = need("clang_getCursorExtent");
  Location (*end_of)(Range) = need("clang_getRangeEnd");
  int (*is_in_system_header)(Location) = need("clang_Location_isInSystemHeader");
  void (*position)(Location, void**, unsigned*, unsigned*, unsigned*) = need("clang_getExpansionLocation");

  Type (*canonical)(Type) = need("clang_getCanonicalType");
  Type (*pointee)(Type) = need("clang_getPointeeType");
  Type (*element)(Type) = need("clang_getArrayElementType");
  Type (*result)(Type) = need("clang_getResultType");
  int (*argument_count)(Type) = need("clang_getNumArgTypes");
  Type (*argument)(Type, unsigned) = need("clang_getArgType");
  unsigned (*is_variadic)(Type) = need("clang_isFunctionTypeVariadic");
  unsigned (*is_const)(Type) = need("clang_isConstQualifiedType");
  int (*convention)(Type) = need("clang_getFunctionTypeCallingConv");
  long long (*size)(Type) = need("clang_Type_getSizeOf");
  long long (*align)(Type) = need("clang_Type_getAlignOf");
  String (*type_spelling)(Type) = need("clang_getTypeSpelling");
  Cursor (*declaration)(Type) = need("clang_getTypeDeclaration");
  unsigned (*visit_fields)(Type, int (*)(Cursor, void*), void*) = need("clang_Type_visitFields");

  void* index = create_index(0, 0);
};

// The file that LOCKSTEP_LIBCLANG names, or else the newest that is installed. Throws an Error if there is
// none.
const Library& library();

}  // namespace lockstep::abi::clang
