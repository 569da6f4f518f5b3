#include <alsa/asoundlib.h>
#include <kissfft/kiss_fftr.h>
#include <samplerate.h>
#include <sndfile.h>

// ALSA would print its own complaints between the lines of the log, at each attempt.
static inline void hubd_alsa_ignore(const char *file, int line, const char *function, int error, const char *format, ...) {}
static inline void hubd_alsa_be_quiet(void) { snd_lib_error_set_handler(hubd_alsa_ignore); }
