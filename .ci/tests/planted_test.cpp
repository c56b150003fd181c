// What CI must notice. Other tests run these one at a time.

#include <climits>
#include <vector>

#include <gtest/gtest.h>

namespace {

TEST(Planted, Passes) { EXPECT_TRUE(testing::UnitTest::GetInstance()->Passed()); }

TEST(Planted, Skips) { GTEST_SKIP() << "on purpose"; }

TEST(Planted, DISABLED_IsOff) { FAIL(); }

TEST(Unsound, ReadsPastTheEnd) {
  const std::vector<int> values(3);
  const volatile int* first = values.data();
  EXPECT_NE(first[values.size()], INT_MAX);
}

TEST(Unsound, Overflows) {
  const volatile int largest = INT_MAX;
  EXPECT_NE(largest + 1, 0);
}

}  // namespace
