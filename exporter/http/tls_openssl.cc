#include <event2/bufferevent.h>
#include <event2/bufferevent_ssl.h>
#include <openssl/err.h>
#include <openssl/pem.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>

#include <system_error>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "exporter/http/tls.h"
#include "util/status.h"

namespace accelstat {
namespace {

struct OpenSslDeleter {
  void operator()(BIO* bio) const { BIO_free_all(bio); }
  void operator()(EVP_PKEY* key) const { EVP_PKEY_free(key); }
  void operator()(SSL_CTX* context) const { SSL_CTX_free(context); }
  void operator()(X509* certificate) const { X509_free(certificate); }
  void operator()(X509_STORE* store) const { X509_STORE_free(store); }
  void operator()(STACK_OF(X509) * chain) const { sk_X509_pop_free(chain, X509_free); }
};
template <typename T>
using Owned = std::unique_ptr<T, OpenSslDeleter>;

// Describes this thread's first error, which is nearest to the cause, and clears them all.
std::string TakeOpenSslError() {
  const auto error = ERR_peek_error();
  ERR_clear_error();
  return DescribeOpenSslError(error);
}

// Without this callback, OpenSSL would ask for a password on the terminal.
int NoPassword(char* /*buffer*/, int /*size*/, int /*writing*/, void* /*data*/) { return -1; }

Owned<BIO> MemoryBio(const std::string& text) {
  return Owned<BIO>(BIO_new_mem_buf(text.data(), static_cast<int>(text.size())));
}

absl::Status UnusableFile(const std::string& path, std::string_view why) {
  ERR_clear_error();
  return absl::DataLossError(absl::StrCat("cannot use ", path, ": ", why));
}

absl::StatusOr<Owned<STACK_OF(X509)>> ParseCertificates(const std::string& path,
                                                        const std::string& text) {
  ERR_clear_error();
  Owned<STACK_OF(X509)> all(sk_X509_new_null());
  const Owned<BIO> reader = MemoryBio(text);
  while (X509* const next = PEM_read_bio_X509(reader.get(), nullptr, NoPassword, nullptr)) {
    sk_X509_push(all.get(), next);
  }
  if (ERR_GET_REASON(ERR_peek_last_error()) != PEM_R_NO_START_LINE) {
    return UnusableFile(path, "a certificate in the file is cut off or damaged");
  }
  if (sk_X509_num(all.get()) < 1)
    return UnusableFile(path, "the file holds no certificate in PEM form");
  ERR_clear_error();
  return all;
}

struct CertifiedKey {
  Owned<X509> certificate;
  Owned<STACK_OF(X509)> chain;
  Owned<EVP_PKEY> key;
};

absl::StatusOr<CertifiedKey> ParseCertifiedKey(const std::vector<std::string>& paths,
                                               const std::vector<std::string>& texts) {
  absl::StatusOr<Owned<STACK_OF(X509)>> all = ParseCertificates(paths[0], texts[0]);
  if (!all.ok()) return all.status();
  CertifiedKey parsed;
  parsed.chain = *std::move(all);
  parsed.certificate.reset(sk_X509_shift(parsed.chain.get()));
  parsed.key.reset(
      PEM_read_bio_PrivateKey(MemoryBio(texts[1]).get(), nullptr, NoPassword, nullptr));
  if (!parsed.key) {
    return UnusableFile(paths[1], absl::StrContains(texts[1], "ENCRYPTED")
                                      ? "the key needs a password"
                                      : "the file holds no private key in PEM form");
  }
  if (X509_check_private_key(parsed.certificate.get(), parsed.key.get()) != 1) {
    return UnusableFile(paths[1], "this is not the key of the first certificate in " + paths[0]);
  }
  // The start date is not checked, because a board without a clock boots in the past.
  if (X509_cmp_current_time(X509_get0_notAfter(parsed.certificate.get())) < 0) {
    return UnusableFile(paths[0], "the certificate has expired");
  }
  const Owned<SSL_CTX> trial(SSL_CTX_new(TLS_server_method()));
  if (!trial || SSL_CTX_use_cert_and_key(trial.get(), parsed.certificate.get(), parsed.key.get(),
                                         parsed.chain.get(), 1) != 1) {
    return UnusableFile(paths[0], TakeOpenSslError());
  }
  return parsed;
}

absl::StatusOr<Owned<X509_STORE>> ParseAuthorities(const std::string& path,
                                                   const std::string& text) {
  const absl::StatusOr<Owned<STACK_OF(X509)>> all = ParseCertificates(path, text);
  if (!all.ok()) return all.status();
  Owned<X509_STORE> store(X509_STORE_new());
  for (int i = 0; i < sk_X509_num(all->get()); ++i) {
    if (!store || X509_STORE_add_cert(store.get(), sk_X509_value(all->get(), i)) != 1) {
      return UnusableFile(path, TakeOpenSslError());
    }
  }
  X509_STORE_set_flags(store.get(), X509_V_FLAG_PARTIAL_CHAIN);  // Trust need not be in a root.
  return store;
}

struct ServerFiles {
  std::shared_ptr<Reloading<CertifiedKey>> identity;
  std::shared_ptr<Reloading<Owned<X509_STORE>>> client_authorities;  // May be null.
};

absl::Status OpenServerFiles(const TlsFiles& paths, const Warn& warn, ServerFiles& files) {
  const std::vector<std::string> pair = {paths.certificate, paths.key};
  const auto parse_pair = [pair](const auto& texts) { return ParseCertifiedKey(pair, texts); };
  absl::Status status =
      Store(Reloading<CertifiedKey>::Open(pair, parse_pair, warn), files.identity);
  const std::string& path = paths.client_authorities;
  if (!status.ok() || path.empty()) return status;
  const auto parse = [path](const auto& texts) { return ParseAuthorities(path, texts.front()); };
  return Store(Reloading<Owned<X509_STORE>>::Open({path}, parse, warn), files.client_authorities);
}

int UseLatestFiles(SSL* session, void* server_files) {
  const ServerFiles& files = *static_cast<ServerFiles*>(server_files);
  if (files.client_authorities &&
      SSL_set1_verify_cert_store(session, files.client_authorities->Get()->get()) != 1) {
    return 0;
  }
  const std::shared_ptr<const CertifiedKey> latest = files.identity->Get();
  return SSL_use_cert_and_key(session, latest->certificate.get(), latest->key.get(),
                              latest->chain.get(), 1);
}

}  // namespace

absl::StatusOr<TlsContext> OpenTlsContext(const TlsFiles& paths, const Warn& warn) {
  const auto files = std::make_shared<ServerFiles>();
  if (absl::Status status = OpenServerFiles(paths, warn, *files); !status.ok()) return status;
  SSL_CTX* const context = SSL_CTX_new(TLS_server_method());
  if (context == nullptr) return absl::InternalError("cannot set up TLS: " + TakeOpenSslError());
  SSL_CTX_set_min_proto_version(context, TLS1_2_VERSION);
  // A resumed session would keep using a certificate that has been replaced.
  SSL_CTX_set_options(context, SSL_OP_NO_TICKET | SSL_OP_NO_RENEGOTIATION);
  SSL_CTX_set_session_cache_mode(context, SSL_SESS_CACHE_OFF);
  SSL_CTX_set_num_tickets(context, 0);
  SSL_CTX_set_mode(context, SSL_MODE_RELEASE_BUFFERS);  // An idle connection then holds none.
  SSL_CTX_set_cert_cb(context, UseLatestFiles, files.get());
  if (files->client_authorities) {
    // The handshake goes on after a failed check, whose result CheckClientCertificate reads.
    SSL_CTX_set_verify(context, SSL_VERIFY_PEER, [](int, X509_STORE_CTX*) { return 1; });
    // A parsed chain takes many times its size in memory, and anyone can send one.
    SSL_CTX_set_max_cert_list(context, int64_t{16} * 1024);
  }
  return TlsContext(context, [keep_alive = files](SSL_CTX* owned) { SSL_CTX_free(owned); });
}

bufferevent* NewTlsStream(event_base* base, const TlsContext& context) {
  SSL* const session = SSL_new(static_cast<SSL_CTX*>(context.get()));
  if (session == nullptr) return nullptr;
  return bufferevent_openssl_socket_new(base, -1, session, BUFFEREVENT_SSL_ACCEPTING,
                                        BEV_OPT_CLOSE_ON_FREE);
}

absl::Status CheckClientCertificate(bufferevent* stream) {
  const SSL* const session = bufferevent_openssl_get_ssl(stream);
  if (session == nullptr || SSL_get_verify_mode(session) == SSL_VERIFY_NONE) {
    return absl::OkStatus();
  }
  if (SSL_get0_peer_certificate(session) == nullptr) {
    return absl::UnauthenticatedError("the client sent none");
  }
  const auto result = SSL_get_verify_result(session);
  return result == X509_V_OK ? absl::OkStatus()
                             : absl::UnauthenticatedError(X509_verify_cert_error_string(result));
}

void EndTls(bufferevent* stream) {
  if (SSL* const session = bufferevent_openssl_get_ssl(stream)) SSL_shutdown(session);
}

absl::Status SetUpClientContext(void* client_context, const std::string& host) {
  auto* const context = static_cast<SSL_CTX*>(client_context);
  if (context == nullptr) return absl::InternalError(TakeOpenSslError());
  X509_VERIFY_PARAM* const checks = SSL_CTX_get0_param(context);
  X509_VERIFY_PARAM_set_flags(checks, X509_V_FLAG_PARTIAL_CHAIN);  // Trust need not be in a root.
  if (X509_VERIFY_PARAM_set1_ip_asc(checks, host.c_str()) != 1 &&
      X509_VERIFY_PARAM_set1_host(checks, host.data(), host.size()) != 1) {
    return absl::InternalError(TakeOpenSslError());
  }
  ERR_clear_error();
  return absl::OkStatus();
}

absl::Status UseClientCertificate(void* client_context, const std::string& certificate_path,
                                  const std::string& key_path) {
  const std::vector<std::string> paths = {certificate_path, key_path};
  const absl::StatusOr<std::vector<std::string>> texts = ReadSecretFiles(paths);
  if (!texts.ok()) return texts.status();
  const absl::StatusOr<CertifiedKey> own = ParseCertifiedKey(paths, *texts);
  if (!own.ok()) return own.status();
  if (SSL_CTX_use_cert_and_key(static_cast<SSL_CTX*>(client_context), own->certificate.get(),
                               own->key.get(), own->chain.get(), 1) != 1) {
    return UnusableFile(certificate_path, TakeOpenSslError());
  }
  return absl::OkStatus();
}

absl::StatusOr<std::string> ReadCertificates(const std::string& path) {
  const absl::StatusOr<std::vector<std::string>> texts = ReadSecretFiles({path});
  if (!texts.ok()) return texts.status();
  const absl::Status status = ParseCertificates(path, texts->front()).status();
  if (!status.ok()) return status;
  return texts->front();
}

std::string DescribeOpenSslError(uint64_t error) {
  if (ERR_SYSTEM_ERROR(error)) {
    return absl::AsciiStrToLower(std::generic_category().message(ERR_GET_REASON(error)));
  }
  const char* const reason = ERR_reason_error_string(error);
  return reason != nullptr ? reason : "the connection was closed";
}

}  // namespace accelstat
