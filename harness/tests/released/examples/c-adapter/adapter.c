// A Lockstep adapter that tests C itself, on the CPU. docs/protocol.md describes its messages.
//
//   cc -std=c11 -O2 -o adapter adapter.c -lm
//   lockstep doctor --backend ./adapter
//   lockstep run --backend ./adapter
//
// To test a library of your own, change the types, the operations, send_ready and dialect.toml.
#define _POSIX_C_SOURCE 200809L

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <tgmath.h>
#include <unistd.h>

#include "json.h"

// ---- The types

typedef bool boolean;  // `bool` is a macro, which would not survive being pasted into a name.
typedef int32_t i32;
typedef uint32_t u32;
typedef int64_t i64;
typedef float f32;
typedef double f64;

// Lockstep runs on little-endian machines, so a value's first bytes are those in the memory file.
typedef union {
  uint64_t bits;
  boolean as_boolean;
  i32 as_i32;
  u32 as_u32;
  i64 as_i64;
  f32 as_f32;
  f64 as_f64;
} Value;

typedef enum { TYPE_boolean, TYPE_i32, TYPE_u32, TYPE_i64, TYPE_f32, TYPE_f64, TYPE_COUNT } Type;

static const struct {
  const char* name;
  size_t size;
} types[TYPE_COUNT] = {{"bool", 1}, {"i32", 4}, {"u32", 4}, {"i64", 8}, {"f32", 4}, {"f64", 8}};

// ---- The operations: X(name, T, the result's type, how C spells it for the operands a, b and c)

// clang-format off
#define CASTS(X, T)                                \
  X(cast, T, boolean, (boolean)a)                  \
  X(cast, T, i32, (i32)a)                          \
  X(cast, T, u32, (u32)a)                          \
  X(cast, T, i64, (i64)a)                          \
  X(cast, T, f32, (f32)a)                          \
  X(cast, T, f64, (f64)a)

#define NUMBER(X, T)                               \
  CASTS(X, T)                                      \
  X(add, T, T, a + b)                              \
  X(sub, T, T, a - b)                              \
  X(mul, T, T, a * b)                              \
  X(neg, T, T, -a)                                 \
  X(eq, T, boolean, a == b)                        \
  X(ne, T, boolean, a != b)                        \
  X(lt, T, boolean, a < b)                         \
  X(le, T, boolean, a <= b)

#define INTEGER(X, T)                              \
  NUMBER(X, T)                                     \
  X(div_trunc, T, T, a / b)                        \
  X(rem_trunc, T, T, a % b)                        \
  X(and, T, T, a & b)                              \
  X(or, T, T, a | b)                               \
  X(xor, T, T, a ^ b)                              \
  X(not, T, T, ~a)                                 \
  X(shr, T, T, a >> b)                             \
  X(select, T, T, operands[0].as_boolean ? b : c)

// <tgmath.h> picks sqrtf for a float, and sqrt for a double.
#define FLOAT(X, T)                                \
  NUMBER(X, T)                                     \
  X(div, T, T, a / b)                              \
  X(rem_trunc, T, T, fmod(a, b))                   \
  X(abs, T, T, fabs(a))                            \
  X(sqrt, T, T, sqrt(a))                           \
  X(fma, T, T, fma(a, b, c))                       \
  X(floor, T, T, floor(a))                         \
  X(ceil, T, T, ceil(a))                           \
  X(round_away, T, T, round(a))

// `shl` is for u32 alone: C leaves it undefined for a negative a, which no condition of a dialect expresses.
#define OPERATIONS(X)                              \
  CASTS(X, boolean)                                \
  INTEGER(X, i32) X(abs, i32, i32, abs(a))         \
  INTEGER(X, i64) X(abs, i64, i64, llabs(a))       \
  INTEGER(X, u32) X(shl, u32, u32, a << b)         \
  FLOAT(X, f32)                                    \
  FLOAT(X, f64)
// clang-format on

#define FUNCTION(name, T, R, spelling)                   \
  static Value name##_##T##_##R(const Value* operands) { \
    const T a = operands[0].as_##T;                      \
    const T b = operands[1].as_##T;                      \
    const T c = operands[2].as_##T;                      \
    (void)a, (void)b, (void)c;                           \
    return (Value){.as_##R = (spelling)};                \
  }
OPERATIONS(FUNCTION)

typedef struct {
  const char* name;
  Type type, result;
  Value (*apply)(const Value* operands);
} Operation;

#define ROW(name, T, R, spelling) {#name, TYPE_##T, TYPE_##R, name##_##T##_##R},
static const Operation operations[] = {OPERATIONS(ROW)};
enum { OPERATION_COUNT = sizeof operations / sizeof *operations };

