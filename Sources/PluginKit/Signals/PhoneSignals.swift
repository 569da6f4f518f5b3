import FoundationEssentials
import HubCore

/// What a phone said.
public struct PhoneReport: Signal, Equatable {
    public static let kind = "phone"
    public static let help =
        "A phone has reported. The subject is `PERSON`. It shows `time`, `is_retained`, and `content`: `position`, `circle`, `beacon` or `range`."

    /// The kinds of report.
    public enum Content: Codable, Equatable {
        /// The phone gave its position. `accuracy` is in metres.
        case position(latitude: Double, longitude: Double, accuracy: Double, isDriving: Bool)
        /// The phone crossed a fence. `accuracy` is that of the fix that came with the crossing.
        case circle(name: String, entered: Bool, accuracy: Double?)
        /// The phone began or ceased to hear a beacon.
        case beacon(name: String, entered: Bool)
        /// The phone said how far it is from a beacon.
        case range(beacon: String, metres: Double)
    }

    /// How the phone's motion sensors say that it travels.
    public enum Activity: String, Codable { case onFoot, cycling, driving }

    /// Where the phone was at one moment.
    public struct Fix: Codable, Equatable {
        public let latitude: Double
        public let longitude: Double
        /// The accuracy of the fix, in metres.
        public let accuracy: Double
        public let time: Date

        public init(latitude: Double, longitude: Double, accuracy: Double, time: Date) {
            self.latitude = latitude
            self.longitude = longitude
            self.accuracy = accuracy
            self.time = time
        }
    }

    private struct Shown: Encodable {
        let content: String
        let time: Date
        let isRetained: Bool
    }

    public let content: Content
    /// The phone's own time for the report.
    public var time: Date
    /// Whether the report comes from the broker's store, in which case nothing has just happened.
    public let isRetained: Bool
    /// Whether the app sent the report by the clock, with the last fix that it has.
    public var isPing = false
    /// The speed in km/h, if the fix has one.
    public var speed: Double?
    public var activity: Activity?
    /// When the message was made. An iPhone repeats an old fix with the activity of this moment.
    public var sentAt: Date?
    /// The phone's newest fix. With a crossing it may be far older than `time`.
    public var fix: Fix?

    public init(_ content: Content, time: Date, isRetained: Bool) {
        self.content = content
        self.time = time
        self.isRetained = isRetained
    }

    /// Even the name of a region can tell where someone is, so the broker learns only what kind of report it was.
    public var forBroker: any Encodable { Shown(content: contentKind, time: time, isRetained: isRetained) }

    public func repeats(_ earlier: PhoneReport) -> Bool { contentKind == earlier.contentKind }

    private var contentKind: String {
        switch content {
        case .position: "position"
        case .circle: "circle"
        case .beacon: "beacon"
        case .range: "range"
        }
    }
}

/// A person's tracker no longer knows where they are.
public struct PlaceLost: Signal {
    public static let kind = "place_lost"
    public static let help = "A tracker no longer knows where someone is. The subject is `PERSON`."

    public init() {}

    public func repeats(_ earlier: PlaceLost) -> Bool { true }
}

/// Asks a phone where it is.
public struct LocationRequest: Signal {
    public static let kind = "locate"
    public static let help = "The hub asks a phone where it is. The subject is `PERSON`."

    public init() {}
}
