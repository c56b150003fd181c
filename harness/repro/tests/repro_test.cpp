// `lockstep repro` from the outside, and the pieces whose slips that would not show.

#include <fmt/core.h>

#include "base/digest.hpp"
#include "base/text.hpp"
#include "engine/repro/probes.hpp"
#include "formats/cases/case_file.hpp"
#include "formats/toml/toml_text.hpp"
#include "harness/run/plan/catalogue.hpp"
#include "harness/tests/program.hpp"
#include "images/generate.hpp"
#include "images/picture_file.hpp"

namespace lockstep {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

const std::string kRegressions = LOCKSTEP_SOURCE_DIR "/fixtures/regressions/";

// NumPy takes this power for a square root, which differs at minus infinity.
const std::string kPowerInputs =
    "[inputs]\na = { type = 'f32', values = [4.0, -inf, 2.0] }\n"
    "b = { type = 'f32', form = 'literal', values = [0.5] }\n";

class Repro : public ProgramTest {
 protected:
  int repro(const std::string& arguments) { return shell("lockstep repro --out out --jobs 1 " + arguments); }

  // By the command in its first line.
  int run_alone(const std::string& file) {
    return shell(fmt::format("cd out && bash -c \"$(head -1 {} | cut -d' ' -f2-)\"", file));
  }

  [[nodiscard]] std::string written(const std::string& file) const {
    return read_file(folder.path() / "out" / file);
  }
  [[nodiscard]] bool has(const std::string& file) const { return fs::exists(folder.path() / "out" / file); }

  void edit(const std::string& file, std::string_view from, std::string_view to) const {
    ASSERT_THAT(written(file), HasSubstr(from));
    write_file(folder.path() / "out" / file, replace_all(written(file), from, to));
  }

