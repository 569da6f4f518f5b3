import CSound
import HubCore

private let sndfile = hubd_sndfile_load()

/// A sound file, as mono at the listener's rate.
struct Recording {
    private static let rates = 8000...384_000
    private static let noLibrary = Failure("libsndfile is missing. Install the package libsndfile1")
    private static let mostSeconds = 600
    private static let (silence, fullScale): (Float, Float) = (0.0003, 0.985)

    private(set) var samples: [Float] = []
    let bands: Int
    /// What makes the recording a poor take, as a clause.
    private(set) var flaw: String?

    init(file path: String) throws(Failure) {
        guard sndfile.is_loaded else { throw Self.noLibrary }
        var info = SF_INFO()
        guard let file = sndfile.sf_open(path, Int32(SFM_READ), &info) else {
            throw Failure(
                "it cannot be read as sound: \(Self.lastError(of: nil).trimmed.lowercased().prefix { $0 != "." })"
            )
        }
        defer { _ = sndfile.sf_close(file) }
        let rate = Int(info.samplerate)
        let channels = Int(info.channels)
        guard Self.rates.contains(rate) else { throw Failure("its rate is \(rate) Hz. Record at 16000 Hz or more") }
        bands = Spectrum.bands(atRate: rate)
        var mono = [Float]()
        var peak = Float(0)
        var clipped = 0
        var block = [Float](repeating: 0, count: 4096 * channels)
        while case let count = Int(sndfile.sf_readf_float(file, &block, 4096)), count > 0 {
            let read = block.prefix(count * channels)
            // A float file may hold anything, and what is far past full scale is no sound.
            guard read.allSatisfy({ abs($0) <= 100 }) else { throw Failure("it holds values that are no sound") }
            clipped += read.count { abs($0) >= Self.fullScale }
            let mixed = read.means(of: channels)
            peak = mixed.reduce(peak) { max($0, abs($1)) }
            mono += mixed
            guard mono.count <= Self.mostSeconds * rate else {
                throw Failure("it is over \(Self.mostSeconds / 60) minutes long")
            }
        }
        samples = try Self.resampled(mono, from: rate)
        if Self.isCutOff(file) || mono.count < info.frames {
            flaw = "the file is cut off: it holds less than its header says"
        } else if peak < Self.silence {
            flaw = "it is silent. Check the microphone, and its level in `alsamixer`"
        } else if clipped > mono.count * channels / 100 {
            flaw = "it is clipped. Lower the microphone's level in `alsamixer`"
        }
    }

    static func write(_ samples: [Float], to path: String) throws(Failure) {
        guard sndfile.is_loaded else { throw Self.noLibrary }
        var info = SF_INFO()
        info.samplerate = Int32(Spectrum.sampleRate)
        info.channels = 1
        info.format = Int32(SF_FORMAT_WAV | SF_FORMAT_PCM_16)
        let file = sndfile.sf_open(path, Int32(SFM_WRITE), &info)
        defer { _ = sndfile.sf_close(file) }
        guard file != nil, sndfile.sf_write_float(file, samples, sf_count_t(samples.count)) == samples.count else {
            throw Failure("Cannot write \(path): \(lastError(of: file))")
        }
    }

    private static func lastError(of file: OpaquePointer?) -> String {
        sndfile.sf_strerror(file).map { String(cString: $0) } ?? ""
    }

    /// Whether the file is shorter than its header says. libsndfile reads what there is of such a file, and tells only
    /// its log.
    private static func isCutOff(_ file: OpaquePointer) -> Bool {
        var log = [UInt8](repeating: 0, count: 4096)
        let length = Int(sndfile.sf_command(file, Int32(SFC_GET_LOG_INFO), &log, Int32(log.count)))
        return String(decoding: log.prefix(length), as: UTF8.self).split(separator: "\n").contains { line in
            let sizes = line.split { !$0.isNumber }.compactMap { Int($0) }
            // A program that wrote into a pipe could not know the size, and left a huge one.
            return line.hasPrefix("data : ") && sizes.count == 2 && sizes[0] > sizes[1] && sizes[0] < 0x7F00_0000
        }
    }

    private static func resampled(_ input: [Float], from rate: Int) throws(Failure) -> [Float] {
        guard rate != Spectrum.sampleRate, !input.isEmpty else { return input }
        let ratio = Double(Spectrum.sampleRate) / Double(rate)
        var output = [Float](repeating: 0, count: Int(Double(input.count) * ratio) + 1)
        let status = input.withUnsafeBufferPointer { input in
            output.withUnsafeMutableBufferPointer { output in
                var job = SRC_DATA()
                (job.data_in, job.input_frames, job.src_ratio) = (input.baseAddress, input.count, ratio)
                (job.data_out, job.output_frames) = (output.baseAddress, output.count)
                return src_simple(&job, Int32(SRC_SINC_MEDIUM_QUALITY), 1)
            }
        }
        guard status == 0 else { throw Failure("it cannot be resampled: \(String(cString: src_strerror(status)))") }
        return output
    }
}
