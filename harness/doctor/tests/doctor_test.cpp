#include <fmt/core.h>

#include "base/system/kernel_module.hpp"
#include "base/text.hpp"
#include "harness/doctor/diagnosis.hpp"
#include "harness/tests/program.hpp"

namespace lockstep::doctor {
namespace {

using testing::AllOf;
using testing::ContainsRegex;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;
using testing::StartsWith;

constexpr const char* kDriverFolder = LOCKSTEP_MOCKS;
constexpr const char* kReserveLow = " reserve 0x200000000 0x10000000000 ";
constexpr const char* kLowRange = "0x200000000-0x10200000000, 1 TiB, reserved with no access";

class Doctor : public ProgramTest {
 protected:
  // With the starters on the PATH, and the simulated driver as the system's driver.
  int with_driver(const std::string& command) {
    return shell(
        fmt::format("unset CUDA_VISIBLE_DEVICES; export PATH={0}:$PATH LD_LIBRARY_PATH={1}:{0} "
                    "SIMULATED_CARDS=h200 ASAN_OPTIONS=protect_shadow_gap=0; {2}",
                    shell_word(LOCKSTEP_STARTERS), shell_word(kDriverFolder), command));
  }

  int watch(const std::string& program) { return with_driver("lockstep doctor -- " + program); }

  // The compilers and libraries take seconds to ask, so this leaves none to be found.
  int list(const std::string& variables, const std::string& options = "") {
    return with_driver(
        fmt::format("mkdir -p kit; {} lockstep doctor --toolkit kit --python false --clang ./none {}",
                    variables, options));
  }

  // A Python expression's value, where `r` is the report in the file `report`.
  std::string from_json(const std::string& expression) {
    shell("python3 -c " +
          shell_word("import json; r = json.load(open('report')); print(" + expression + ")"));
    return first_line(output);
  }

