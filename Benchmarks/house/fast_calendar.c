// Loaded into the hub with LD_PRELOAD. The wall clock jumps an hour ahead every HOUR_MS milliseconds.
// libfaketime will not do, since Swift finds no arguments once that has changed the environment.
#include <stdlib.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

static long began_ms, hour_ms;

static long uptime_ms(void) {
    struct timespec now;
    syscall(SYS_clock_gettime, CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

__attribute__((constructor)) static void begin(void) {
    began_ms = uptime_ms();
    hour_ms = atol(getenv("HOUR_MS"));
}

int clock_gettime(clockid_t clock, struct timespec *time) {
    int result = syscall(SYS_clock_gettime, clock, time);
    if (clock == CLOCK_REALTIME && hour_ms > 0) time->tv_sec += (uptime_ms() - began_ms) / hour_ms * 3600;
    return result;
}
