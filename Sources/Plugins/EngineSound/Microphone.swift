import CSound
import Glibc
import HubCore

private let alsa = hubd_alsa_load()

/// An ALSA device that records. Its calls block, so use it off the loop.
final class Microphone {
    private static let blockLength = 2048

    private let name: String
    private let handle: OpaquePointer
    private var due = ContinuousClock.now

    init(_ name: String) throws(Failure) {
        guard alsa.is_loaded else { throw Failure("ALSA is missing. Install the package libasound2") }
        hubd_alsa_be_quiet(alsa)
        var opened: OpaquePointer?
        let status = alsa.snd_pcm_open(&opened, name, SND_PCM_STREAM_CAPTURE, SND_PCM_NONBLOCK)
        guard let opened else {
            let advice =
                status == -EBUSY
                ? "Another program has it, perhaps the running hub"
                : "`arecord -L` lists the microphones, which need the group audio"
            throw Failure("cannot open the microphone \(name): \(Self.words(status)). \(advice)")
        }
        (self.name, handle) = (name, opened)
        let halfASecond: UInt32 = 500_000
        guard
            alsa.snd_pcm_set_params(
                handle, SND_PCM_FORMAT_S16, SND_PCM_ACCESS_RW_INTERLEAVED, 1, UInt32(Spectrum.sampleRate), 1,
                halfASecond) == 0
        else { throw Failure("the microphone \(name) cannot give 16 kHz mono. Write plughw: in place of hw:") }
    }

    deinit { _ = alsa.snd_pcm_close(handle) }

    /// Returns the next eighth of a second of sound, or less.
    func read() throws(Failure) -> [Float] {
        // ALSA's file device gives its sound as fast as it is asked for.
        if due > .now + .milliseconds(500) { usleep(125_000) }
        var block = [Int16](repeating: 0, count: Self.blockLength)
        for _ in 0..<4 {
            let count = alsa.snd_pcm_readi(handle, &block, snd_pcm_uframes_t(block.count))
            if count > 0 {
                due = max(due, .now) + .seconds(Double(count) / Double(Spectrum.sampleRate))
                return block.prefix(count).map { Float($0) / 32768 }
            }
            // Recording starts by itself only for a read as large as the whole buffer.
            if alsa.snd_pcm_state(handle) == SND_PCM_STATE_PREPARED { _ = alsa.snd_pcm_start(handle) }
            // After an overrun some sound is lost, and recording goes on.
            let status = count == 0 || count == -EAGAIN ? alsa.snd_pcm_wait(handle, 1000) : Int32(count)
            guard status >= 0 || alsa.snd_pcm_recover(handle, status, 1) == 0 else {
                throw Failure("the microphone \(name) has failed: \(Self.words(status))")
            }
        }
        throw Failure("the microphone \(name) gives no sound")
    }

    static func muted(_ name: String) -> Failure {
        Failure("the microphone \(name) is muted. Raise its level in `alsamixer`")
    }

    private static func words(_ status: Int32) -> String {
        alsa.snd_strerror(status).map { String(cString: $0).lowercased() } ?? ""
    }
}
