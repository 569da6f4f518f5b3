import Signals

/// Whether a tag is there. Silence means absent only once someone has been listening for long enough.
struct TagPresence {
    let awayAfter: Duration
    private var listeningSince: Duration?
    private var lastHeard: Duration?
    private var lastUnreadable: Duration?

    init(awayAfter: Duration) { self.awayAfter = awayAfter }

    mutating func setListening(_ isListening: Bool, at now: Duration) {
        listeningSince = isListening ? listeningSince ?? now : nil
        if !isListening { lastHeard = nil }
    }

    mutating func hear(at now: Duration) { lastHeard = now }

    /// A listener has said something that may be about the tag. That shows neither that it is there nor that it is not.
    mutating func noteUnreadable(at now: Duration) { lastUnreadable = now }

    /// When silence will next change the presence.
    func nextChange(after now: Duration) -> Duration? { [heardUntil, absentAt].compactMap(\.self).first { $0 > now } }

    func presence(at now: Duration) -> BeaconReport.Presence {
        guard let absentAt else { return .unknown }
        return now >= absentAt ? .absent : now < heardUntil ?? now ? .heard : .unknown
    }

    private var heardUntil: Duration? { lastHeard.map { $0 + awayAfter } }
    private var absentAt: Duration? { listeningSince.map { max(lastHeard ?? $0, lastUnreadable ?? $0) + awayAfter } }
}

extension BeaconReport.Presence {
    /// The state that the beacon's entity shows for this presence.
    var state: String {
        switch self {
        case .heard: "on"
        case .absent: "off"
        case .unknown: "unknown"
        }
    }
}
