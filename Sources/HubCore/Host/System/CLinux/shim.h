// What Swift's Glibc module leaves out or cannot call.
#include <fcntl.h>
#include <malloc.h>
#include <signal.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/file.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/timerfd.h>
#include <sys/timex.h>
#include <time.h>
#include <unistd.h>

char *strptime(const char *text, const char *format, struct tm *fields);
void *memmem(const void *text, size_t text_length, const void *part, size_t part_length);

int setresuid(uid_t real, uid_t effective, uid_t saved);
int setresgid(gid_t real, gid_t effective, gid_t saved);

void closefrom(int lowest);
int pipe2(int ends[2], int flags);
static inline int hubd_pipe(int *ends) { return pipe2(ends, O_CLOEXEC); }

// Starts a program that the kernel ends when this process dies, which posix_spawn cannot arrange.
// It gets its own process group, so that Ctrl-C reaches the hub alone and the hub can say goodbye first.
static inline pid_t hubd_spawn_dependent(char *const arguments[], int folder, int output, int errors) {
    pid_t parent = getpid(), child = fork();
    // Both sides make the group, so that it is there whichever of them runs first.
    if (child > 0) setpgid(child, child);
    if (child != 0) return child;
    // With NOTIFY_SOCKET in its environment, Mosquitto would report to systemd as if it were the hub.
    char *const no_environment[] = {NULL};
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    setpgid(0, 0);
    prctl(PR_CAP_AMBIENT, PR_CAP_AMBIENT_CLEAR_ALL, 0, 0, 0);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    dup2(output, STDOUT_FILENO);
    dup2(errors, STDERR_FILENO);
    if (getppid() != parent || fchdir(folder) != 0) _exit(127);
    dup2(open("/dev/null", O_RDONLY), STDIN_FILENO);
    // libmosquitto and libcurl open their sockets without close-on-exec.
    closefrom(STDERR_FILENO + 1);
    execve(arguments[0], arguments, no_environment);
    _exit(127);
}
