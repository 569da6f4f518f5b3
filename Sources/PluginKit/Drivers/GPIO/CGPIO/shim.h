// One face for libgpiod 1.6 (Debian 12) and 2.x (Debian 13). Failures set errno.
#include <errno.h>
#include <gpiod.h>
#include <stdio.h>

typedef struct { char text[64]; } hubd_text;
typedef struct { hubd_text name, label; unsigned lines; } hubd_chip_info;
typedef struct { hubd_text name, holder; bool is_used; } hubd_line_info;
// An output starts inactive. An input reports both edges. `pull` is 1 for up, -1 for down and 0 for none.
typedef struct { unsigned offset; bool is_output, active_low; int pull; } hubd_line_use;
typedef struct { bool is_rising; long long nanoseconds; } hubd_edge;

static inline hubd_text hubd_copy(const char *text) {
    hubd_text copy;
    snprintf(copy.text, sizeof copy.text, "%s", text ? text : "");
    return copy;
}

#ifdef GPIOD_LINE_BULK_MAX_LINES

static inline hubd_chip_info hubd_chip_describe(struct gpiod_chip *chip) {
    return (hubd_chip_info){hubd_copy(gpiod_chip_name(chip)), hubd_copy(gpiod_chip_label(chip)), gpiod_chip_num_lines(chip)};
}

static inline hubd_line_info hubd_line_describe(struct gpiod_chip *chip, unsigned offset) {
    struct gpiod_line *line = gpiod_chip_get_line(chip, offset);
    if (!line) return (hubd_line_info){0};
    return (hubd_line_info){hubd_copy(gpiod_line_name(line)), hubd_copy(gpiod_line_consumer(line)), gpiod_line_is_used(line)};
}

static inline void *hubd_line_request(struct gpiod_chip *chip, hubd_line_use use) {
    int bias = use.pull > 0   ? GPIOD_LINE_REQUEST_FLAG_BIAS_PULL_UP
               : use.pull < 0 ? GPIOD_LINE_REQUEST_FLAG_BIAS_PULL_DOWN
                              : GPIOD_LINE_REQUEST_FLAG_BIAS_DISABLE;
    struct gpiod_line_request_config config = {
        "hubd", use.is_output ? GPIOD_LINE_REQUEST_DIRECTION_OUTPUT : GPIOD_LINE_REQUEST_EVENT_BOTH_EDGES,
        (use.active_low ? GPIOD_LINE_REQUEST_FLAG_ACTIVE_LOW : 0) | (use.is_output ? 0 : bias)};
    struct gpiod_line *line = gpiod_chip_get_line(chip, use.offset);
    return line && gpiod_line_request(line, &config, 0) == 0 ? line : NULL;
}

static inline int hubd_line_get(void *line, unsigned offset) { return gpiod_line_get_value(line); }
static inline int hubd_line_set(void *line, unsigned offset, bool active) { return gpiod_line_set_value(line, active); }
static inline int hubd_line_descriptor(void *line) { return gpiod_line_event_get_fd(line); }
static inline void hubd_line_release(void *line) { gpiod_line_release(line); }

static inline int hubd_line_take_edges(void *line) {
    struct gpiod_line_event edges[16];
    return gpiod_line_event_read_multiple(line, edges, 16);
}

static inline int hubd_line_take_edge(void *line, hubd_edge *edge) {
    struct gpiod_line_event event;
    if (gpiod_line_event_read(line, &event) < 0) return -1;
    *edge = (hubd_edge){event.event_type == GPIOD_LINE_EVENT_RISING_EDGE, event.ts.tv_sec * 1000000000LL + event.ts.tv_nsec};
    return 0;
}

#else

static inline hubd_chip_info hubd_chip_describe(struct gpiod_chip *chip) {
    struct gpiod_chip_info *info = gpiod_chip_get_info(chip);
    if (!info) return (hubd_chip_info){0};
    hubd_chip_info copy = {hubd_copy(gpiod_chip_info_get_name(info)), hubd_copy(gpiod_chip_info_get_label(info)),
                           gpiod_chip_info_get_num_lines(info)};
    gpiod_chip_info_free(info);
    return copy;
}