  void make_toolkit(const std::string& name, int version) {
    fs::create_directories(folder.path() / name / "include");
    write_file(folder.path() / name / "include/cuda.h", fmt::format("#define CUDA_VERSION {}\r\n", version));
  }
};

TEST_F(Doctor, ListsADeviceInTheRightUnits) {
  EXPECT_EQ(list("SIMULATED_VERSION=13010"), 0);
  for (const char* line :
       {"libcuda.so.1, found through LD_LIBRARY_PATH", "supports +CUDA 13.1\n", "Device 0: Simulated H200",
        "capability +9.0\n", "  clock +1980 MHz", "memory +140 GiB", "memory clock +3201 MHz",
        "memory bus +6016 bits", "bandwidth +4814 GB/s", "GPU-513a97e4-0c00-4db8-862f-71ca19f563de",
        "numpy: cannot be used", "cuda-python: cannot be used", "CUDA starts"})
    EXPECT_THAT(output, ContainsRegex(line));

  EXPECT_EQ(list("", "--json >report"), 0);
  EXPECT_EQ(from_json("r['driver']['state'], *[r['devices'][0][key] for key in "
                      "('clock_khz', 'memory_bytes', 'memory_bus_bits', 'peak_bytes_per_second')]"),
            "works 1980000 150323855360 6016 4814304000000");
}

TEST_F(Doctor, FindsToolkitsAndWarnsOfOneNewerThanTheDriver) {
  make_toolkit("home", 90020);
  make_toolkit("conda", 11080);
  EXPECT_EQ(with_driver("SIMULATED_VERSION=90000 CUDA_HOME=home CUDA_PATH=gone CONDA_PREFIX=conda "
                        "lockstep doctor --python false --clang ./none"),
            0);
  for (const char* line : {"CUDA 90.2 +/[^\n]*/home, from CUDA_HOME", "no toolkit seen +gone, from CUDA_PATH",
                           "CUDA 11.8 +/[^\n]*/conda, from CONDA_PREFIX",
                           "/home is of CUDA 90.2, and the driver supports only 90.0. Its machine code runs"})
    EXPECT_THAT(output, ContainsRegex(line));
  EXPECT_THAT(output, Not(HasSubstr("conda is of CUDA")));
}

TEST_F(Doctor, SaysWhyTheDriverDoesNotStart) {
  EXPECT_EQ(list("SIMULATED_INIT=34"), 2);
  EXPECT_THAT(output, HasSubstr(fmt::format("Take {} off LD_LIBRARY_PATH", kDriverFolder)));
  EXPECT_EQ(list("SIMULATED_INIT=802"), 2);
  EXPECT_THAT(output, HasSubstr("Fabric Manager"));
  EXPECT_EQ(list("SIMULATED_INIT=abort"), 2);
  EXPECT_THAT(output, HasSubstr("started the driver was killed by signal 6"));
  EXPECT_EQ(list("SIMULATED_INIT=hang", "--timeout 0.5"), 2);
  EXPECT_THAT(output, HasSubstr("started the driver did not answer within 0.5 s"));
  EXPECT_EQ(list("", "--libcuda libm.so.6"), 2);
  EXPECT_THAT(output, HasSubstr("libm.so.6 has no cuInit"));
}

TEST_F(Doctor, HavingNoGpuIsAnErrorOnlyIfOneIsRequired) {
  EXPECT_EQ(list("CUDA_VISIBLE_DEVICES="), 0);
  EXPECT_THAT(output, HasSubstr("CUDA_VISIBLE_DEVICES is '', which hides every card"));
  EXPECT_EQ(list("CUDA_VISIBLE_DEVICES=", "--require-gpu"), 2);
  EXPECT_EQ(list("CUDA_VISIBLE_DEVICES=", "--skip-without-gpu"), 77);
}

TEST_F(Doctor, SaysThatThereIsNoDriver) {
  with_driver("LD_LIBRARY_PATH= starter version");
  if (!output.empty()) GTEST_SKIP() << "this machine has a driver";
  EXPECT_EQ(list("LD_LIBRARY_PATH="), 0);
  EXPECT_THAT(output,
              AllOf(HasSubstr("No GPU: no CUDA driver is installed"), HasSubstr("finds no libcuda.so.1")));
  for (const char* program : {"starter dlsym", "starter_linked linked"}) {
    EXPECT_EQ(watch(fmt::format("env LD_LIBRARY_PATH= {}", program)), 1);
    EXPECT_THAT(output, HasSubstr("finds no libcuda.so.1"));
  }
}

TEST_F(Doctor, SeesCuInitHoweverItIsReached) {
  for (const auto& [program, way] : {std::pair{"starter_linked", "linked"},
                                     {"starter", "dlsym"},
                                     {"starter", "find"},
                                     {"starter", "find2"},
                                     {"starter", "refind"},
                                     {"starter fork", "dlsym"},
                                     {"sh -c 'starter \"$@\"; exit $?' sh", "dlsym"}}) {
    SCOPED_TRACE(fmt::format("{} {}", program, way));
    EXPECT_EQ(watch(fmt::format("{} {}", program, way)), 0);
    EXPECT_THAT(output, AllOf(HasSubstr(" gave 0"), HasSubstr("returned 0 (CUDA_SUCCESS)")));
    EXPECT_EQ(watch(fmt::format("{}{}{}", program, kReserveLow, way)), 1);
    EXPECT_THAT(output, AllOf(HasSubstr(" gave 2"), HasSubstr("returned 2"), HasSubstr(kLowRange)));
  }
}

TEST_F(Doctor, SeesThroughTheRealRuntimeLibrary) {
  if (!fs::exists(LOCKSTEP_STARTERS "/starter_runtime")) GTEST_SKIP() << "the toolkit has no static runtime";
  EXPECT_EQ(watch(fmt::format("starter_runtime{}runtime", kReserveLow)), 1);
  EXPECT_THAT(output, AllOf(HasSubstr("runtime gave 2"), HasSubstr(kLowRange)));
  EXPECT_EQ(watch("env SIMULATED_VERSION=11040 starter_runtime runtime"), 1);
  EXPECT_THAT(output, AllOf(HasSubstr("runtime gave 35"), HasSubstr("the driver supports only 11.4")));
}

TEST_F(Doctor, BlamesNothingThatTheProcessDoesNotShow) {
  EXPECT_EQ(watch("starter reserve 0x4200000000 0x10000000000 dlsym"), 0);
  EXPECT_EQ(watch("starter open libcuda.so.7 dlsym"), 0) << output;
  EXPECT_EQ(watch("starter_linked fork open libcuda.so linked"), 0) << output;
  for (const char* code : {"2", "3", "999"}) {
    EXPECT_EQ(
        watch(fmt::format("env SIMULATED_INIT={} starter reserve 0x4200000000 0x10000000000 dlsym", code)),
        1);
    EXPECT_THAT(output, AllOf(HasSubstr("The cause is not known"), Not(HasSubstr("0x42"))));
  }
}

TEST_F(Doctor, NamesEachCauseInAProgram) {
  for (const auto& [program, cause] : {std::pair{"sh -c 'ulimit -v 4194304; starter dlsym'", "memory-limit"},
                                       {"starter dlsym fork dlsym", "fork"},
                                       {"starter dlsym fork count", "fork"},
                                       {"starter hide dlsym", "hidden-devices"},
                                       {"env SIMULATED_INIT=34 starter dlsym", "stub"},
                                       {"env SIMULATED_INIT=46 starter dlsym", "card-unavailable"},
                                       {"env SIMULATED_INIT=102 starter dlsym", "no-licence"},
                                       {"env SIMULATED_INIT=214 starter dlsym", "ecc"},
                                       {"env SIMULATED_INIT=802 starter dlsym", "daemon"},
                                       {"env SIMULATED_INIT=805 starter dlsym", "mps"},
                                       {"env SIMULATED_INIT=803 starter dlsym", "mismatch"},
                                       {"env SIMULATED_INIT=abort starter dlsym", "unknown"}}) {
    EXPECT_EQ(with_driver(fmt::format("lockstep doctor --json --out report -- {}", program)), 1) << program;
    EXPECT_EQ(from_json("*[f['cause'] for a in r['attempts'] for f in a['findings']]"), cause) << program;
  }
}

TEST_F(Doctor, GivesTheRangeInJson) {
  EXPECT_EQ(
      with_driver(fmt::format("lockstep doctor --json -- starter{}dlsym $'\\xff' 2>report", kReserveLow)), 1);
  EXPECT_EQ(from_json("r['outcome'], r['signal'], r['attempts'][0]['code'], "
                      "*list(r['attempts'][0]['findings'][0]['ranges'][0].values())[:3]"),
            "failed 6 2 0x200000000 0x10200000000 1099511627776");
}

TEST_F(Doctor, NeverTakesSilenceForSuccess) {
  EXPECT_EQ(watch("true"), 2);
  EXPECT_THAT(output, HasSubstr("No watched process loaded a CUDA driver"));
  EXPECT_EQ(watch("starter version"), 2);
  EXPECT_THAT(output, HasSubstr("was not seen to call cuInit"));
  EXPECT_EQ(watch("env -u LD_AUDIT starter dlsym"), 2);
  EXPECT_EQ(watch("sh -c 'ulimit -f 1; starter dlsym'"), 2);
  EXPECT_THAT(output, AllOf(HasSubstr("dlsym gave 0"), HasSubstr("could not write down")));
  EXPECT_EQ(watch("sh -c 'starter dlsym; exit 7'"), 3);
  EXPECT_THAT(output, HasSubstr("exited with status 7"));
}

TEST_F(Doctor, LeavesTheProgramItsArgumentsAndStreams) {
  with_driver(
      "echo in | lockstep doctor -- sh -c 'cat; printf \"<%s>\" \"$@\"' sh '[a,b]' '{}' '' --json -- "
      "2>/dev/null");
  EXPECT_EQ(output, "in\n<[a,b]><{}><><--json><-->");
}

TEST_F(Doctor, LeavesRoomForALibrarysThreadLocalStorage) {
  EXPECT_EQ(watch("starter_hoarder dlsym"), 0) << output;
}

TEST_F(Doctor, ReportsOnAHungProgramThatIsEnded) {
  EXPECT_EQ(with_driver("mkfifo hung; SIMULATED_INIT=hang lockstep doctor -- starter dlsym >hung & "
                        "read <hung; kill $!; wait $!"),
            1);
  EXPECT_THAT(output, AllOf(HasSubstr("killed by signal 15"), HasSubstr("did not return")));
}

TEST_F(Doctor, RefusesWhatItCannotRun) {
  EXPECT_EQ(watch("./absent"), 2);
  EXPECT_THAT(output, HasSubstr("cannot start ./absent: No such file"));
  EXPECT_EQ(shell("lockstep doctor --backend host -- true"), 2);
  EXPECT_THAT(output, HasSubstr("only --json and --out go with it"));
  EXPECT_EQ(shell("lockstep doctor --out no/folder -- echo ran"), 2);
  EXPECT_THAT(output, Not(HasSubstr("ran\n")));
}

TEST(AddressMaps, AreReadWithNamesThatHoldSpaces) {
  const AddressMap map = parse_address_map(
      "5000-9000 r-xp 00000000 08:01 17     /a b/c.so (deleted)\nnonsense\n1000-2000 ---p 00000000 00:00 0 "
      "\n");
  ASSERT_EQ(map.size(), 2);
  EXPECT_THAT(owner_of(map[0]), StartsWith("reserved"));
  EXPECT_EQ(owner_of(map[1]), "the file /a b/c.so (deleted)");
  EXPECT_EQ(mapped_bytes(map), 0x5000);
  EXPECT_EQ(range_text(widest_gap(map, {0x1800, 0xa000})), "0x2000-0x5000");
  EXPECT_EQ(range_text(widest_gap(map, {0x4000, 0xb000})), "0x9000-0xb000");
  EXPECT_EQ(widest_gap(map, {0x6000, 0x7000}).size(), 0);
}

TEST(Diagnosis, BlamesDeviceFilesOnlyForNvidiasLibrary) {
  const TemporaryFolder folder;
  const auto causes = [&](const char* library, int control, int card) {
    write_file(folder.path() / library, "");
    const Event call{
        .library = folder.path() / library,
        .code = 100,
        .device_files = {{"/dev/dxg", ENOENT}, {"/dev/nvidiactl", control}, {"/dev/nvidia0", card}}};
    std::vector<std::string> names;
    for (const Finding& finding : diagnose(call, {})) names.push_back(finding.cause);
    return names;
  };
  EXPECT_THAT(causes("libcuda.so.580.95.05", ENOENT, 0), ElementsAre("no-device-file"));
  EXPECT_THAT(causes("libcuda.so.580.95.05", 0, EACCES), ElementsAre("no-access"));
  EXPECT_THAT(causes("libcuda.so.580.95.05", 0, 0), ElementsAre("unknown"));
  EXPECT_THAT(causes("libcuda.so.1", ENOENT, 0), ElementsAre("unknown"));
}

TEST(Diagnosis, ReadsTheKernelModulesVersion) {
  EXPECT_EQ(module_version_in("NVRM version: NVIDIA UNIX Open Kernel Module for x86_64  580.95.05  Release\n"
                              "GCC version:  gcc version 13.3.0\n"),
            "580.95.05");
  EXPECT_EQ(module_version_in("550.54\n"), "550.54");
}

}  // namespace
}  // namespace lockstep::doctor
