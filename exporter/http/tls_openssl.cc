#include <openssl/err.h>
#include <openssl/pem.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>
#include <sys/socket.h>
#include <sys/time.h>

#include <array>
#include <system_error>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "exporter/http/tls.h"

namespace accelstat {
namespace {

struct OpenSslDeleter {
  void operator()(BIO* bio) const { BIO_free_all(bio); }
  void operator()(EVP_PKEY* key) const { EVP_PKEY_free(key); }
  void operator()(SSL_CTX* context) const { SSL_CTX_free(context); }
  void operator()(X509* certificate) const { X509_free(certificate); }
  void operator()(STACK_OF(X509) * chain) const { sk_X509_pop_free(chain, X509_free); }
};
template <typename T>
using Owned = std::unique_ptr<T, OpenSslDeleter>;

// The first of this thread's errors, which is nearest to the cause.
std::string TakeOpenSslError() {
  const auto error = ERR_peek_error();
  const char* const reason = ERR_reason_error_string(error);
  ERR_clear_error();
  if (ERR_SYSTEM_ERROR(error)) {
    return absl::AsciiStrToLower(std::generic_category().message(ERR_GET_REASON(error)));
  }
  return reason != nullptr ? reason : "the connection was closed";
}

// Without it, OpenSSL would ask for a password on the terminal.
int NoPassword(char* /*buffer*/, int /*size*/, int /*writing*/, void* /*data*/) { return -1; }

Owned<BIO> ReaderOf(const std::string& text) {
  return Owned<BIO>(BIO_new_mem_buf(text.data(), static_cast<int>(text.size())));
}

absl::Status Unusable(const std::string& path, std::string_view why) {
  ERR_clear_error();
  return absl::DataLossError(absl::StrCat("cannot use ", path, ": ", why));
}

absl::StatusOr<Owned<STACK_OF(X509)>> ParseCertificates(const std::string& path,
                                                        const std::string& text) {
  ERR_clear_error();
  Owned<STACK_OF(X509)> all(sk_X509_new_null());
  const Owned<BIO> reader = ReaderOf(text);
  while (X509* const next = PEM_read_bio_X509(reader.get(), nullptr, NoPassword, nullptr)) {
    sk_X509_push(all.get(), next);
  }
  if (ERR_GET_REASON(ERR_peek_last_error()) != PEM_R_NO_START_LINE) {
    return Unusable(path, "a certificate in it is cut off or damaged");
  }
  if (sk_X509_num(all.get()) < 1) return Unusable(path, "it holds no certificate in PEM form");
  ERR_clear_error();
  return all;
}

struct Identity {
  Owned<X509> certificate;
  Owned<STACK_OF(X509)> chain;
  Owned<EVP_PKEY> key;
};

absl::StatusOr<Identity> ParseIdentity(const std::vector<std::string>& paths,
                                       const std::vector<std::string>& texts) {
  absl::StatusOr<Owned<STACK_OF(X509)>> all = ParseCertificates(paths[0], texts[0]);
  if (!all.ok()) return all.status();
  Identity own;
  own.chain = *std::move(all);
  own.certificate.reset(sk_X509_shift(own.chain.get()));
  own.key.reset(PEM_read_bio_PrivateKey(ReaderOf(texts[1]).get(), nullptr, NoPassword, nullptr));
  if (!own.key) {
    return Unusable(paths[1], absl::StrContains(texts[1], "ENCRYPTED")
                                  ? "the key needs a password"
                                  : "it holds no private key in PEM form");
  }
  if (X509_check_private_key(own.certificate.get(), own.key.get()) != 1) {
    return Unusable(paths[1], "it is not the key of the first certificate in " + paths[0]);
  }
  // Its start is not checked: a board without a clock boots in the past.
  if (X509_cmp_current_time(X509_get0_notAfter(own.certificate.get())) < 0) {
    return Unusable(paths[0], "the certificate has expired");
  }
  const Owned<SSL_CTX> trial(SSL_CTX_new(TLS_server_method()));
  if (!trial || SSL_CTX_use_cert_and_key(trial.get(), own.certificate.get(), own.key.get(),
                                         own.chain.get(), 1) != 1) {
    return Unusable(paths[0], TakeOpenSslError());
  }
  return own;
}

int GiveIdentity(SSL* session, void* files) {
  const std::shared_ptr<const Identity> own = static_cast<Rotating<Identity>*>(files)->Get();
  return SSL_use_cert_and_key(session, own->certificate.get(), own->key.get(), own->chain.get(), 1);
}

absl::StatusOr<Owned<SSL_CTX>> ClientContext(const std::string& trusted_path) {
  Owned<SSL_CTX> context(SSL_CTX_new(TLS_client_method()));
  if (!context) return absl::InternalError(TakeOpenSslError());
  SSL_CTX_set_min_proto_version(context.get(), TLS1_2_VERSION);
  SSL_CTX_set_verify(context.get(), SSL_VERIFY_PEER, nullptr);
  if (trusted_path.empty()) {
    SSL_CTX_set_default_verify_paths(context.get());
    return context;
  }
  const absl::StatusOr<std::vector<std::string>> texts = ReadSecretFiles({trusted_path});
  if (!texts.ok()) return texts.status();
  const absl::StatusOr<Owned<STACK_OF(X509)>> trusted =
      ParseCertificates(trusted_path, texts->front());
  if (!trusted.ok()) return trusted.status();
  X509_STORE* const store = SSL_CTX_get_cert_store(context.get());
  X509_STORE_set_flags(store, X509_V_FLAG_PARTIAL_CHAIN);
  for (int i = 0; i < sk_X509_num(trusted->get()); ++i) {
    X509_STORE_add_cert(store, sk_X509_value(trusted->get(), i));
  }
  return context;
}

bool ExpectHost(SSL* session, std::string_view bracketed) {
  std::string host(absl::StripSuffix(absl::StripPrefix(bracketed, "["), "]"));
  if (X509_VERIFY_PARAM_set1_ip_asc(SSL_get0_param(session), host.c_str()) == 1) return true;
  return SSL_set1_host(session, host.c_str()) == 1 &&
         SSL_set_tlsext_host_name(session, host.data()) == 1;
}

}  // namespace

absl::StatusOr<TlsContext> OpenTlsContext(const std::string& certificate_path,
                                          const std::string& key_path, const Complain& complain) {
  const std::vector<std::string> paths = {certificate_path, key_path};
  const absl::StatusOr<std::shared_ptr<Rotating<Identity>>> files = Rotating<Identity>::Open(
      paths, [paths](const auto& texts) { return ParseIdentity(paths, texts); }, complain);
  if (!files.ok()) return files.status();
  SSL_CTX* const context = SSL_CTX_new(TLS_server_method());
  if (context == nullptr) return absl::InternalError("cannot set up TLS: " + TakeOpenSslError());
  SSL_CTX_set_min_proto_version(context, TLS1_2_VERSION);
  // A resumed session would go on with a certificate that has been replaced.
  SSL_CTX_set_options(context, SSL_OP_NO_TICKET | SSL_OP_NO_RENEGOTIATION);
  SSL_CTX_set_session_cache_mode(context, SSL_SESS_CACHE_OFF);
  SSL_CTX_set_num_tickets(context, 0);
  SSL_CTX_set_cert_cb(context, GiveIdentity, files->get());
  return TlsContext(context, [kept = *files](SSL_CTX* ended) { SSL_CTX_free(ended); });
}

// civetweb's client would take a certificate for any host.
absl::StatusOr<std::string> ExchangeOverTls(const Url& url, const std::string& trusted_path,
                                            const std::string& request, size_t max_bytes) {
  // A late exchange is left running, and must not find OpenSSL cleaned up as we exit.
  OPENSSL_init_ssl(OPENSSL_INIT_NO_ATEXIT, nullptr);
  const absl::StatusOr<Owned<SSL_CTX>> context = ClientContext(trusted_path);
  if (!context.ok()) return context.status();
  const Owned<BIO> link(BIO_new_ssl_connect(context->get()));
  SSL* session = nullptr;
  if (link) BIO_get_ssl(link.get(), &session);
  if (session == nullptr || !ExpectHost(session, url.host))
    return absl::InternalError(TakeOpenSslError());
  ERR_clear_error();
  std::string place = absl::StrCat(url.host, ":", url.port);
  BIO_set_conn_hostname(link.get(), place.data());
  BIO* const socket = BIO_next(link.get());
  if (BIO_do_connect(socket) != 1) return absl::UnavailableError(TakeOpenSslError());
  const timeval timeout{.tv_sec = 10};
  setsockopt(static_cast<int>(BIO_get_fd(socket, nullptr)), SOL_SOCKET, SO_RCVTIMEO, &timeout,
             sizeof timeout);

  if (BIO_do_handshake(link.get()) != 1) {
    const auto verdict = SSL_get_verify_result(session);
    if (verdict == X509_V_OK)
      return absl::UnavailableError("it does not speak TLS: " + TakeOpenSslError());
    return absl::UnavailableError(absl::StrCat(
        "its certificate is refused: ", X509_verify_cert_error_string(verdict),
        trusted_path.empty() ? ". To trust it, or its authority's, add --tls_cert=FILE" : ""));
  }
  if (BIO_write(link.get(), request.data(), static_cast<int>(request.size())) <= 0) {
    return absl::UnavailableError(TakeOpenSslError());
  }
  std::string answer;
  std::array<char, 16384> chunk;
  for (int size = 0; answer.size() <= max_bytes &&
                     (size = BIO_read(link.get(), chunk.data(), chunk.size())) > 0;) {
    answer.append(chunk.data(), size);
  }
  return answer;
}

}  // namespace accelstat