static inline hubd_line_info hubd_line_describe(struct gpiod_chip *chip, unsigned offset) {
    struct gpiod_line_info *info = gpiod_chip_get_line_info(chip, offset);
    if (!info) return (hubd_line_info){0};
    hubd_line_info copy = {hubd_copy(gpiod_line_info_get_name(info)), hubd_copy(gpiod_line_info_get_consumer(info)),
                           gpiod_line_info_is_used(info)};
    gpiod_line_info_free(info);
    return copy;
}

static inline void *hubd_line_request(struct gpiod_chip *chip, hubd_line_use use) {
    struct gpiod_line_settings *settings = gpiod_line_settings_new();
    struct gpiod_line_config *lines = gpiod_line_config_new();
    struct gpiod_request_config *config = gpiod_request_config_new();
    struct gpiod_line_request *request = NULL;
    if (settings && lines && config) {
        gpiod_request_config_set_consumer(config, "hubd");
        gpiod_line_settings_set_active_low(settings, use.active_low);
        if (use.is_output) {
            gpiod_line_settings_set_direction(settings, GPIOD_LINE_DIRECTION_OUTPUT);
            gpiod_line_settings_set_output_value(settings, GPIOD_LINE_VALUE_INACTIVE);
        } else {
            gpiod_line_settings_set_direction(settings, GPIOD_LINE_DIRECTION_INPUT);
            gpiod_line_settings_set_edge_detection(settings, GPIOD_LINE_EDGE_BOTH);
            gpiod_line_settings_set_bias(settings, use.pull > 0   ? GPIOD_LINE_BIAS_PULL_UP
                                                   : use.pull < 0 ? GPIOD_LINE_BIAS_PULL_DOWN
                                                                  : GPIOD_LINE_BIAS_DISABLED);
        }
        if (gpiod_line_config_add_line_settings(lines, &use.offset, 1, settings) == 0)
            request = gpiod_chip_request_lines(chip, config, lines);
    }
    int cause = errno;
    gpiod_request_config_free(config);
    gpiod_line_config_free(lines);
    gpiod_line_settings_free(settings);
    errno = cause;
    return request;
}

static inline int hubd_line_get(void *line, unsigned offset) { return gpiod_line_request_get_value(line, offset); }
static inline int hubd_line_descriptor(void *line) { return gpiod_line_request_get_fd(line); }
static inline void hubd_line_release(void *line) { gpiod_line_request_release(line); }

static inline int hubd_line_set(void *line, unsigned offset, bool active) {
    return gpiod_line_request_set_value(line, offset, active ? GPIOD_LINE_VALUE_ACTIVE : GPIOD_LINE_VALUE_INACTIVE);
}

static inline int hubd_line_take_edges(void *line) {
    struct gpiod_edge_event_buffer *edges = gpiod_edge_event_buffer_new(16);
    int count = edges ? gpiod_line_request_read_edge_events(line, edges, 16) : -1;
    gpiod_edge_event_buffer_free(edges);
    return count;
}

static inline int hubd_line_take_edge(void *line, hubd_edge *edge) {
    struct gpiod_edge_event_buffer *edges = gpiod_edge_event_buffer_new(1);
    int count = edges ? gpiod_line_request_read_edge_events(line, edges, 1) : -1;
    if (count == 1) {
        struct gpiod_edge_event *event = gpiod_edge_event_buffer_get_event(edges, 0);
        *edge = (hubd_edge){gpiod_edge_event_get_event_type(event) == GPIOD_EDGE_EVENT_RISING_EDGE,
                            gpiod_edge_event_get_timestamp_ns(event)};
    }
    gpiod_edge_event_buffer_free(edges);
    return count == 1 ? 0 : -1;
}

#endif