// ---- Reading a program. Each function returns NULL, or why the program is unsupported.

enum { MAX_VALUES = 256, MAX_OPERANDS = 3 };

// An input or a step.
typedef struct {
  Type type;
  Value value;                 // A scalar's; for the others, that of the current element.
  const unsigned char* array;  // NULL but for an array
  const Operation* operation;  // NULL but for a step
  size_t operands[MAX_OPERANDS];
} Node;

typedef struct {
  size_t from;
  unsigned char* array;
} Output;

typedef struct {
  Node nodes[MAX_VALUES];
  Output outputs[MAX_VALUES];
  size_t node_count, output_count;
} Program;

static const char* add_node(Program* program, const char* json, Node node) {
  if (program->node_count == MAX_VALUES) return "too many inputs and steps";
  while (!json_is(json_get(json, "type"), types[node.type].name)) {
    if (++node.type == TYPE_COUNT) return "an unknown type";
  }
  program->nodes[program->node_count++] = node;
  return NULL;
}

// There is no compiler at hand to be given a `literal`, and an `index` would test only this file's own loop.
static const char* read_input(Program* program, const char* json, const unsigned char* memory) {
  const char* form = json_get(json, "form");
  if (json_is(form, "array")) {
    return add_node(program, json, (Node){.array = memory + json_number(json_get(json, "offset"))});
  }
  if (json_is(form, "scalar")) {
    return add_node(program, json, (Node){.value.bits = json_number(json_get(json, "bits"))});
  }
  return "an unknown form of input";
}

static const char* read_step(Program* program, const char* json) {
  Node step = {0};
  size_t count = 0;
  for (const char* item = json_first(json_get(json, "operands")); item; item = json_next(item)) {
    if (count == MAX_OPERANDS) return "too many operands";
    if (json_number(item) >= program->node_count) return "an unknown operand";
    step.operands[count++] = json_number(item);
  }
  const char* name = json_get(json, "operation");
  const char* result = json_get(json, "type");
  const Type type = program->nodes[step.operands[json_is(name, "select") ? 1 : 0]].type;
  for (const Operation* row = operations; row < operations + OPERATION_COUNT; ++row) {
    if (json_is(name, row->name) && row->type == type && json_is(result, types[row->result].name)) {
      step.operation = row;
      return add_node(program, json, step);
    }
  }
  return "an unknown operation, or one that C lacks for these types";
}

static const char* read_output(Program* program, const char* json, unsigned char* memory) {
  const Output output = {json_number(json_get(json, "from")), memory + json_number(json_get(json, "offset"))};
  if (program->output_count == MAX_VALUES) return "too many outputs";
  if (output.from >= program->node_count) return "an output of an unknown value";
  program->outputs[program->output_count++] = output;
  return NULL;
}

static const char* read_program(Program* program, const char* run, unsigned char* memory) {
  const char* lack = NULL;
  for (const char* item = json_first(json_get(run, "inputs")); item && !lack; item = json_next(item)) {
    lack = read_input(program, item, memory);
  }
  for (const char* item = json_first(json_get(run, "steps")); item && !lack; item = json_next(item)) {
    lack = read_step(program, item);
  }
  for (const char* item = json_first(json_get(run, "outputs")); item && !lack; item = json_next(item)) {
    lack = read_output(program, item, memory);
  }
  return lack;
}

// ---- Running it

static void compute_element(Program* program, size_t element) {
  for (Node* node = program->nodes; node < program->nodes + program->node_count; ++node) {
    if (node->array) {
      const size_t size = types[node->type].size;
      memcpy(&node->value, node->array + (element * size), size);
    } else if (node->operation) {
      Value operands[MAX_OPERANDS];
      for (size_t i = 0; i < MAX_OPERANDS; ++i) operands[i] = program->nodes[node->operands[i]].value;
      node->value = node->operation->apply(operands);
    }
  }
  for (size_t i = 0; i < program->output_count; ++i) {
    const Node* node = &program->nodes[program->outputs[i].from];
    const size_t size = types[node->type].size;
    memcpy(program->outputs[i].array + (element * size), &node->value, size);
  }
}

// ---- Talking to Lockstep

enum { CHANNEL = 3, MAX_MESSAGE = 1 << 20 };

// Lockstep shows the end of standard error when an adapter exits.
static _Noreturn void die(const char* what) {
  perror(what);
  exit(EXIT_FAILURE);
}

#define SEND(...) (dprintf(CHANNEL, __VA_ARGS__) < 0 ? die("cannot write to descriptor 3") : (void)0)

