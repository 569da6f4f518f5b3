import CSound
import Glibc

/// The power in each of twenty bands, over 32 ms.
typealias Frame = [Float]

func decibels(_ power: Float) -> Float { 10 * log10f(power) }

extension Collection<Float> {
    var sum: Float { reduce(0, +) }
    var mean: Float { sum / Float(count) }
    var median: Float { sorted()[count / 2] }

    /// Returns the mean of each run of `length` values. What is left over at the end is dropped.
    func means(of length: Int) -> [Float] {
        let all = Array(self)
        return (0..<count / length).map { all[$0 * length..<($0 + 1) * length].mean }
    }
}

/// Turns sound into frames.
final class Spectrum {
    static let sampleRate = 16000
    static let framesPerSecond = Double(sampleRate) / Double(hop)
    private static let (size, hop) = (512, 256)
    /// The bands' first bins, and the end of the last: 60 Hz to 7 kHz, spaced as the ear does.
    private static let edges = [2, 5, 8, 12, 16, 21, 26, 32, 39, 47, 55, 65, 75, 87, 101, 116, 133, 152, 173, 197, 224]
    static let bandCount = edges.count - 1

    private let plan = kiss_fftr_alloc(Int32(size), 0, nil, nil)
    private let hannWindow = (0..<size).map { 0.5 - 0.5 * cosf(2 * .pi * Float($0) / Float(size - 1)) }
    private var pending: [Float] = []

    deinit { free(UnsafeMutableRawPointer(plan)) }

    /// How many of the bands a recording at this rate holds whole.
    static func bands(atRate rate: Int) -> Int {
        edges.dropFirst().count { Double($0 * sampleRate) / Double(size) <= 0.45 * Double(rate) }
    }

    func frames(adding samples: [Float]) -> [Frame] {
        pending += samples
        var bins = [kiss_fft_cpx](repeating: kiss_fft_cpx(), count: Self.size / 2 + 1)
        let frames = stride(from: 0, through: pending.count - Self.size, by: Self.hop).map { start in
            kiss_fftr(plan, zip(pending[start...], hannWindow).map(*), &bins)
            // Each sum starts just above zero, since digital silence has no level in decibels.
            return zip(Self.edges, Self.edges.dropFirst()).map {
                bins[$0..<$1].reduce(1e-9) { $0 + $1.r * $1.r + $1.i * $1.i }
            }
        }
        pending.removeFirst(frames.count * Self.hop)
        return frames
    }
}
