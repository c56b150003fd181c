#pragma once

#include <sys/syscall.h>

#include <array>
#include <cstddef>
#include <cstdint>

// The watcher links no library at all. An auditor's libc would be a second copy, which takes addresses and
// thread-local storage from the program, and must match the program's dynamic linker. This stands in for it.
namespace lockstep::watcher {

// Gives minus the error's number if it fails, and leaves the program's errno alone.
inline long system_call(long number, auto... arguments) {
  const std::array<long, 4> word{(long)arguments...};  // NOLINT(*-c-style-cast): numbers and pointers alike
  // NOLINTNEXTLINE(misc-const-correctness): it is an operand
  register long fourth asm("r10") = word[3];
  asm volatile("syscall"
               : "+a"(number)
               : "D"(word[0]), "S"(word[1]), "d"(word[2]), "r"(fourth)
               : "rcx", "r11", "memory");
  return number;
}

// What follows `prefix` in `text`, or null if it does not start so.
inline const char* after(const char* prefix, const char* text) {
  for (; *prefix != '\0'; ++prefix, ++text) {
    if (*prefix != *text) return nullptr;
  }
  return text;
}

inline bool same(const char* a, const char* b) {
  const char* rest = after(a, b);
  return rest != nullptr && *rest == '\0';
}

inline const char* end_of(const char* text) {
  while (*text != '\0') ++text;
  return text;
}

inline const char* file_name(const char* path) {
  const char* name = end_of(path);
  while (name != path && name[-1] != '/') --name;
  return name;
}

// Null if it is not set.
inline const char* variable(char* const* variables, const char* name) {
  for (; variables != nullptr && *variables != nullptr; ++variables) {
    if (const char* rest = after(name, *variables); rest != nullptr && *rest == '=') return rest + 1;
  }
  return nullptr;
}

// A string that drops what it has no room for.
template <std::size_t Room>
class Text {
 public:
  Text& operator<<(const char* more) {
    while (*more != '\0' && size_ + 1 < Room) letters_[size_++] = *more++;
    letters_[size_] = '\0';
    return *this;
  }

  Text& operator<<(std::uint64_t number) {
    if (number >= 10) *this << number / 10;
    const std::array<char, 2> digit{static_cast<char>('0' + (number % 10))};
    return *this << digit.data();
  }

  void clear() { letters_[size_ = 0] = '\0'; }

  [[nodiscard]] const char* c_str() const { return letters_.data(); }

 private:
  std::array<char, Room> letters_{};
  std::size_t size_ = 0;
};

}  // namespace lockstep::watcher
