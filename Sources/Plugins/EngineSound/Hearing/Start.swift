/// What is kept of one start. No sound can be made from it.
struct Start: Codable, Equatable {
    /// A start is judged on this many frames, its first 6 s. The starter turns in the first half second, and the engine
    /// has settled in the last three.
    static let length = 376
    private static let (cranking, idling) = (2..<34, 188..<length)
    static let idleLength = idling.count

    /// The level of each band in decibels, while the starter turns and while the engine idles.
    let crank: [Float]
    let idle: [Float]
    /// By how many decibels the idle's loudness wanders.
    let wander: Float

    /// `background` is the garage's own noise, which is taken off.
    init(_ frames: [Frame], background: Frame) {
        crank = Self.levels(of: frames[Self.cranking], less: background)
        idle = Self.levels(of: frames[Self.idling], less: background)
        wander = Self.wander(of: frames[Self.idling])
    }

    /// Returns the level of each band. The levels are medians, so that a bang or a bark counts for nothing.
    static func levels(of frames: ArraySlice<Frame>, less background: Frame) -> [Float] {
        background.indices.map { band in
            let power = frames.map { $0[band] }.means(of: 8).median
            return decibels(max(power - background[band], power / 4))
        }
    }

    static func wander(of frames: ArraySlice<Frame>) -> Float {
        let levels = frames.map(loudness).means(of: 16).map(decibels)
        let usual = levels.median
        return levels.map { abs($0 - usual) }.median
    }

    /// Returns a frame's power without the lowest bands, where wind and traffic rumble.
    static func loudness(of frame: Frame) -> Float { frame.dropFirst(2).sum }
}
