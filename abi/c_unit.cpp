#include "abi/c_unit.hpp"

#include <map>

#include "base/text.hpp"

namespace lockstep::abi {
namespace {

constexpr const char* kStandIn =
#include "stand_in.h.inc"
    ;

constexpr const char* kWindows = R"(#pragma once
#include <stddef.h>
#define WINAPI __stdcall
#define CALLBACK __stdcall
#define APIENTRY __stdcall
typedef int BOOL;
typedef unsigned char BYTE;
typedef unsigned short WORD;
typedef unsigned int UINT;
typedef long LONG, HRESULT;
typedef unsigned long DWORD, ULONG;
typedef size_t SIZE_T;
typedef void *HANDLE, *HMODULE, *HINSTANCE, *LPVOID;
typedef const char* LPCSTR;
typedef intptr_t(__stdcall* FARPROC)();
typedef struct { DWORD Data1; WORD Data2, Data3; BYTE Data4[8]; } GUID;
typedef struct { LONG left, top, right, bottom; } RECT;
)";

const std::map<std::string, std::string>& stand_ins() {
  static const std::map<std::string, std::string> files = [] {
    std::map<std::string, std::string> made;
    const auto add = [&](std::string_view names, const char* text) {
      for (const std::string& name : split(names, ' '))
        made[fmt::format("{}/{}", kStandInFolder, name)] = text;
    };
    add("assert.h dlfcn.h errno.h inttypes.h limits.h stdarg.h stddef.h stdint.h stdio.h stdlib.h string.h "
        "ctype.h fcntl.h float.h math.h signal.h time.h unistd.h cmath new utility "
        "sys/stat.h sys/types.h cassert climits cstddef cstdint cstdio cstdlib cstring",
        kStandIn);
    add("stdbool.h", "#ifndef __cplusplus\n#define bool _Bool\n#define true 1\n#define false 0\n#endif\n");
    add("stdalign.h", "#ifndef __cplusplus\n#define alignas _Alignas\n#define alignof _Alignof\n#endif\n");
    add("windows.h Windows.h", kWindows);
    add("GL/gl.h", "#pragma once\n#define GL_VERSION 0x1F02\ntypedef unsigned int GLuint, GLenum;\n");
    return made;
  }();
  return files;
}

struct Attempt {
  Unit unit;
  unsigned errors = 0;
  std::string first_error;
};

Attempt attempt(const CSource& source, const Target& target, bool is_cpp, bool has_stand_ins) {
  const clang::Library& api = clang::library();
  std::vector<std::string> words{fmt::format("--target={}", target.triple), "-w", "-x", is_cpp ? "c++" : "c",
                                 is_cpp ? "-std=gnu++20" : "-std=gnu11"};
  // An unknown macro before a name would otherwise pass as an int.
  if (!is_cpp) words.at(1) = "-Werror=implicit-int";
  words.insert(words.end(), source.arguments.begin(), source.arguments.end());
  if (has_stand_ins) words.insert(words.end(), {"-ffreestanding", "-nostdinc", "-isystem", kStandInFolder});
  words.insert(words.end(), {"-isystem", source.toolkit_headers});
  std::vector<const char*> arguments;
  for (const std::string& word : words) arguments.push_back(word.c_str());

  const std::string file = source.file.starts_with('-') ? "./" + source.file : source.file;
  std::vector<CXUnsavedFile> files{{file.c_str(), source.text.data(), source.text.size()}};
  for (const auto& [name, text] : stand_ins()) files.push_back({name.c_str(), text.data(), text.size()});

  CXTranslationUnit unit = nullptr;
  const CXErrorCode failure =
      api.parse(api.index, file.c_str(), arguments.data(), static_cast<int>(arguments.size()), files.data(),
                static_cast<unsigned>(files.size()),
                CXTranslationUnit_DetailedPreprocessingRecord | CXTranslationUnit_SkipFunctionBodies, &unit);
  if (failure != CXError_Success)
    throw Error("libclang failed on {} for {}, with code {}", file, target.name, static_cast<int>(failure));
  Attempt made{Unit(unit, api.dispose_unit)};
  for (unsigned n = 0; n < api.diagnostic_count(unit); ++n) {
    CXDiagnostic diagnostic = api.diagnostic(unit, n);
    if (api.severity(diagnostic) >= CXDiagnostic_Error && made.errors++ == 0)
      made.first_error = api.text(api.format_diagnostic(diagnostic, CXDiagnostic_DisplaySourceLocation));
    api.dispose_diagnostic(diagnostic);
  }
  return made;
}

}  // namespace

Unit parse_unit(const CSource& source, const Target& target) {
  std::vector<bool> languages{!source.file.ends_with(".c") && !source.file.ends_with(".h")};
  if (source.file.ends_with(".h")) languages.push_back(true);
  unsigned fewest = UINT32_MAX;
  std::string cause;
  for (const bool has_stand_ins : {true, false}) {
    // Only this machine's target has real headers here.
    if (!has_stand_ins && &target != targets().data()) break;
    for (const bool is_cpp : languages) {
      Attempt made = attempt(source, target, is_cpp, has_stand_ins);
      if (made.errors == 0) return std::move(made.unit);
      if (made.errors <= fewest) cause = made.first_error;
      fewest = std::min(fewest, made.errors);
    }
  }
  cause = printable(first_line(cause));
  if (glob_matches("*__attribute__((stdcall))*", cause) || glob_matches("*declared 'stdcall' here*", cause))
    throw ConventionError("{}", cause);
  const bool may_be_the_systems = &target != targets().data() && cause.ends_with("file not found");
  throw Error("{} (read for {}){}", cause, target.name,
              may_be_the_systems ? "; give its folder with -I, or --target linux-x86_64, the one target "
                                   "whose system headers are here"
                                 : "");
}

}  // namespace lockstep::abi
