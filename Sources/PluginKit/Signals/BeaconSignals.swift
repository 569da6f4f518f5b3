import FoundationEssentials
import HubCore

/// A beacon came or went.
public struct BeaconReport: Signal, Equatable {
    public static let kind = "beacon"
    public static let help =
        "A beacon came or went. The subject is `BEACON/PERSON` for one that phones hear, or `TAG`. It shows `time`, `is_retained`, `presence` (`heard`, `absent` or `unknown`) and `source` (`phone`, `tag`, `memory` at a start, or `elsewhere` for a like beacon far from home)."

    /// Whether the beacon is heard. That is unknown while nobody listens.
    public enum Presence: String, Codable { case heard, absent, unknown }

    /// Where the report comes from.
    public enum Source: String, Codable {
        case phone, tag
        /// What the hub knew before it restarted, which is no news.
        case memory
        /// A phone that cannot be at home has heard a beacon with the same identity. The presence is as it was.
        case elsewhere
    }

    public let presence: Presence
    public let source: Source
    public let time: Date
    /// Whether the report comes from the broker's store, in which case nothing has just happened.
    public let isRetained: Bool

    public init(_ presence: Presence, from source: Source, time: Date, isRetained: Bool = false) {
        self.presence = presence
        self.source = source
        self.time = time
        self.isRetained = isRetained
    }

    public func repeats(_ earlier: BeaconReport) -> Bool { presence == earlier.presence && source == earlier.source }
}

/// How far a tag is, with each reading while it is newly heard.
public struct RangeReport: Signal {
    public static let kind = "range"
    public static let help =
        "How far a tag is, in its first four minutes of being heard. The subject is `TAG`. It shows `metres`."
    /// Time enough for a car to come up the drive. Reports go on for twice that, to cover the wait for a phone.
    public static let approach = Duration.seconds(120)

    public let metres: Double

    public init(metres: Double) { self.metres = metres }

    public func repeats(_ earlier: RangeReport) -> Bool { true }
}
