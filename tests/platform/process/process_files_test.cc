#include "absl/strings/str_join.h"
#include "gmock/gmock.h"
#include "platform/process/command_line.h"
#include "platform/process/process_stat.h"
#include "tests/support/captures.h"

namespace accelstat {
namespace {

TEST(ProcessStat, CapturesGiveTheirValues) {
  NEEDS_CAPTURES();
  const auto values = [](const std::string& name) {
    const ProcessStat stat = ParseProcessStat(Capture("host/pid-stat-" + name + ".txt")).value();
    return absl::StrCat(stat.pid, " '", stat.name, "' ", stat.user_ticks, " ", stat.system_ticks,
                        " ", stat.start_ticks, " ", stat.resident_pages);
  };
  EXPECT_EQ(values("parens"), "68927 'test(cmd).sh' 0 0 114413973 868");
  EXPECT_EQ(values("newline-in-comm"), "2001 'my file with\nsp' 0 0 75513 297");
  EXPECT_EQ(values("android"), "4653 'ebook.wakizashi' 104 32 147144270 46062");
}

TEST(ProcessStat, NameCannotPassForFieldsAndACutIsNoticed) {
  const std::string text = "7 (a) R 9 9) S 1 1 1 0 -1 0 0 0 0 0 12 34 0 0 20 0 1 0 56 0 78 0\n";
  EXPECT_EQ(ParseProcessStat(text)->name, "a) R 9 9");
  EXPECT_EQ(ParseProcessStat(text)->user_ticks, 12);
  EXPECT_FALSE(ParseProcessStat(text.substr(0, text.size() - 4)).ok());
}

std::string ScriptOf(const std::vector<std::string>& arguments) {
  const std::string nul(1, '\0');
  return ParseCommandLine(absl::StrJoin(arguments, nul) + nul).script;
}

TEST(CommandLine, GivesAnInterpretersScript) {
  EXPECT_EQ(ScriptOf({"/usr/bin/python3.11", "-u", "/srv/train.py", "--key=secret"}), "train.py");
  EXPECT_EQ(ScriptOf({"python", "-X", "dev", "-m", "vllm.server"}), "vllm.server");
  EXPECT_EQ(ScriptOf({"node", "--inspect", "app/server.js"}), "server.js");
}

TEST(CommandLine, KeepsNothingThatMayBeASecret) {
  EXPECT_EQ(ScriptOf({"python3", "-uc", "key='secret'"}), "");
  EXPECT_EQ(ScriptOf({"bash", "-c", "KEY=secret run.sh"}), "");
  EXPECT_EQ(ScriptOf({"node", "--token", "secret"}), "");
  EXPECT_EQ(ScriptOf({"server", "secret.py"}), "");
}

}  // namespace
}  // namespace accelstat
