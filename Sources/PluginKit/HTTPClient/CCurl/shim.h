// curl_easy_setopt and curl_easy_getinfo take variable arguments, so Swift cannot call them.
#include <curl/curl.h>

static inline void hubd_curl_set_pointer(CURL *request, CURLoption option, const void *value) {
    curl_easy_setopt(request, option, value);
}

static inline void hubd_curl_set_number(CURL *request, CURLoption option, long value) {
    curl_easy_setopt(request, option, value);
}

static inline void hubd_curl_set_writer(CURL *request, curl_write_callback write, void *owner) {
    curl_easy_setopt(request, CURLOPT_WRITEFUNCTION, write);
    curl_easy_setopt(request, CURLOPT_WRITEDATA, owner);
}

static inline long hubd_curl_status(CURL *request) {
    long status = 0;
    curl_easy_getinfo(request, CURLINFO_RESPONSE_CODE, &status);
    return status;
}
