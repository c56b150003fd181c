// A write to an input, or beside an array, fails the case on every kind of backend.

#include "harness/tests/program.hpp"

namespace lockstep {
namespace {

using testing::HasSubstr;
using testing::Not;

using ReadBack = ProgramTest;

TEST_F(ReadBack, AKernelThatWritesToAnInputOrBesideItFailsThoughItsResultsAreRight) {
  for (const auto& [arguments, text] :
       {std::pair{"integer/add/i32/edges --fault input-overwritten",
                  "the kernel changed its input a, at place 0"},
        {"integer/add/u8/edges --fault store-past-input", "the kernel wrote outside its input a"}}) {
    EXPECT_EQ(shell(std::string("lockstep run --backend host ") + arguments), 1) << output;
    EXPECT_THAT(output, HasSubstr(text));
    EXPECT_EQ(results().at(0).mismatched, 0);
  }
}

TEST_F(ReadBack, ItsStandAloneProgramShowsThat) {
  EXPECT_EQ(shell("lockstep repro integer/add/i32/edges --backend host --fault input-overwritten"), 1);
  EXPECT_THAT(output, HasSubstr("It was run, and shows the fault"));
}

TEST_F(ReadBack, AKernelIsNotBlamedForAFaultyCopyNorForUpdatingItsTable) {
  EXPECT_EQ(shell("lockstep run --backend host integer/add/u8/property --fault upload-of-whole-words"), 1);
  EXPECT_THAT(output, Not(HasSubstr("its input")));
  EXPECT_EQ(shell("lockstep run --backend host 'atomic/fetch_add/?8/*' 'shape/xor/i32/in-place*'"), 0)
      << output;
}

TEST_F(ReadBack, AnAdapterInAnyLanguageIsWatchedThroughTheMemoryFile) {
  for (const auto& [mistake, text] : {std::pair{"changes-input", "changed its input b, at place 0"},
                                      {"writes-before-input", "wrote outside its input b, at place -1"}}) {
    EXPECT_EQ(with_mock(mistake, "run integer/sub/i32/edges"), 1);
    EXPECT_THAT(output, HasSubstr(text));
  }
}

// `add` and `sum` are spelled as a test says. Its arrays are its own, and not the memory file's.
constexpr const char* kLibrary = R"py(
import sys
import numpy as np
from lockstep_kit import *
HELPERS = """
import numpy as np
def poke(a, at):
    np.lib.stride_tricks.as_strided(a, (2,), (at * a.itemsize,))[1] = 77
    return a
def spend(a):
    copy = a.copy()
    a.base.flags.writeable = False
    return copy
"""
class Library(Adapter):
    name = "library"; version = "1"; dialect = "exact"; imports = HELPERS; alone = Alone()
    types = {"i32": "np.int32"}
    spellings = {INTEGERS: {"add": sys.argv[1], "sub": "{a} - {b}"}}
    in_place = sys.argv[2:]
    def join(self, arrays):
        return np.concatenate(arrays)
    def download(self, result):
        if not result.flags.writeable:
            raise RuntimeError("the array was donated")
        return result
serve(Library())
)py";

constexpr const char* kKernels = R"py(
import sys
from lockstep_kit import *
class Kernels(KernelAdapter):
    name = "kernels"; version = "1"; dialect = "exact"; imports = "import numpy as np"
    types = {"i32": "np.int32"}
    spellings = {INTEGERS: {"xor": "{a} ^ {b}"}}
    kernel = "def program({parameters}):\n    for i in range(n):\n        {body}\n    " + sys.argv[1]
    load = "{array}[i]"
    store = "{array}[i] = {value}"
    def launch(self, kernel, count, arguments):
        kernel(count, *arguments)
serve(Kernels())
)py";

class ReadBackByTheKit : public ProgramTest {
 protected:
  void SetUp() override {
    if (shell("python3 -c 'import numpy'") != 0) GTEST_SKIP() << "python3 has no NumPy";
    write_file(folder.path() / "library.py", kLibrary);
    write_file(folder.path() / "kernels.py", kKernels);
  }

  int with(const std::string& adapter, const std::string& command = "run integer/add/i32/edges") {
    return shell("lockstep " + command + " --device cpu --backend \"" + adapter + '"');
  }
};

constexpr const char* kAddsInPlace = "library.py 'np.add({a}, {b}, out={a})'";

TEST_F(ReadBackByTheKit, ALibraryThatOverwritesAnOperandOrWritesBesideItFails) {
  EXPECT_EQ(with("library.py '{a} + {b}'"), 0) << output;
  EXPECT_EQ(with(kAddsInPlace), 1);
  EXPECT_THAT(output, HasSubstr("changed its input a"));
  for (const std::string place : {"-1", "{a}.size"}) {
    EXPECT_EQ(with("library.py 'poke({a}, " + place + ") + {b}'"), 1);
    EXPECT_THAT(output, HasSubstr("wrote outside its input a"));
  }
}

TEST_F(ReadBackByTheKit, SoDoesOneInASweepOrAHugeRun) {
  EXPECT_EQ(with(kAddsInPlace, "run --tier nightly integer/add/i32/sampled"), 1);
  EXPECT_THAT(output, HasSubstr("changed its input a"));
  EXPECT_EQ(shell("sed -i 's/{a} - {b}/np.subtract({a}, {b}, out={a} if n == 11 else None)/' library.py"), 0);
  EXPECT_EQ(with("library.py '{a} + {b}'", "doctor"), 1);
  EXPECT_THAT(output, HasSubstr("changed an input"));
}

TEST_F(ReadBackByTheKit, WhatIsDocumentedToWorkInPlaceOrIsDonatedIsNoFault) {
  EXPECT_EQ(with(kAddsInPlace + std::string(" add")), 0) << output;
  EXPECT_EQ(with("library.py 'np.add({a}, {b}, out={b})' add"), 1) << output;
  EXPECT_EQ(with("library.py 'spend({a}) + {b}'"), 0) << output;
}

TEST_F(ReadBackByTheKit, AKernelIsWatchedAroundItsOutputToo) {
  const std::string command = "run integer/xor/i32/edges";
  EXPECT_EQ(with("kernels.py pass", command), 0) << output;
  EXPECT_EQ(with("kernels.py 'in1[3] ^= 1'", command), 1);
  EXPECT_THAT(output, HasSubstr("changed its input b, at place 3"));
  EXPECT_EQ(with("kernels.py 'np.lib.stride_tricks.as_strided(out0, (n + 1,))[n] = 0'", command), 1);
  EXPECT_THAT(output, HasSubstr("elements of out, at place"));
}

TEST_F(ReadBackByTheKit, ItsStandAloneProgramShowsThat) {
  EXPECT_EQ(with(kAddsInPlace, "repro integer/add/i32/edges"), 1);
  EXPECT_THAT(output, HasSubstr("It was run, and shows the fault"));
}

}  // namespace
}  // namespace lockstep
