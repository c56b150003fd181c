// Just enough JSON to read Lockstep's messages where they lie.
// A value is a pointer to its first character. NULL is a missing value, and every function accepts it.
#ifndef JSON_H
#define JSON_H

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

static inline const char* json_skip_space(const char* text) { return text + strspn(text, " \t\r\n"); }

// The comma, colon or closing bracket after a value, or else the end of the text.
static inline const char* json_end(const char* text) {
  int depth = 0;
  for (bool quoted = false; *text; ++text) {
    if (*text == '"') {
      quoted = !quoted;
    } else if (quoted) {
      if (*text == '\\' && text[1]) ++text;
    } else if (depth == 0 && strchr(",:]}", *text)) {
      break;
    } else if (strchr("[{", *text)) {
      ++depth;
    } else if (strchr("]}", *text)) {
      --depth;
    }
  }
  return text;
}

// The first item of an array, or the first key of an object.
static inline const char* json_first(const char* value) {
  if (!value || (*value != '[' && *value != '{')) return NULL;
  const char* item = json_skip_space(value + 1);
  return *item == ']' || *item == '}' ? NULL : item;
}

// The next item. In an object, keys and values take turns.
static inline const char* json_next(const char* item) {
  if (!item) return NULL;
  const char* end = json_end(item);
  return *end == ',' || *end == ':' ? json_skip_space(end + 1) : NULL;
}

// Escapes are not decoded, since no name in the protocol has one.
static inline bool json_is(const char* value, const char* string) {
  const size_t length = strlen(string);
  return value && *value == '"' && strncmp(value + 1, string, length) == 0 && value[length + 1] == '"';
}

static inline const char* json_get(const char* object, const char* key) {
  const char* item = json_first(object);
  while (item && !json_is(item, key)) item = json_next(json_next(item));
  return json_next(item);
}

// A whole number, or a string such as "0x7f" that holds one. 0 if it is missing.
static inline unsigned long long json_number(const char* value) {
  return value ? strtoull(value + (*value == '"'), NULL, 0) : 0;
}

#endif
