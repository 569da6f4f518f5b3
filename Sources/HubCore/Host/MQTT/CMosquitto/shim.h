#include <errno.h>
#include <mosquitto.h>
#include <mqtt_protocol.h>
#include <openssl/err.h>
#include <openssl/ssl.h>

// Lets a write that had to wait be repeated from a buffer that has moved or grown. Swift cannot call the macro.
static inline void hubd_tls_allow_partial_writes(void *tls) {
    SSL_set_mode(tls, SSL_MODE_ENABLE_PARTIAL_WRITE | SSL_MODE_ACCEPT_MOVING_WRITE_BUFFER);
}

// Gives the result of SSL_read or SSL_write the form that read and write give theirs.
static inline long hubd_tls_result(void *tls, int result) {
    if (result > 0) return result;
    int cause = SSL_get_error(tls, result);
    if (cause != SSL_ERROR_WANT_READ && cause != SSL_ERROR_WANT_WRITE) return 0;
    errno = EAGAIN;
    return -1;
}

static inline long hubd_tls_read(void *tls, void *bytes, int room) {
    ERR_clear_error();
    return hubd_tls_result(tls, SSL_read(tls, bytes, room));
}

static inline long hubd_tls_write(void *tls, const void *bytes, int count) {
    ERR_clear_error();
    return hubd_tls_result(tls, SSL_write(tls, bytes, count));
}

static inline int hubd_tls_pending(void *tls) { return SSL_pending(tls); }
