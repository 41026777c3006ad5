#include "sheets/http.h"

#include <curl/curl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <memory>
#include <random>
#include <thread>

#include "base/error.h"
#include "base/text.h"

namespace tracekit::sheets {
namespace {

constexpr size_t kMostReplyBytes = size_t{64} << 20;
constexpr long kConnectSeconds = 30;

/// Google ends a request after 180 s.
constexpr long kReplySeconds = 200;

/// Copies a text that libcurl has allocated, and frees it.
std::string Taken(char* text, size_t size = std::string::npos) {
  const std::unique_ptr<char, void (*)(void*)> owned(text, curl_free);
  if (text == nullptr) return "";
  return size == std::string::npos ? std::string(text) : std::string(text, size);
}

/// By the parser that will also make the request. Empty if the URL is malformed.
std::string PartOf(const std::string& url, CURLUPart part) {
  const std::unique_ptr<CURLU, void (*)(CURLU*)> parsed(curl_url(), curl_url_cleanup);
  char* text = nullptr;
  if (curl_url_set(parsed.get(), CURLUPART_URL, url.c_str(), 0) == CURLUE_OK)
    curl_url_get(parsed.get(), part, &text, 0);
  return ToLower(Taken(text));
}

bool IsLoopback(const std::string& url) {
  const std::string host = PartOf(url, CURLUPART_HOST);
  return host == "127.0.0.1" || host == "localhost" || host == "[::1]";
}

size_t Collect(char* bytes, size_t /*size*/, size_t count, void* body) {
  std::string& text = *static_cast<std::string*>(body);
  return text.append(bytes, count).size() <= kMostReplyBytes ? count : 0;
}

/// libcurl looks for certificates where the system that built it has them. The wheel carries its
/// libcurl to systems that have them elsewhere.
void FindCertificates(CURL* curl) {
  const char* built_in = nullptr;
  curl_easy_getinfo(curl, CURLINFO_CAINFO, &built_in);
  if (built_in == nullptr || access(built_in, R_OK) == 0) return;
  for (const char* bundle : {
           "/etc/ssl/certs/ca-certificates.crt",                 // Debian, Ubuntu, Arch
           "/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem",  // Fedora, Red Hat
           "/etc/ssl/ca-bundle.pem",                             // SUSE
           "/etc/ssl/cert.pem",
       }) {
    if (access(bundle, R_OK) != 0) continue;
    curl_easy_setopt(curl, CURLOPT_CAINFO, bundle);
    return;
  }
}

}  // namespace

bool HttpReply::is_passing_fault() const {
  return status == 0 || status == 408 || status == 429 || (status >= 500 && status != 501);
}

bool HttpReply::may_have_worked() const { return was_sent && is_passing_fault() && status != 429; }

std::string HttpReply::Text(std::string_view key) const {
  const JsonValue* const member = json ? json->Find(key) : nullptr;
  return member != nullptr ? member->text : "";
}

void RequireSecure(std::string_view what, const std::string& url) {
  const std::string scheme = PartOf(url, CURLUPART_SCHEME);
  if (scheme == "https" || (scheme == "http" && IsLoopback(url))) return;
  throw Error(fmt::format(
      "{}: '{}' would get a token, so it must be an https URL (or http on 127.0.0.1)", what, url));
}

HttpReply Send(const HttpRequest& request) {
  RequireSecure("the request", request.url);
  static const CURLcode started = curl_global_init(CURL_GLOBAL_DEFAULT);
  const std::unique_ptr<CURL, void (*)(CURL*)> curl(curl_easy_init(), curl_easy_cleanup);
  if (started != CURLE_OK || !curl) throw Error("libcurl cannot be started");

  curl_slist* list = curl_slist_append(nullptr, "Expect:");
  const std::unique_ptr<curl_slist, void (*)(curl_slist*)> headers(list, curl_slist_free_all);
  if (!request.bearer_token.empty())
    curl_slist_append(list, ("Authorization: Bearer " + request.bearer_token).c_str());
  if (!request.quota_project.empty())
    curl_slist_append(list, ("x-goog-user-project: " + request.quota_project).c_str());
  if (!request.body.empty()) {
    curl_slist_append(list, ("Content-Type: " + request.content_type).c_str());
    curl_easy_setopt(curl.get(), CURLOPT_POSTFIELDSIZE_LARGE,
                     static_cast<curl_off_t>(request.body.size()));
    curl_easy_setopt(curl.get(), CURLOPT_POSTFIELDS, request.body.data());
  }
  std::string body;
  std::array<char, CURL_ERROR_SIZE> failure{};
  curl_easy_setopt(curl.get(), CURLOPT_URL, request.url.c_str());
  curl_easy_setopt(curl.get(), CURLOPT_HTTPHEADER, list);
  curl_easy_setopt(curl.get(), CURLOPT_USERAGENT, "tracekit");
  curl_easy_setopt(curl.get(), CURLOPT_WRITEFUNCTION, Collect);
  curl_easy_setopt(curl.get(), CURLOPT_WRITEDATA, &body);
  curl_easy_setopt(curl.get(), CURLOPT_ERRORBUFFER, failure.data());
  curl_easy_setopt(curl.get(), CURLOPT_CONNECTTIMEOUT, kConnectSeconds);
  curl_easy_setopt(curl.get(), CURLOPT_TIMEOUT, kReplySeconds);
  curl_easy_setopt(curl.get(), CURLOPT_NOSIGNAL, 1L);
  FindCertificates(curl.get());
  if (IsLoopback(request.url))
    curl_easy_setopt(curl.get(), CURLOPT_NOPROXY, "*");  // A proxy would see plain HTTP.

  const CURLcode result = curl_easy_perform(curl.get());
  HttpReply reply;
  if (result != CURLE_OK) {
    reply.failure = failure.front() != '\0' ? failure.data() : curl_easy_strerror(result);
    curl_off_t until_sending = 0;
    curl_easy_getinfo(curl.get(), CURLINFO_PRETRANSFER_TIME_T, &until_sending);
    constexpr std::array kBeforeSending = {CURLE_COULDNT_RESOLVE_PROXY, CURLE_COULDNT_RESOLVE_HOST,
                                           CURLE_COULDNT_CONNECT, CURLE_SSL_CONNECT_ERROR,
                                           CURLE_PEER_FAILED_VERIFICATION};
    reply.was_sent = until_sending > 0 && std::ranges::count(kBeforeSending, result) == 0;
    return reply;
  }
  curl_easy_getinfo(curl.get(), CURLINFO_RESPONSE_CODE, &reply.status);
  curl_header* header = nullptr;
  if (curl_easy_header(curl.get(), "Retry-After", 0, CURLH_HEADER, -1, &header) == CURLHE_OK) {
    if (const std::optional<int64_t> seconds = ParseInteger(header->value))
      reply.retry_after.emplace(*seconds);
  }
  reply.json = ParseJsonObject(Trim(body));
  return reply;
}

std::string EncodeForm(const Form& form) {
  std::vector<std::string> pairs;
  for (const auto& [key, value] : form)
    pairs.push_back(
        key + "=" +
        Taken(curl_easy_escape(nullptr, value.c_str(), static_cast<int>(value.size()))));
  return Join(pairs, "&");
}

Form DecodeForm(std::string_view text) {
  Form form;
  for (const std::string& pair : Split(ReplaceAll(text, "+", " "), '&')) {
    const size_t equals = pair.find('=');
    if (equals == std::string::npos) continue;
    int size = 0;
    char* const value = curl_easy_unescape(nullptr, &pair[equals + 1], 0, &size);
    form[pair.substr(0, equals)] = Taken(value, static_cast<size_t>(size));
  }
  return form;
}

bool Backoff::Wait(const HttpReply& reply) {
  using std::chrono::milliseconds;
  constexpr int kMostWaits = 7;
  constexpr int kMostWaitsOffline = 2;
  constexpr std::chrono::seconds kLongest(64);
  if (waits_ >= (reply.was_sent ? kMostWaits : kMostWaitsOffline)) return false;
  milliseconds wait =
      std::chrono::seconds(1 << waits_++) + milliseconds(std::random_device()() % 1000);
  if (reply.retry_after) wait = std::clamp(*reply.retry_after, {}, kLongest);
  tell_(
      fmt::format("{}; trying again in {:.0f} s",
                  reply.status == 0 ? "no reply" : fmt::format("Google answered {}", reply.status),
                  std::chrono::duration<double>(wait).count()));
  std::this_thread::sleep_for(wait);
  return true;
}

}  // namespace tracekit::sheets
