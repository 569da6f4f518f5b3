import HubCore

/// What a contact says.
public enum Reading: String, Codable, Sendable {
    case closed, open
    /// The contact is online, but has said nothing since the start or since it was last offline.
    case silent
    case offline
    /// The contact has said something that is neither closed nor open, or that cannot be believed.
    case unclear

    /// Whether the reading is `closed` or `open`.
    public var isDefinite: Bool { self == .closed || self == .open }
}

/// A contact after debouncing.
public struct SensorReport: Signal, Equatable {
    public static let kind = "sensor"
    public static let help =
        "A door sensor's reading. The subject is `SENSOR`. It shows `reading` (`closed`, `open`, `silent`, `offline` or `unclear`), and `is_settling` while a change is being debounced."

    public let reading: Reading
    /// The contact differs from `reading`, but not yet for long enough.
    public let isSettling: Bool

    public init(_ reading: Reading, isSettling: Bool = false) {
        self.reading = reading
        self.isSettling = isSettling
    }

    public func repeats(_ earlier: SensorReport) -> Bool { self == earlier }
}

/// A door's state has changed.
public struct DoorReport: Signal {
    public static let kind = "door"
    public static let help =
        "A door's state has changed. The subject is `DOOR`. It shows `state`, and `is_assumed` if no sensor confirms that."

    /// The state of the door's `cover` entity.
    public let state: String
    /// Whether the state is only assumed, since no sensor confirms it.
    public let isAssumed: Bool

    public init(state: String, isAssumed: Bool) {
        self.state = state
        self.isAssumed = isAssumed
    }
}

/// A door's warning began or ended.
public struct WarningReport: Signal {
    public static let kind = "warning"
    public static let help =
        "A door's warning began or ended. The subject is `DOOR`. It shows `is_on`, `door`, and `light` if one is to flash."

    public let door: String
    /// The name of the light that is to flash.
    public let light: String?
    public let isOn: Bool

    public init(door: String, light: String?, isOn: Bool) {
        self.door = door
        self.light = light
        self.isOn = isOn
    }
}

/// A door has closed.
public struct DoorClosed: Signal {
    public static let kind = "door_closed"
    public static let help = "A door has closed. The subject is `DOOR`. It shows `was_opened_by_hub`."

    /// Whether the hub had opened the door. It is false if a wall button, a remote or a hand had.
    public let wasOpenedByHub: Bool

    public init(wasOpenedByHub: Bool) { self.wasOpenedByHub = wasOpenedByHub }
}
