#include "platform/os/library.h"

#include "gmock/gmock.h"
#include "platform/capture/capture_os.h"
#include "platform/os/os.h"

namespace accelstat {
namespace {

// The C library stands in for a vendor's: its adapter calls one function and converts the result.
class LibcAdapter final : public LibraryAdapter, Symbols {
 public:
  LibcAdapter(const SymbolFinder& finder, const char* path) : Symbols(finder, path) {}

  absl::StatusOr<ValueTree> Query(const LibraryQuery& query) override {
    if (!status().ok()) return status();
    return ValueTree(strlen_(query.subject.c_str()));
  }

 private:
  size_t (*strlen_)(const char*) = Find("strlen");
};

// A null path makes dlopen() search the libraries that are loaded already.
constexpr Library kLibc{"libc", [](const SymbolFinder& finder) -> std::unique_ptr<LibraryAdapter> {
                          return std::make_unique<LibcAdapter>(finder, nullptr);
                        }};
constexpr Library kMissing{"missing",
                           [](const SymbolFinder& finder) -> std::unique_ptr<LibraryAdapter> {
                             return std::make_unique<LibcAdapter>(finder, "libmissing.so.1");
                           }};

TEST(Library, AnyLibraryIsCapturedAndReplayedWithoutCodeOfItsOwn) {
  const LibraryQuery query{{&kLibc, "length"}, "seven.."};
  const auto capturing = capture::MakeCapturingOs(*OpenOs("/"));
  EXPECT_EQ(capturing->Query(query)->count(), 7);
  EXPECT_THAT(capture::Format(capturing->Kept()),
              ::testing::HasSubstr("\nask libc:length/seven..\n"));

  const std::shared_ptr<Os> replay = capture::MakeReplayOs(capturing->Kept());
  EXPECT_EQ(replay->Query(query)->count(), 7);
  EXPECT_TRUE(absl::IsNotFound(replay->Query({{&kMissing, "length"}, "seven.."}).status()));
}

TEST(Library, MissingLibraryIsNamedInTheError) {
  EXPECT_EQ((*OpenOs("/"))->Query({{&kMissing, "length"}}).status().message(),
            "libmissing.so.1 has no strlen");
}

}  // namespace
}  // namespace accelstat
