#include <microhttpd.h>
#include <netdb.h>
#include <netinet/tcp.h>
#include <sys/epoll.h>
#include <wslay/wslay.h>
#include "../../../HubCore/Host/System/CLinux/on_demand.h"

#define HUBD_MHD(F) \
    F(MHD_add_response_header) F(MHD_create_response_from_buffer) F(MHD_create_response_from_callback) \
    F(MHD_destroy_response) F(MHD_get_connection_info) F(MHD_get_connection_values) F(MHD_get_daemon_info) \
    F(MHD_queue_response) F(MHD_quiesce_daemon) F(MHD_resume_connection) F(MHD_start_daemon) F(MHD_stop_daemon) \
    F(MHD_suspend_connection) F(MHD_create_response_for_upgrade) F(MHD_upgrade_action) F(MHD_http_unescape)
HUBD_ON_DEMAND(hubd_mhd, "libmicrohttpd.so.12", HUBD_MHD)

#define HUBD_WSLAY(F) \
    F(wslay_event_config_set_max_recv_msg_length) F(wslay_event_context_free) F(wslay_event_context_server_init) \
    F(wslay_event_get_close_received) F(wslay_event_get_close_sent) F(wslay_event_get_status_code_sent) F(wslay_event_queue_close) \
    F(wslay_event_recv) F(wslay_event_send) F(wslay_event_set_error) F(wslay_event_want_write)
HUBD_ON_DEMAND(hubd_wslay, "libwslay.so.1", HUBD_WSLAY)

// A decoded %00 would end the path early, so the hub would serve another path than the one that a proxy has let through.
static inline size_t hubd_unescape(void *unescape, struct MHD_Connection *connection, char *text) {
    size_t length = ((size_t (*)(char *))unescape)(text);
    for (size_t index = 0; index < length; index++) if (!text[index]) text[index] = '?';
    return length;
}

// The rest takes variable arguments, or is a macro that Swift cannot read.
static inline struct MHD_Daemon *hubd_start_server(
    hubd_mhd mhd, int listener, const char *certificate, const char *key, unsigned connections, size_t header_bytes,
    unsigned idle_seconds, MHD_AcceptPolicyCallback may_connect, MHD_NotifyConnectionCallback changed, MHD_AccessHandlerCallback handle,
    MHD_RequestCompletedCallback completed, void *owner
) {
    struct MHD_OptionItem tls[] = {
        {certificate ? MHD_OPTION_HTTPS_MEM_CERT : MHD_OPTION_END, 0, (void *)certificate},
        {MHD_OPTION_HTTPS_MEM_KEY, 0, (void *)key},
        {MHD_OPTION_HTTPS_PRIORITIES, 0, "NORMAL:-VERS-TLS1.0:-VERS-TLS1.1"},
        {MHD_OPTION_END, 0, NULL},
    };
    return mhd.MHD_start_daemon(
        MHD_USE_POLL_INTERNAL_THREAD | MHD_ALLOW_SUSPEND_RESUME | MHD_ALLOW_UPGRADE | (certificate ? MHD_USE_TLS : 0), 0,
        may_connect, owner, handle, owner, MHD_OPTION_LISTEN_SOCKET, listener, MHD_OPTION_CONNECTION_LIMIT, connections,
        MHD_OPTION_CONNECTION_MEMORY_LIMIT, header_bytes, MHD_OPTION_CONNECTION_TIMEOUT, idle_seconds,
        MHD_OPTION_NOTIFY_COMPLETED, completed, owner, MHD_OPTION_NOTIFY_CONNECTION, changed, owner,
        MHD_OPTION_UNESCAPE_CALLBACK, hubd_unescape, (void *)mhd.MHD_http_unescape, MHD_OPTION_ARRAY, tls, MHD_OPTION_END);
}

static inline unsigned hubd_connection_count(hubd_mhd mhd, struct MHD_Daemon *daemon) {
    return mhd.MHD_get_daemon_info(daemon, MHD_DAEMON_INFO_CURRENT_CONNECTIONS)->num_connections;
}

static inline const struct sockaddr *hubd_peer_of(hubd_mhd mhd, struct MHD_Connection *connection) {
    return mhd.MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CLIENT_ADDRESS)->client_addr;
}

static inline _Bool hubd_has_started(enum MHD_ConnectionNotificationCode change) { return change == MHD_CONNECTION_NOTIFY_STARTED; }

static inline int hubd_socket_of(hubd_mhd mhd, struct MHD_Connection *connection) {
    return mhd.MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
}

static inline void hubd_end_upgrade(hubd_mhd mhd, struct MHD_UpgradeResponseHandle *handle) {
    mhd.MHD_upgrade_action(handle, MHD_UPGRADE_ACTION_CLOSE);
}

// An upgraded connection has no timeout, so the kernel is asked to end one whose peer is silent or full for two minutes.
static inline void hubd_notice_dead_peer(int socket) {
    int on = 1, seconds = 60, milliseconds = 120000;
    setsockopt(socket, SOL_SOCKET, SO_KEEPALIVE, &on, sizeof on);
    setsockopt(socket, IPPROTO_TCP, TCP_KEEPIDLE, &seconds, sizeof seconds);
    setsockopt(socket, IPPROTO_TCP, TCP_USER_TIMEOUT, &milliseconds, sizeof milliseconds);
    setsockopt(socket, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
}

// Returns a descriptor that is readable once the socket's peer has gone, and not for the bytes that it sends.
static inline int hubd_watch_for_hangup(int socket) {
    int watch = epoll_create1(EPOLL_CLOEXEC);
    struct epoll_event event = {.events = EPOLLRDHUP};
    epoll_ctl(watch, EPOLL_CTL_ADD, socket, &event);
    return watch;
}

static const ssize_t hubd_end_of_stream = MHD_CONTENT_READER_END_OF_STREAM;
