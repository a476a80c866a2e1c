// Calls into vendors' libraries, which are loaded at run time. Every call is a LibraryQuery that
// returns a ValueTree, so captures, replay and fault injection need no code for any one library.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "util/value_tree.h"

namespace accelstat {

// Returns null for a library or a symbol that is missing.
using SymbolFinder = std::function<void*(const char* library, const char* symbol)>;

// The SymbolFinder that uses dlopen(). Libraries stay loaded. A static binary finds nothing.
void* FindSymbol(const char* library, const char* symbol);

struct LibraryQuery;

// Translates queries into calls to one library. It only calls and converts: the probe interprets
// the response. Must be thread-safe.
class LibraryAdapter {
 public:
  virtual ~LibraryAdapter() = default;
  virtual absl::StatusOr<ValueTree> Query(const LibraryQuery& query) = 0;
};

struct Library {
  std::string_view name;
  std::unique_ptr<LibraryAdapter> (*make_adapter)(
      const SymbolFinder&);  // Called at the first query.
};

// One kind of query that a library's adapter answers.
struct LibraryTopic {
  const Library* library;
  std::string_view name;
  bool operator==(const LibraryTopic&) const = default;
};

struct LibraryQuery {
  LibraryTopic topic;
  std::string subject;            // Such as a device's index or a pid.
  std::vector<std::string> keys;  // The properties that are wanted, if the topic has a choice.
};

// The base of a struct of function pointers that are used together, each initialised with Find().
class Symbols {
 public:
  Symbols(SymbolFinder finder, const char* library)
      : finder_(std::move(finder)), library_(library) {}

  // Names the first missing symbol. If this is not OK, none of the pointers may be used.
  const absl::Status& status() const { return status_; }

 protected:
  struct Address {
    void* address;

    template <typename Pointee>
    operator Pointee*() const {  // NOLINT(google-explicit-constructor): takes the member's type.
      return reinterpret_cast<Pointee*>(address);
    }
  };

  Address Find(const char* symbol) {
    void* const address = finder_(library_, symbol);
    if (address == nullptr) {
      status_.Update(absl::UnimplementedError(absl::StrCat(library_, " has no ", symbol)));
    }
    return {address};
  }

 private:
  SymbolFinder finder_;
  const char* library_;
  absl::Status status_;
};

// Returns the first error among the statuses of `sets`.
template <typename... Sets>
absl::Status Missing(const Sets&... sets) {
  absl::Status status;
  (status.Update(sets.status()), ...);
  return status;
}

}  // namespace accelstat
