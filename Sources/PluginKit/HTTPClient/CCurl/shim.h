#define CURL_DISABLE_TYPECHECK
#include <curl/curl.h>
#include "../../../HubCore/Host/System/CLinux/on_demand.h"

#define HUBD_CURL(F) \
    F(curl_easy_cleanup) F(curl_easy_getinfo) F(curl_easy_header) F(curl_getdate) F(curl_easy_init) F(curl_easy_perform) F(curl_easy_setopt) \
    F(curl_easy_strerror) F(curl_slist_append) F(curl_slist_free_all)
HUBD_ON_DEMAND(hubd_curl, "libcurl.so.4", HUBD_CURL)

// curl_easy_setopt and curl_easy_getinfo take variable arguments, so Swift cannot call them.
static inline void hubd_curl_set_pointer(hubd_curl curl, CURL *request, CURLoption option, const void *value) {
    curl.curl_easy_setopt(request, option, value);
}

static inline void hubd_curl_set_number(hubd_curl curl, CURL *request, CURLoption option, long value) {
    curl.curl_easy_setopt(request, option, value);
}

static inline void hubd_curl_set_writer(hubd_curl curl, CURL *request, curl_write_callback write, void *owner) {
    curl.curl_easy_setopt(request, CURLOPT_WRITEFUNCTION, write);
    curl.curl_easy_setopt(request, CURLOPT_WRITEDATA, owner);
}

static inline long hubd_curl_status(hubd_curl curl, CURL *request) {
    long status = 0;
    curl.curl_easy_getinfo(request, CURLINFO_RESPONSE_CODE, &status);
    return status;
}
