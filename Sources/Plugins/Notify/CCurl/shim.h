// curl_easy_setopt takes variable arguments, so Swift cannot call it.
#include <curl/curl.h>

static size_t hubd_discard(char *data, size_t size, size_t count, void *owner) { return size * count; }

// Blocks. It follows no redirect, so that a token goes nowhere but to `url`.
static inline CURLcode hubd_post(const char *url, struct curl_slist *headers, const char *body, long *status) {
    CURL *request = curl_easy_init();
    if (!request) return CURLE_FAILED_INIT;
    curl_easy_setopt(request, CURLOPT_URL, url);
    curl_easy_setopt(request, CURLOPT_HTTPHEADER, headers);
    curl_easy_setopt(request, CURLOPT_POSTFIELDS, body);
    curl_easy_setopt(request, CURLOPT_WRITEFUNCTION, hubd_discard);
    curl_easy_setopt(request, CURLOPT_TIMEOUT, 15L);
    curl_easy_setopt(request, CURLOPT_NOSIGNAL, 1L);
    CURLcode code = curl_easy_perform(request);
    curl_easy_getinfo(request, CURLINFO_RESPONSE_CODE, status);
    curl_easy_cleanup(request);
    return code;
}
