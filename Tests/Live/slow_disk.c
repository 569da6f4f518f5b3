// Loaded into the hub with LD_PRELOAD. Each sync adds a byte to the file "syncs", waits while the file "stall" is
// there, and then takes SYNC_MS milliseconds.
#include <fcntl.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

int fsync(int descriptor) {
    int tally = open("syncs", O_WRONLY | O_CREAT | O_APPEND, 0600);
    if (write(tally, ".", 1) != 1) abort();
    close(tally);
    while (access("stall", F_OK) == 0) usleep(1000);
    usleep(1000 * atoi(getenv("SYNC_MS")));
    return syscall(SYS_fsync, descriptor);
}

int fdatasync(int descriptor) { return fsync(descriptor); }
