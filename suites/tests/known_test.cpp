// How a shipped entry differs from a user's, and what a record of lacks speaks of.

#include <gmock/gmock.h>

#include "base/digest.hpp"
#include "base/text.hpp"
#include "engine/editions.hpp"
#include "suites/tests/model_backend.hpp"

namespace lockstep {
namespace {

using testing::HasSubstr;
using Ran = ModelBackend::Run;

// Its pins are of some other backend's bits.
constexpr const char* kEntry = R"toml(
[[known]]
reason = "not is a little off above 100"
witness = { expr = "not(a)", inputs = { a = { type = "u32", values = [200] } } }
cases = ["integer/not/u32/*"]
regions = [{ of = "not(u32)", a = [101, inf], error = 2 }]
pins = ["integer/not/u32/edges fixed=9:0123456789ab"]
)toml";

class KnownFailures : public testing::Test {
 protected:
  void spoil_above(Bits least, Bits by) {
    backend.change_values = [=](Ran& run) {
      for (std::size_t i = 0; i < run.outputs[0].size(); ++i)
        run.outputs[0][i] ^= run.inputs[0][i] > least ? by : 0;
    };
  }

  CaseResult result(const std::string& file, const Case& subject, Origin origin = Origin::User) {
    Known known(parse_expectations("schema = 1\n" + file, "f"), origin);
    backend.known = &known;
    return backend.result_of(subject);
  }

  static Case case_named(const std::string& id) {
    return *std::ranges::find(built_in_cases(), id, &Case::id);
  }

  Status edges(Origin origin) { return result(kEntry, case_named("integer/not/u32/edges"), origin).status; }

  ModelBackend backend;
};

TEST_F(KnownFailures, AShippedEntrysPinsHoldOnlyWhereTheyWereMadeAndItsRegionEverywhere) {
  spoil_above(100, 1);
  EXPECT_EQ(edges(Origin::User), Status::Fail);
  EXPECT_EQ(edges(Origin::ShippedForThisPlatform), Status::Fail);
  EXPECT_EQ(edges(Origin::ShippedForAnother), Status::Known);
  spoil_above(100, 64);
  EXPECT_EQ(edges(Origin::ShippedForAnother), Status::Fail);
  spoil_above(3, 1);
  EXPECT_EQ(edges(Origin::ShippedForAnother), Status::Fail);
}

TEST_F(KnownFailures, TheVeryBitsThatAShippedEntryPinsAreKnownAnywhere) {
  const Case subject = case_named("integer/not/u32/edges");
  spoil_above(100, 1);
  const std::string entry = "[[known]]\nreason = 'r'\ncases = ['" + subject.id + "']\npins = ['" +
                            subject.id + " fixed=" + backend.result_of(subject).wrong.value().fixed + "']\n";
  EXPECT_EQ(result(entry, subject, Origin::ShippedForAnother).status, Status::Known);
  spoil_above(100, 2);
  EXPECT_EQ(result(entry, subject, Origin::ShippedForAnother).status, Status::Fail);
}

TEST_F(KnownFailures, AWitnessThatPassesIsAFindingOnlyInAUsersFile) {
  EXPECT_EQ(edges(Origin::User), Status::Fixed);
  for (const Origin origin : {Origin::ShippedForThisPlatform, Origin::ShippedForAnother}) {
    const CaseResult mended = result(kEntry, case_named("integer/not/u32/edges"), origin);
    EXPECT_EQ(mended.status, Status::Pass);
    EXPECT_THAT(mended.message, HasSubstr("set aside"));
    spoil_above(300, 1);
    EXPECT_EQ(edges(origin), Status::Fail) << "an entry that is set aside excuses nothing";
    backend.change_values = nullptr;
  }
}

TEST_F(KnownFailures, ARegionLimitsTheRateOnRandomInputs) {
  spoil_above(100, 1);
  const Case random = case_named("integer/not/u32/random");
  EXPECT_EQ(result(kEntry, random).status, Status::Known);
  const CaseResult commoner = result(replace_all(kEntry, "error = 2", "error = 2, rate = 0.1"), random);
  EXPECT_EQ(commoner.status, Status::Fail);
  EXPECT_THAT(commoner.message, HasSubstr("where the known rate is 0.1"));
}

TEST_F(KnownFailures, ACaseThatLacksOneProgramCannotLoseAnother) {
  unsigned lacking = 1;
  backend.change_values = [&](const Ran& run) {
    if (run.program.inputs[0].form == Form::Literal || (lacking == 2 && run.program.inputs[1].value == 1))
      throw NoResult(NoResult::Kind::Unsupported, "not this one");
  };
  const std::string record =
      "[unsupported]\ncatalogue = 1\ncases = ['*']\npartly = ['integer/xor/u8/literal 1']";
  EXPECT_EQ(result(record, case_named("integer/xor/u8/literal")).status, Status::Unsupported);
  lacking = 2;
  EXPECT_THAT(result(record, case_named("integer/xor/u8/literal")).message,
              HasSubstr("support was lost: 2 of"));
}

TEST_F(KnownFailures, ARecordOfLacksSpeaksOfACaseFileOnlyByName) {
  backend.change_values = [](const Ran& /*run*/) { throw NoResult(NoResult::Kind::Unsupported, "none"); };
  Case subject = case_named("integer/not/u32/edges");
  subject.is_from_a_file = true;
  EXPECT_EQ(result("[unsupported]", subject).status, Status::Unsupported);
  EXPECT_EQ(result("[unsupported]\npartly = ['integer/not/u32/edges 0']", subject).status, Status::Fail);
}

TEST_F(KnownFailures, ARecordOfLacksSaysNothingOfACaseThatALaterEditionAdds) {
  backend.change_values = [](const Ran& /*run*/) { throw NoResult(NoResult::Kind::Unsupported, "none"); };
  Case subject = case_named("integer/not/u32/edges");
  EXPECT_EQ(result("[unsupported]", subject).status, Status::Fail);
  subject.edition = 2;
  EXPECT_EQ(result("[unsupported]", subject).status, Status::Unsupported);
  EXPECT_EQ(result("[unsupported]\ncatalogue = 1", subject).status, Status::Unsupported);
  EXPECT_EQ(result("[unsupported]\ncatalogue = 2", subject).status, Status::Fail);
}

TEST_F(KnownFailures, ACountForAVariantDoesNotFailALaterCaseThatPasses) {
  const std::string entry =
      "[[known]]\nreason = 'r'\ncases = ['*/select/*']\nclasses = ['finite']\nmismatched = { edges = 3 }\n";
  EXPECT_EQ(result(entry, case_named("integer/select/i32/edges")).status, Status::Fixed);
  EXPECT_EQ(result(entry, case_named("float/select/f32/edges")).status, Status::Pass);
  EXPECT_EQ(result(entry + "[unsupported]\ncatalogue = 2", case_named("float/select/f32/edges")).status,
            Status::Fixed);
}

TEST(Editions, AReleasedOneKeepsItsCases) {
  std::set<std::string> ids;
  for (const Case& one : built_in_cases()) {
    if (one.edition == kFirstEdition) ids.insert(one.id);
  }
  EXPECT_EQ(digest(join({ids.begin(), ids.end()}, "\n")), "440933998c9c5c79c9f854739e9d5c2e")
      << "give new cases an edition, in engine/editions.cpp";
}

}  // namespace
}  // namespace lockstep
