#include <alsa/asoundlib.h>
#include <kissfft/kiss_fftr.h>
#include <samplerate.h>
#include <sndfile.h>
#include "../../../HubCore/Host/System/CLinux/on_demand.h"

#define HUBD_ALSA(F) \
    F(snd_lib_error_set_handler) F(snd_pcm_close) F(snd_pcm_open) F(snd_pcm_readi) F(snd_pcm_recover) \
    F(snd_pcm_set_params) F(snd_pcm_start) F(snd_pcm_state) F(snd_pcm_wait) F(snd_strerror)
HUBD_ON_DEMAND(hubd_alsa, "libasound.so.2", HUBD_ALSA)

#define HUBD_SNDFILE(F) \
    F(sf_close) F(sf_command) F(sf_open) F(sf_readf_float) F(sf_strerror) F(sf_write_float)
HUBD_ON_DEMAND(hubd_sndfile, "libsndfile.so.1", HUBD_SNDFILE)

// ALSA would print its own complaints between the lines of the log, at each attempt.
static inline void hubd_alsa_ignore(const char *file, int line, const char *function, int error, const char *format, ...) {}
static inline void hubd_alsa_be_quiet(hubd_alsa alsa) { alsa.snd_lib_error_set_handler(hubd_alsa_ignore); }
