#include "platform/os/supervisor.h"

#include <deque>

#include "gmock/gmock.h"

namespace accelstat {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::EndsWith;
using ::testing::StartsWith;

class ScriptedChild final : public Child {
 public:
  explicit ScriptedChild(std::deque<Output> outputs) : outputs_(std::move(outputs)) {}

  Output Poll(absl::Duration /*timeout*/) override {
    if (outputs_.empty()) return {.ending = "exited with status 3"};
    Output output = std::move(outputs_.front());
    outputs_.pop_front();
    return output;
  }

 private:
  std::deque<Output> outputs_;
};

class SupervisorTest : public ::testing::Test {
 protected:
  // Runs the tool once, to its end. Records that start with `!` are bad.
  ToolState Follow(const std::deque<Child::Output>& outputs) {
    tool.start = [&](const auto&) { return std::make_unique<ScriptedChild>(outputs); };
    tool.take = [&](std::string_view record, bool first) {
      if (record.starts_with('!')) return absl::DataLossError("bad");
      records.push_back((first ? "first " : "") + std::string(record));
      return absl::OkStatus();
    };
    Supervisor supervisor(*OpenOs("/"), tool);
    while (!supervisor.State().last_ended) std::this_thread::yield();
    return supervisor.State();
  }

  Tool tool;
  std::vector<std::string> records;
};

TEST_F(SupervisorTest, RecordsAreTakenOnceHoweverTheyAreCut) {
  const ToolState state = Follow({{"!x\na"}, {"b\n\nc\nd"}, {""}, {"e"}});
  EXPECT_THAT(records, ElementsAre("first ab\n", "c\n", "de"));
  EXPECT_EQ(state.bad_records, 1);
  EXPECT_EQ(state.run.ending.message(), "the tool exited with status 3");
}

TEST_F(SupervisorTest, EndOfARecordMayItselfBeCut) {
  tool.record_end = "<end>";
  Follow({{"a<e"}, {"n"}, {"d>b<end>"}});
  EXPECT_THAT(records, ElementsAre("first a<end>", "b<end>"));
}

TEST_F(SupervisorTest, RecordPastTheLimitIsDroppedAlone) {
  tool.max_record_bytes = 8;
  EXPECT_EQ(Follow({{"a\n0123456789"}, {"0123456789"}, {"01\nb\n"}}).bad_records, 1);
  EXPECT_THAT(records, ElementsAre("first a\n", "b\n"));
}

TEST_F(SupervisorTest, FloodOfErrorsKeepsItsStartAndItsEnd) {
  const std::string stderr_text =
      Follow({{"", "cause "}, {"", std::string(100'000, 'x')}, {"", " end"}}).run.stderr_text;
  EXPECT_THAT(stderr_text,
              AllOf(StartsWith("cause "), EndsWith(" end"), ::testing::SizeIs(::testing::Lt(600))));
}

}  // namespace
}  // namespace accelstat
