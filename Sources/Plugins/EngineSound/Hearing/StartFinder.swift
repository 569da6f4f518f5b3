/// Finds each sound that rises out of the quiet and then holds for six seconds, as an engine's start does.
struct StartFinder {
    struct Found {
        let start: Start
        /// The seconds from the first frame to the beginning of the start.
        let time: Double
        /// By how many decibels the sound rose.
        let rise: Float
    }

    /// The most and the fewest frames before a start that count as its background.
    private static let (background, leastBackground) = (125, 31)
    private static let shortestGap = 15

    private(set) var frames: [Frame] = []
    private var loudness: [Float] = []
    private var dropped = 0
    private var lastOnset = Int.min / 2

    /// Returns a start whose six seconds end with this frame.
    mutating func take(_ frame: Frame) -> Found? {
        frames.append(frame)
        loudness.append(Start.loudness(of: frame))
        if frames.count > Self.background + Start.length {
            (_, _, dropped) = (frames.removeFirst(), loudness.removeFirst(), dropped + 1)
        }
        let onset = frames.count - Start.length
        guard dropped + onset - lastOnset >= Self.shortestGap, let quiet = quiet(before: onset) else { return nil }
        lastOnset = dropped + onset
        // The sound must never fall back to the quiet, and an engine that stalls fades towards the end.
        let levels = loudness[onset...].means(of: Start.length / 8).map(decibels)
        let leastIdle = max(quiet + 9, levels.suffix(4).median - 6)
        guard levels.allSatisfy({ $0 >= quiet + 6 }), levels.suffix(4).allSatisfy({ $0 >= leastIdle }) else {
            return nil
        }
        let before = frames[..<(onset - 2)]
        return Found(
            start: Start(
                Array(frames[onset...]), background: frame.indices.map { band in before.map { $0[band] }.median }),
            time: Double(lastOnset) / Spectrum.framesPerSecond,
            rise: decibels(loudness[onset + 2..<onset + 34].median / loudness[max(0, onset - 40)..<onset - 2].median))
    }

    /// The seconds since a sound rose that still goes on, if they are too few to judge it. This shows that a recording
    /// ends too early.
    var secondsOfUnfinishedStart: Double? {
        let latest = frames.indices.suffix(Start.length - 1).dropLast(12)
        let onset = latest.first { index in
            quiet(before: index).map { decibels(loudness.suffix(12).mean) >= $0 + 9 } ?? false
        }
        return onset.map { Double(frames.count - $0) / Spectrum.framesPerSecond }
    }

    /// The background's level, if a sound rises out of it at this frame.
    private func quiet(before index: Int) -> Float? {
        guard index >= Self.leastBackground,
            decibels(loudness[index..<index + 6].mean / loudness[index - 12..<index - 1].mean) >= 4
        else { return nil }
        let before = loudness[max(0, index - Self.background)..<index - 2].sorted()
        let quiet = decibels(before[before.count * 3 / 10])
        return decibels(loudness[index]) >= quiet + 6 ? quiet : nil
    }
}
