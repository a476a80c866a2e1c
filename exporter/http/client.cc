#include "exporter/http/client.h"

#include <civetweb.h>

#include <algorithm>
#include <array>
#include <future>
#include <memory>
#include <thread>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "exporter/http/listen_address.h"

namespace accelstat {
namespace {

constexpr int kAnswerWithinMilliseconds = 5000;
constexpr size_t kMostAnswerBytes = size_t{64} << 20U;

// civetweb's words for it name its own calls.
std::string WhyNoConnection(std::string_view complaint) {
  if (absl::StrContains(complaint, "host not found")) return "unknown host";
  if (absl::StrContains(complaint, "timeout")) return "the connection timed out";
  const size_t cause = complaint.rfind("error ");
  if (cause == std::string_view::npos) return std::string(complaint);
  return absl::AsciiStrToLower(complaint.substr(cause + std::string_view("error ").size()));
}

absl::StatusOr<HttpAnswer> Exchange(const Url& url) {
  [[maybe_unused]] static const unsigned features = mg_init_library(0);
  std::array<char, 256> complaint{};
  const std::unique_ptr<mg_connection, void (*)(mg_connection*)> connection(
      mg_connect_client(url.host.c_str(), url.port, 0, complaint.data(), complaint.size()),
      mg_close_connection);
  if (!connection) return absl::UnavailableError(WhyNoConnection(complaint.data()));
  const std::string request = absl::StrCat("GET ", url.path, " HTTP/1.1\r\nHost: ", url.host, ":",
                                           url.port, "\r\nConnection: close\r\n\r\n");
  mg_write(connection.get(), request.data(), request.size());
  if (mg_get_response(connection.get(), complaint.data(), complaint.size(),
                      2 * kAnswerWithinMilliseconds) < 0) {
    return absl::UnavailableError("it gives no HTTP answer");
  }
  HttpAnswer answer{mg_get_response_info(connection.get())->status_code};
  std::array<char, 16384> chunk;
  for (int size = 0; (size = mg_read(connection.get(), chunk.data(), chunk.size())) > 0;) {
    answer.body.append(chunk.data(), size);
    if (answer.body.size() > kMostAnswerBytes)
      return absl::DataLossError("its answer is over 64 MiB");
  }
  if (mg_get_response_info(connection.get())->content_length > std::ssize(answer.body)) {
    return absl::UnavailableError("its answer is cut off");
  }
  return answer;
}

}  // namespace

std::string Url::ToString() const { return absl::StrCat("http://", host, ":", port, path); }

absl::StatusOr<Url> ParseUrl(std::string_view text) {
  const bool has_scheme = absl::ConsumePrefix(&text, "http://");
  if (absl::StrContains(text, "://")) {
    return absl::InvalidArgumentError("only http:// is spoken. For more, use ssh -L");
  }
  if (!std::all_of(text.begin(), text.end(), absl::ascii_isgraph) ||
      text.find_first_of("@?#") != std::string_view::npos) {
    return absl::InvalidArgumentError("it may have no space, user, query or fragment");
  }
  std::string authority(text.substr(0, text.find('/')));
  std::string_view path = text.substr(authority.size());
  for (const std::string_view end : {"/", "/metrics", "/api/snapshot"})
    absl::ConsumeSuffix(&path, end);
  if (authority.ends_with(']') || !absl::StrContains(authority, ':')) {
    absl::StrAppend(&authority, ":", has_scheme ? 80 : kDefaultPort);
  }
  const absl::StatusOr<ListenAddress> address = ParseListenAddress(authority);
  if (!address.ok() || address->host.empty()) {
    return absl::InvalidArgumentError("it must be like board, board:10137 or http://host/prefix");
  }
  return Url{address->host, address->port, std::string(path)};
}

// civetweb has no time limit for a whole exchange, so one that is late is left to end by itself.
absl::StatusOr<HttpAnswer> HttpGet(const Url& url) {
  std::packaged_task<absl::StatusOr<HttpAnswer>()> exchange([url] { return Exchange(url); });
  std::future<absl::StatusOr<HttpAnswer>> answer = exchange.get_future();
  std::thread thread(std::move(exchange));
  if (answer.wait_for(std::chrono::milliseconds(kAnswerWithinMilliseconds)) ==
      std::future_status::timeout) {
    thread.detach();
    return absl::UnavailableError("it has not answered for 5 s");
  }
  thread.join();
  return answer.get();
}

}  // namespace accelstat