static void send_string(const char* text) {
  SEND("\"");
  for (; *text; ++text) SEND((unsigned char)*text < ' ' || strchr("\"\\", *text) ? "\\u%04x" : "%c", *text);
  SEND("\"");
}

// Turns `path`, a file's absolute path, into that of the dialect file beside it. False if there is none.
static bool dialect_beside(char* path, size_t room) {
  static const char name[] = "dialect.toml";
  if (path[0] != '/' || strlen(path) + sizeof name > room) return false;
  memcpy(strrchr(path, '/') + 1, name, sizeof name);
  return access(path, R_OK) == 0;
}

// Lockstep would take a relative path from its own folder, which may be any.
static const char* find_dialect(void) {
  static char program[PATH_MAX];
  static char source[PATH_MAX] = __FILE__;  // For a build in another folder, such as CMake's.
  const bool known = readlink("/proc/self/exe", program, sizeof program - 1) > 0;
  if (known && dialect_beside(program, sizeof program)) return program;
  if (dialect_beside(source, sizeof source)) return source;
  errno = ENOENT;
  die("dialect.toml must be beside the adapter");
}

// TYPE_COUNT stands for any type.
static const Operation* first_row(const char* name, Type type) {
  for (const Operation* row = operations; row < operations + OPERATION_COUNT; ++row) {
    if (strcmp(row->name, name) == 0 && (type == TYPE_COUNT || row->type == type)) return row;
  }
  return NULL;
}

// Declares what the table holds, so that the two cannot disagree.
static void send_operations(void) {
  for (const Operation* row = operations; row < operations + OPERATION_COUNT; ++row) {
    if (row != first_row(row->name, TYPE_COUNT)) continue;
    SEND("%s\"%s\":[", row == operations ? "" : ",", row->name);
    int sent = 0;
    for (Type type = 0; type < TYPE_COUNT; ++type) {
      if (first_row(row->name, type)) SEND("%s\"%s\"", sent++ ? "," : "", types[type].name);
    }
    SEND("]");
  }
}

static void send_ready(void) {
  const char* dialect = find_dialect();
  SEND("{\"kind\":\"ready\",\"protocol\":1,\"name\":\"c\",\"gpu\":false,\"version\":");
  send_string(__VERSION__);
  SEND(",\"dialect\":");
  send_string(dialect);
  SEND(",\"forms\":[\"array\",\"scalar\"],\"types\":[");
  for (Type type = 0; type < TYPE_COUNT; ++type) SEND("%s\"%s\"", type ? "," : "", types[type].name);
  SEND("],\"operations\":{");
  send_operations();
  SEND("}}\n");
}

// The file grows between runs, and only then needs mapping again.
static unsigned char* map_memory(int file, size_t size) {
  static void* memory;
  static size_t mapped;
  if (size > mapped) {
    if (memory) munmap(memory, mapped);
    memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    if (memory == MAP_FAILED) die("cannot map the memory file");
    mapped = size;
  }
  return memory;
}

static void answer(const char* message, int file) {
  const unsigned long long id = json_number(json_get(message, "id"));
  Program program = {0};
  const char* lack = "an unknown kind of message";
  if (json_is(json_get(message, "kind"), "run")) {
    lack = read_program(&program, message, map_memory(file, json_number(json_get(message, "size"))));
  }
  if (lack) {
    SEND("{\"kind\":\"unsupported\",\"id\":%llu,\"message\":\"%s\"}\n", id, lack);
    return;
  }

  const size_t count = json_number(json_get(message, "count"));
  for (size_t element = 0; element < count; ++element) compute_element(&program, element);

  SEND("{\"kind\":\"done\",\"id\":%llu,\"outputs\":[", id);
  for (size_t i = 0; i < program.output_count; ++i) {
    const Type type = program.nodes[program.outputs[i].from].type;
    SEND("%s{\"type\":\"%s\",\"count\":%zu}", i ? "," : "", types[type].name, count);
  }
  SEND("]}\n");
}

int main(void) {
  const char* path = getenv("LOCKSTEP_MEMORY");
  if (!path) {
    (void)fputs("Lockstep starts this program: try `lockstep doctor --backend ./adapter`\n", stderr);
    return EXIT_FAILURE;
  }
  FILE* channel = fdopen(CHANNEL, "r");
  if (!channel) die("cannot read descriptor 3");
  const int file = open(path, O_RDWR);
  if (file < 0) die(path);

  send_ready();
  static char line[MAX_MESSAGE + 2];  // Room for the line feed and the terminator.
  while (fgets(line, sizeof line, channel)) answer(json_skip_space(line), file);
  return fclose(channel) == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