  void give(const std::string& text) const { write_file(folder.path() / "case.toml", text); }
};

class ReproOnNumPy : public Repro {
 protected:
  void SetUp() override {
    if (shell("python3 -c 'import numpy'") != 0) GTEST_SKIP() << "python3 has no NumPy";
  }
};

TEST_F(Repro, AProgramFailsWhileTheFaultIsThereAndPassesOnceItIsMended) {
  ASSERT_EQ(repro(kRegressions + "floor-div-overflow.toml --backend host --fault floor-div-overflow"), 1)
      << output;
  EXPECT_THAT(written("report.md"),
              ContainsRegex(R"(\| host \| CPU \|  \| fail \| yes \| 2 of 2 wrong.* c\+\+ )"));
  EXPECT_THAT(written("report.md"), HasSubstr("It was run, and shows the fault"));
  EXPECT_EQ(load_case_file(folder.path() / "out/floor-div-overflow.toml").trial.count(), 1);
  EXPECT_THAT(written("repro_host.cu"), Not(HasSubstr("ls_gcd")));

  EXPECT_EQ(run_alone("repro_host.cu"), 1) << output;
  EXPECT_THAT(output, ContainsRegex("WRONG out.0.: expected -[0-9]+ .*, actual [0-9]+ "));
  EXPECT_EQ(shell("REPRO_COMPILER=nowhere out/repro_host"), 2) << output;
  edit("repro_host.cu", "(T)(moved / y)", "(T)(x / y - (x % y != 0 && (x < 0) != (y < 0)))");
  EXPECT_EQ(run_alone("repro_host.cu"), 0) << output;
}

TEST_F(Repro, ItCannotTellWhereValuesCannotBeJudged) {
  for (const std::string rest : {"expr = 'sum(a)'\nobserved = [nan]\n", "expr = 'cumsum(a)'\n"}) {
    give("title = 't'\n" + rest + "[inputs]\na = { type = 'f32', values = [3e38, 3e38, -3e38] }\n");
    EXPECT_EQ(repro("case.toml --backend host"), 2) << output;
    EXPECT_THAT(output, testing::AllOf(HasSubstr("cannot tell"), Not(HasSubstr("allows")),
                                       Not(HasSubstr("not reproduced"))));
  }
  EXPECT_THAT(output, HasSubstr("1 right, 2 not judged"));
}

TEST_F(Repro, RoundedValuesAreNoFaultAndStayRoundedInTheCopy) {
  give(
      "title = 't'\nexpr = 'mul(a, a)'\nobserved = tensor([67.5056])\ninputs.a = { type = 'f32', values = "
      "tensor([8.2162]) }\n");
  EXPECT_EQ(repro("case.toml --backend host"), 0) << output;
  EXPECT_THAT(output, testing::AllOf(HasSubstr("unknown"), HasSubstr("as far as the printed digits show"),
                                     Not(HasSubstr("cause"))));
  EXPECT_EQ(shell("lockstep explain out/given/case.toml"), 0);
  EXPECT_THAT(output, HasSubstr("right as far as the printed digits show"));
}

TEST_F(Repro, ItsCommandsWorkFromAnyFolderAndItTouchesNoFileOfTheUsers) {
  ASSERT_EQ(shell("mkdir -p \"it's here\"/{given,host,repro-floor-div-overflow} elsewhere; cd \"it's here\"; "
                  "for f in report.md floor-div-overflow.toml repro_host.cu given/floor-div-overflow.toml "
                  "host/report.json "
                  "repro-floor-div-overflow/report.md; do echo mine > $f; done"),
            0);
  ASSERT_EQ(shell("lockstep repro " + kRegressions +
                  "floor-div-overflow.toml --backend host --fault floor-div-overflow --out \"it's here\""),
            1)
      << output;
  shell("grep -rlx mine \"it's here\" | wc -l");
  EXPECT_EQ(output, "6\n");
  const std::string report = read_file(folder.path() / "it's here/repro-floor-div-overflow-2/report.md");
  const std::vector<std::string> lines = split(report.substr(report.find("```sh")), '\n');
  for (const auto& [command, text] : {std::pair{lines.at(1), "FAULT"}, {lines.at(2), "It was reproduced"}}) {
    EXPECT_EQ(shell("cd elsewhere && " + command), 1) << command << output;
    EXPECT_THAT(output, HasSubstr(text));
  }
}

TEST_F(Repro, AWrittenCaseIsATestUnderAnyName) {
  ASSERT_EQ(repro("integer/sign/u32/random --seed 5 --backend host --fault sign-ignores-signedness"), 1)
      << output;
  EXPECT_THAT(written("report.md"),
              HasSubstr("lockstep repro integer/sign/u32/random --backend host --seed 5"));
  // An installation of its own, whose fixtures can be added to.
  ASSERT_EQ(shell(fmt::format("mkdir -p own/bin own/share/lockstep && cp $(which lockstep) own/bin && "
                              "cp -r {}/fixtures own/share/lockstep",
                              shell_word(LOCKSTEP_SOURCE_DIR))),
            0);
  for (const char* name : {"new.toml", "New bug #12 (1).TOML", "new.v2.final.toml", "new-\xc3\xa9's *.toml"})
    write_file(folder.path() / "own/share/lockstep/fixtures/regressions" / name,
               written("integer-sign-u32-random.toml"));
  const std::string run = "own/bin/lockstep run 'regression/?ew*' --backend host";
  for (const auto& [fault, status] : {std::pair{"", "pass"}, {" --fault sign-ignores-signedness", "fail"}}) {
    shell(run + fault);
    EXPECT_THAT(statuses(),
                testing::AllOf(testing::SizeIs(4), testing::Each(testing::Pair(testing::_, status))));
  }
  EXPECT_THAT(output, HasSubstr("exactly those that were reported"));
}

TEST_F(ReproOnNumPy, AKnownFaultOfALibraryGetsAProgramOfItsOwn) {
  give("title = 'Root'\nexpr = 'pow(neg(neg(a)), b)'\n" + kPowerInputs);
  ASSERT_EQ(repro("case.toml --backend numpy --backend host"), 1) << output;
  EXPECT_THAT(output, ContainsRegex("host +CPU +pass.*numpy +CPU +fail"));
  EXPECT_THAT(written("case.toml"), HasSubstr("expr = \"pow(a, b)\""));
  EXPECT_FALSE(has("repro_host.cu"));

  EXPECT_EQ(run_alone("repro_numpy.py"), 1) << output;
  EXPECT_THAT(output, HasSubstr("expected inf (0x7f800000), actual nan"));
  EXPECT_EQ(shell("python3 -S -I out/repro_numpy.py"), 2) << "with no NumPy: " << output;
  edit("repro_numpy.py", "v0 ** 0.5", "abs(v0) ** 0.5");
  EXPECT_EQ(run_alone("repro_numpy.py"), 0) << output;
}

TEST_F(Repro, AFailureThatNeedsItsStridesGetsACaseFileAndAProgram) {
  ASSERT_EQ(repro("channels/flip_x/rgba8888/masks-gradient --backend host --fault stride-unsigned"), 1)
      << output;
  EXPECT_THAT(written("report.md"), Not(HasSubstr("There is no reduced case file")));
  EXPECT_THAT(written("report.md"), HasSubstr(".toml"));
  EXPECT_THAT(written("report.md"), HasSubstr("It was run, and shows the fault"));
  EXPECT_TRUE(has("host-difference.png"));
}

TEST_F(Repro, ACrashGetsAProgramThatSaysSo) {
  give(
      "title = 'Crash'\nexpr = 'byteswap(a)'\n[inputs]\na = { type = 'u32', route = 'shared', values = [1, "
      "2] }\n");
  ASSERT_EQ(repro("case.toml --backend host --fault kernel-bad-address"), 1) << output;
  EXPECT_THAT(output, ContainsRegex("host +CPU +crash"));
  EXPECT_THAT(output, HasSubstr("It was run, and shows the fault"));
  edit("repro_host.cu", "*(volatile T*)64 = x;", "x = __builtin_bswap32(x);");
  EXPECT_EQ(run_alone("repro_host.cu"), 0) << output;
}

TEST_F(Repro, APicturesWrongOutputIsDiagnosedAndCompared) {
  Picture picture = noise_picture(5, 3, 1);
  for (Pixel& pixel : picture.pixels) {
    for (std::uint16_t& sample : pixel) sample = static_cast<std::uint16_t>((sample >> 8U) * 257);
  }
  write_png(folder.path() / "in.png", picture);
  for (Pixel& pixel : picture.pixels) std::ranges::reverse(pixel);
  write_png(folder.path() / "wrong.png", picture);
  ASSERT_EQ(repro("in.png wrong.png --backend host"), 0) << output;
  EXPECT_THAT(output, ContainsRegex("host +CPU +pass +no "));
  EXPECT_THAT(output, ContainsRegex("The reported values\n  cause: "));
  ASSERT_EQ(repro("in.png --observed wrong.png --backend host --fault lanes-reversed"), 1) << output;
  EXPECT_THAT(output, ContainsRegex("host +CPU +fail +yes "));
}

TEST_F(Repro, AlphaThatWasLostIsAFault) {
  Picture picture = noise_picture(5, 3, 1);
  write_png(folder.path() / "in.png", picture);
  for (Pixel& pixel : picture.pixels) pixel[3] = UINT16_MAX;
  write_png(folder.path() / "opaque.png", picture);
  ASSERT_EQ(repro("in.png opaque.png --backend host"), 0) << output;
  EXPECT_THAT(output, ContainsRegex("host +CPU +pass +no "));
  EXPECT_EQ(written("given/in-wrong.png"), read_file(folder.path() / "opaque.png"));
}

TEST_F(Repro, WhatAJpegLeavesToItsReaderIsNoFault) {
  const std::string jpegs = LOCKSTEP_SOURCE_DIR "/images/tests/jpeg/";
  for (const auto& [given, seen, remark] :
       {std::tuple{"progressive.jpg", "progressive-by-stb.png", "only as JPEG decoders may"},
        {"turned.jpg", "turned-as-shown.png", "turned back to be compared.\n  They are right"},
        {"progressive-by-stb.png", "subsampled.jpg", "not judged: the output is a JPEG"}}) {
    ASSERT_EQ(repro(fmt::format("{} {} --backend host", shell_word(jpegs + given), shell_word(jpegs + seen))),
              0)
        << output;
    EXPECT_THAT(output, HasSubstr(remark));
    EXPECT_THAT(output, Not(ContainsRegex("cause|wrong")));
  }
  Picture swapped = read_picture(jpegs + "subsampled.jpg");
  for (Pixel& pixel : swapped.pixels) std::swap(pixel[0], pixel[2]);
  write_png(folder.path() / "swapped.png", swapped);
  ASSERT_EQ(repro(shell_word(jpegs + "subsampled.jpg") + " swapped.png --backend host"), 0) << output;
  EXPECT_THAT(output, HasSubstr("The reported values\n  cause: "));
}

TEST_F(Repro, AWrongOutputOfAnotherShapeIsRefused) {
  write_png(folder.path() / "in.png", noise_picture(5, 3, 1));
  write_png(folder.path() / "turned.png", noise_picture(3, 5, 1));
  EXPECT_EQ(repro("in.png turned.png --backend host"), 2);
  EXPECT_THAT(output, HasSubstr("is 3x5"));
}

TEST_F(Repro, AnotherFaultIsNotTakenForTheReportedOne) {
  ASSERT_EQ(repro(kRegressions + "floor-div-overflow.toml --backend host --fault floor-div-truncates"), 1)
      << output;
  EXPECT_THAT(written("report.md"), HasSubstr("nowhere with the reported values"));
  EXPECT_THAT(written("floor-div-overflow.toml"), Not(HasSubstr("https")));
}

TEST_F(Repro, AProgramForACardBuildsWithoutOneAndKeepsTheFaultAndTheOptions) {
  ASSERT_EQ(
      shell("CUDA_VISIBLE_DEVICES=-1 lockstep repro --out out --backend nvrtc --arch 80 --code ptx --ftz "
            "--fault texture-read-as-normalized " +
            kRegressions + "channels-read-as-normalized.toml"),
      0)
      << output;
  EXPECT_THAT(output, ContainsRegex("nvrtc, ftz +compute_80 +compiled.*It builds, and was not run"));
  for (const char* part : {"\"ptx\",", "--gpu-architecture=compute_80", "--ftz=true", ".flags = 0 "})
    EXPECT_THAT(written("repro_nvrtc.cu"), HasSubstr(part));
}

TEST_F(ReproOnNumPy, TextStaysText) {
  const std::string right_to_left{'\xe2', '\x80', '\xae'};
  const std::string text = R"(coding: utf-7 "'""" */ )source" `x` ``` | <script>&amp; [a](b) $(touch no))"
                           "\n#error no\rraise no\n\x1b[2J" +
                           right_to_left + "?\?/";
  give(fmt::format("title = {}\nsource = {}\nexpr = 'pow(a, b)'\n{}", toml_string(text),
                   toml_string(text + "\\"), kPowerInputs));
  fs::rename(folder.path() / "case.toml", folder.path() / "it's `a` $(b).toml");
  for (const char* backend : {"numpy", "host --fault last-element-unwritten"}) {
    fs::remove_all(folder.path() / "out");
    ASSERT_EQ(repro(fmt::format("it*.toml --backend {}", backend)), 1) << output;
    EXPECT_THAT(output, HasSubstr("It was run, and shows the fault"));
    EXPECT_THAT(output, Not(HasSubstr("\x1b")));
    EXPECT_EQ(load_case_file(folder.path() / "out/it_s__a____b_.toml").title, text);
  }
  EXPECT_EQ(shell("c++ -x c++ -fsyntax-only -trigraphs -Werror=comment -Werror=bidi-chars out/repro_host.cu"),
            0)
      << output;
  const std::vector<std::string> lines = split(written("report.md"), '\n');
  for (const std::string& line : {lines.at(0), lines.at(2)}) {
    EXPECT_THAT(
        line,
        HasSubstr(R"(\`x\` \`\`\` \| &#60;script&#62;&#38;amp; \[a\](b) \$(touch no) \#error no raise)"));
  }
  EXPECT_THAT(written("report.md"), Not(HasSubstr("<script")));
}

TEST_F(Repro, WhatIsUnavailableIsNoPassAndNothingIsLost) {
  write_file(folder.path() / "out/report.md", "mine");
  const std::string everywhere =
      "CUDA_VISIBLE_DEVICES=-1 lockstep repro --out out --python nowhere " + kRegressions;
  ASSERT_EQ(shell(everywhere + "negated-zero.toml"), 0) << output;
  EXPECT_THAT(output, ContainsRegex("host +CPU +pass.*nvrtc +unavailable.*numba +unavailable"));
  EXPECT_THAT(output, HasSubstr("It was not reproduced. No GPU was tested."));
  EXPECT_EQ(shell(everywhere + "negated-zero.toml --backend numpy"), 2) << output;
  EXPECT_EQ(shell(everywhere + "channels-read-as-normalized.toml"), 2) << output;
  EXPECT_EQ(written("report.md"), "mine");
  EXPECT_TRUE(has("repro-negated-zero/negated-zero.toml"));
  EXPECT_TRUE(has("repro-negated-zero-2/report.md"));
}

TEST_F(Repro, BadInputIsNamedAndWritesNothing) {
  write_png(folder.path() / "a.png", primaries_picture());
  write_png(folder.path() / "b.png", gradient_picture(7, 5));
  give("title = 3\n");
  for (const auto& [arguments, cause] : {std::pair{"", "name a case file"},
                                         {"gone.toml", "gone.toml"},
                                         {"case.toml", "case.toml:1"},
                                         {"a.png b.png", "7x5"},
                                         {"case.toml a.png", "only a picture"},
                                         {"integer/ad/i8/edges", "integer/add/i8/edges"},
                                         {"'integer/add/*'", "name one"}}) {
    EXPECT_EQ(repro(arguments), 2) << arguments;
    EXPECT_THAT(output, HasSubstr(cause));
  }
  EXPECT_FALSE(has(""));
}

TEST(Probes, AcceptJustWhatTheJudgeAccepts) {
  const Dialect dialect = load_dialect(shipped_file("dialects", "cuda"));
  for (const char* operation : {"exp", "log", "tanh"}) {
    Program program;
    program.outputs.push_back({"out", {call(operation, {program.add({"a", Type::F16})})}});
    const Column operands{0, 0x8000, 1, 0x3c00, 0xcc00, 0x498b, 0x7c00, 0xfc00, 0x7e00};
    Accepted right = evaluate(program, {operands}, operands.size(), dialect).outputs[0];
    // Wider than any dialect's, and with all kinds of leniency at once.
    right.tolerances.clear();
    for (std::uint64_t at = 0; at < operands.size(); ++at) {
      right.tolerances.push_back(
          {right.right[at], 0.25, static_cast<double>(at % 3 * 2), at % 2 == 0 ? 0 : 1e-3});
      right.others.push_back(
          {at, ValueRange::between(Type::F16, random_bits(1, at) & 0xffffU, random_bits(2, at) & 0xffffU)});
    }
    for (std::uint64_t at = 0; at < operands.size(); ++at) {
      std::vector<bool> accepted(1U << 16U);
      for (const auto& [low, high] : accepted_ranges(right, at))
        std::fill_n(accepted.begin() + static_cast<int>(low), high - low + 1, true);
      Bits bits = 0;
      while (bits < accepted.size() && accepted[bits] == right.accepts(at, bits)) ++bits;
      EXPECT_EQ(bits, accepted.size()) << operation << " of " << operands[at];
    }
  }
}

}  // namespace
}  // namespace lockstep
