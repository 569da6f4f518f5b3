#include <systemd/sd-bus.h>
#include <systemd/sd-daemon.h>
#include <string.h>

// Reads a dictionary of variants, and returns the object path under a key. Swift cannot call the variadic readers.
static inline const char *hubd_bus_read_path(sd_bus_message *message, const char *wanted) {
    const char *key, *path = NULL;
    if (sd_bus_message_enter_container(message, 'a', "{sv}") <= 0) return NULL;
    while (sd_bus_message_enter_container(message, 'e', "sv") > 0 && sd_bus_message_read(message, "s", &key) > 0) {
        if (strcmp(key, wanted) == 0) return sd_bus_message_read(message, "v", "o", &path) > 0 ? path : NULL;
        if (sd_bus_message_skip(message, "v") < 0 || sd_bus_message_exit_container(message) < 0) break;
    }
    return NULL;
}
