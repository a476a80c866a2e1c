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
#include "exporter/http/tls.h"
#include "util/parse.h"

namespace accelstat {
namespace {

constexpr int kAnswerWithinMilliseconds = 5000;
constexpr size_t kMaxAnswerBytes = size_t{64} << 20U;

// civetweb's words for it name its own calls.
std::string WhyNoConnection(std::string_view complaint) {
  if (absl::StrContains(complaint, "host not found")) return "unknown host";
  if (absl::StrContains(complaint, "timeout")) return "the connection timed out";
  const size_t cause = complaint.rfind("error ");
  if (cause == std::string_view::npos) return std::string(complaint);
  return absl::AsciiStrToLower(complaint.substr(cause + std::string_view("error ").size()));
}

// Over TLS the answer is taken whole, and HTTP/1.0 keeps a proxy from sending it in chunks.
std::string RequestFor(const Url& url, const Credentials& credentials) {
  const std::string authorization =
      credentials.token ? absl::StrCat("Authorization: Bearer ", *credentials.token->Get(), "\r\n")
                        : "";
  return absl::StrCat("GET ", url.path, url.tls ? " HTTP/1.0" : " HTTP/1.1", "\r\nHost: ", url.host,
                      ":", url.port, "\r\n", authorization, "Connection: close\r\n\r\n");
}

absl::StatusOr<HttpAnswer> SecureExchange(const Url& url, const Credentials& credentials) {
  const absl::StatusOr<std::string> text =
      ExchangeOverTls(url, credentials.trusted_path, RequestFor(url, credentials), kMaxAnswerBytes);
  if (!text.ok()) return text.status();
  if (text->size() > kMaxAnswerBytes) return absl::DataLossError("its answer is over 64 MiB");
  constexpr std::string_view kHeadEnd = "\r\n\r\n";
  const size_t end = text->find(kHeadEnd);
  const std::optional<int> status = ParseInteger<int>(text->substr(text->find(' ') + 1, 3));
  if (!text->starts_with("HTTP/1.") || end == std::string::npos || !status) {
    return absl::UnavailableError("it gives no HTTP answer");
  }
  return HttpAnswer{*status, text->substr(end + kHeadEnd.size())};
}

absl::StatusOr<HttpAnswer> Exchange(const Url& url, const Credentials& credentials) {
  if (url.tls) return SecureExchange(url, credentials);
  [[maybe_unused]] static const unsigned features = mg_init_library(0);
  std::array<char, 256> complaint{};
  const std::unique_ptr<mg_connection, void (*)(mg_connection*)> connection(
      mg_connect_client(url.host.c_str(), url.port, 0, complaint.data(), complaint.size()),
      mg_close_connection);
  if (!connection) return absl::UnavailableError(WhyNoConnection(complaint.data()));
  const std::string request = RequestFor(url, credentials);
  mg_write(connection.get(), request.data(), request.size());
  if (mg_get_response(connection.get(), complaint.data(), complaint.size(),
                      2 * kAnswerWithinMilliseconds) < 0) {
    return absl::UnavailableError("it gives no HTTP answer. If it speaks TLS, use https://");
  }
  HttpAnswer answer{mg_get_response_info(connection.get())->status_code};
  std::array<char, 16384> chunk;
  for (int size = 0; (size = mg_read(connection.get(), chunk.data(), chunk.size())) > 0;) {
    answer.body.append(chunk.data(), size);
    if (answer.body.size() > kMaxAnswerBytes)
      return absl::DataLossError("its answer is over 64 MiB");
  }
  if (mg_get_response_info(connection.get())->content_length > std::ssize(answer.body)) {
    return absl::UnavailableError("its answer is cut off");
  }
  return answer;
}

}  // namespace

std::string Url::ToString() const {
  return absl::StrCat(tls ? "https://" : "http://", host, ":", port, path);
}

absl::StatusOr<Url> ParseUrl(std::string_view text, bool needs_tls) {
  const bool secure = absl::ConsumePrefix(&text, "https://");
  const bool plain = !secure && absl::ConsumePrefix(&text, "http://");
  if (plain && needs_tls) return absl::InvalidArgumentError("with --tls_cert it must be https://");
  if (absl::StrContains(text, "://")) {
    return absl::InvalidArgumentError("only http:// and https:// are spoken");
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
    absl::StrAppend(&authority, ":", secure ? 443 : plain ? 80 : kDefaultPort);
  }
  const absl::StatusOr<ListenAddress> address = ParseListenAddress(authority);
  if (!address.ok() || address->host.empty()) {
    return absl::InvalidArgumentError("it must be like board, board:10137 or http://host/prefix");
  }
  return Url{address->host, address->port, std::string(path), secure || needs_tls};
}

// civetweb has no time limit for a whole exchange, so one that is late is left to end by itself.
absl::StatusOr<HttpAnswer> HttpGet(const Url& url, const Credentials& credentials) {
  std::packaged_task<absl::StatusOr<HttpAnswer>()> exchange(
      [url, credentials] { return Exchange(url, credentials); });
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
