import Signals

/// Whether a tag is there. Silence means absent only once someone has been listening for long enough.
struct TagPresence {
    let awayAfter: Duration
    private var listeningSince: Duration?
    private var lastHeard: Duration?

    init(awayAfter: Duration) { self.awayAfter = awayAfter }

    mutating func setListening(_ isListening: Bool, at now: Duration) {
        listeningSince = isListening ? listeningSince ?? now : nil
        if !isListening { lastHeard = nil }
    }

    mutating func hear(at now: Duration) { lastHeard = now }

    /// When silence will mean absent.
    var absentAt: Duration? { listeningSince.map { (lastHeard ?? $0) + awayAfter } }

    func presence(at now: Duration) -> BeaconReport.Presence {
        guard let absentAt else { return .unknown }
        return now >= absentAt ? .absent : lastHeard == nil ? .unknown : .heard
    }
}
