import Glibc

/// How like the learnt car a sound is. Every measure is a difference of levels, so loudness decides nothing.
struct Likeness {
    /// A score from here up is a match, unless the owner sets another.
    static let usualLeastScore = 0.5

    /// Some numbers that describe a start, and how far they vary from one start of the car to the next.
    private struct Measure {
        private let mean: [Float]
        private let variance: [Float]

        /// A few takes can agree by chance, so they are taken to differ by `leastSpread` decibels more than they do.
        init(_ takes: [[Float]], leastSpread: Float) {
            let columns = takes[0].indices.map { index in takes.map { $0[index] } }
            mean = columns.map(\.mean)
            variance = zip(columns, mean).map { column, mean in
                column.map { ($0 - mean) * ($0 - mean) }.mean + leastSpread * leastSpread
            }
        }

        /// Returns how far the values are from the learnt ones, which is about 1 for the car itself. A single band that
        /// some other noise has filled cannot outvote the rest.
        func distance(to values: [Float]) -> Float {
            values.indices.map { min(powf(values[$0] - mean[$0], 2) / variance[$0], 16) }.mean
        }
    }

    /// The distance that scores 0.5.
    private static let borderline: Float = 1.3
    private static let furthestIdle: Float = 2.5
    /// A car that is driving in is louder or softer than where it is parked, by up to this many decibels.
    private static let idleLeeway: Float = 12

    private let bands: Int
    private let idleTone: Measure
    private let contrast: Measure
    private let step: Measure
    private let wander: Measure
    private let idleLevel: Float

    /// Learns the car from its starts. Only the first `bands` bands count.
    init(_ starts: [Start], bands: Int) {
        self.bands = bands
        idleTone = Measure(starts.map { Self.tone($0.idle, bands) }, leastSpread: 1.5)
        contrast = Measure(starts.map { Self.contrast($0, bands) }, leastSpread: 1.5)
        step = Measure(starts.map { Self.step($0, bands) }, leastSpread: 1)
        wander = Measure(starts.map { [$0.wander] }, leastSpread: 0.4)
        idleLevel = starts.map { Self.level($0.idle, bands) }.median
    }

    /// Returns how like the learnt car a start is, from 0 to 1.
    func score(_ start: Start) -> Double {
        let distance =
            0.27 * idleTone.distance(to: Self.tone(start.idle, bands))
            + 0.54 * contrast.distance(to: Self.contrast(start, bands))
            + 0.14 * step.distance(to: Self.step(start, bands)) + 0.05 * wander.distance(to: [start.wander])
        return Double(Self.borderline / (Self.borderline + distance))
    }

    /// Whether the car is idling, for an engine whose start was not heard. The answer only ever keeps a door open, so
    /// the test is lenient, and loudness counts.
    func isIdling(_ levels: [Float], wander: Float) -> Bool {
        wander < 2 && abs(Self.level(levels, bands) - idleLevel) < Self.idleLeeway
            && idleTone.distance(to: Self.tone(levels, bands)) < Self.furthestIdle
    }

    private static func tone(_ levels: [Float], _ bands: Int) -> [Float] {
        let mean = levels.prefix(bands).mean
        return levels.prefix(bands).map { $0 - mean }
    }

    /// How the starter's tone differs from the engine's. The room and the microphone colour both alike, and drop out.
    private static func contrast(_ start: Start, _ bands: Int) -> [Float] {
        zip(tone(start.crank, bands), tone(start.idle, bands)).map(-)
    }

    private static func step(_ start: Start, _ bands: Int) -> [Float] {
        [level(start.crank, bands) - level(start.idle, bands)]
    }

    private static func level(_ levels: [Float], _ bands: Int) -> Float {
        decibels(Start.loudness(of: levels.prefix(bands).map { powf(10, $0 / 10) }))
    }
}
