#include <string.h>
#include <systemd/sd-bus.h>
#include "../CLinux/on_demand.h"

#define HUBD_SYSTEMD(F) \
    F(sd_bus_add_fallback) F(sd_bus_add_match) F(sd_bus_add_match_async) F(sd_bus_call) F(sd_bus_call_async) \
    F(sd_bus_close_unref) F(sd_bus_error_free) F(sd_bus_get_events) F(sd_bus_get_fd) F(sd_bus_get_timeout) \
    F(sd_bus_message_append_array) F(sd_bus_message_append_basic) F(sd_bus_message_close_container) \
    F(sd_bus_message_enter_container) F(sd_bus_message_exit_container) F(sd_bus_message_get_error) \
    F(sd_bus_message_get_member) F(sd_bus_message_get_path) F(sd_bus_message_new_method_call) \
    F(sd_bus_message_new_method_return) F(sd_bus_message_new_signal) F(sd_bus_message_open_container) \
    F(sd_bus_message_peek_type) F(sd_bus_message_read) F(sd_bus_message_read_array) F(sd_bus_message_read_basic) \
    F(sd_bus_message_set_auto_start) F(sd_bus_message_skip) F(sd_bus_message_unref) F(sd_bus_open_system) \
    F(sd_bus_process) F(sd_bus_send) F(sd_bus_slot_set_destroy_callback) F(sd_bus_slot_set_floating) \
    F(sd_bus_slot_unref) F(sd_bus_wait)
HUBD_ON_DEMAND(hubd_systemd, "libsystemd.so.0", HUBD_SYSTEMD)

// Reads a dictionary of variants, and returns the object path under a key. Swift cannot call the variadic readers.
static inline const char *hubd_bus_read_path(hubd_systemd systemd, sd_bus_message *message, const char *wanted) {
    const char *key, *path = NULL;
    if (systemd.sd_bus_message_enter_container(message, 'a', "{sv}") <= 0) return NULL;
    while (systemd.sd_bus_message_enter_container(message, 'e', "sv") > 0 && systemd.sd_bus_message_read(message, "s", &key) > 0) {
        if (strcmp(key, wanted) == 0) return systemd.sd_bus_message_read(message, "v", "o", &path) > 0 ? path : NULL;
        if (systemd.sd_bus_message_skip(message, "v") < 0 || systemd.sd_bus_message_exit_container(message) < 0) break;
    }
    return NULL;
}
