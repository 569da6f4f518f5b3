// Where the door is, with the data that belongs to each position. `DoorMemory` keeps it across restarts.
extension Door {
    enum Phase {
        case closed
        case opening(Cycle, until: Duration)
        /// At `closeAt` an automatic closing starts its warning.
        case open(Cycle, closeAt: Duration?)
        case closing(Cycle, until: Duration)
        case unknown(Cycle)
    }

    /// What has happened since the door was last closed.
    struct Cycle {
        var wasOpenedByHub = false
        var isClosingByHub = false
        /// How many closing pulses the hub has given.
        var attempts = 0
        /// The door was on its way down and has not been seen at the top since, so a press may send it up.
        var mayHaveStoppedFalling = false
        /// When the household is next told that the door is open.
        var remindAt: Duration?
    }

    /// A phase without its data.
    enum Position: String, Codable { case closed, opening, open, closing, unknown }

    var position: Position {
        switch phase {
        case .closed: .closed
        case .opening: .opening
        case .open: .open
        case .closing: .closing
        case .unknown: .unknown
        }
    }

    /// The current phase's cycle. A closed door has a fresh cycle, and keeps no change to it.
    var cycle: Cycle {
        get {
            switch phase {
            case .closed: Cycle()
            case .opening(let cycle, _), .open(let cycle, _), .closing(let cycle, _), .unknown(let cycle): cycle
            }
        }
        set {
            switch phase {
            case .closed: break
            case .opening(_, let until): phase = .opening(newValue, until: until)
            case .open(_, let closeAt): phase = .open(newValue, closeAt: closeAt)
            case .closing(_, let until): phase = .closing(newValue, until: until)
            case .unknown: phase = .unknown(newValue)
            }
        }
    }

    var travelEnds: Duration? {
        switch phase {
        case .opening(_, let until), .closing(_, let until): until
        case .closed, .open, .unknown: nil
        }
    }

    /// When an automatic closing starts its warning. Only an open door keeps this time.
    var closeAt: Duration? {
        get { if case .open(_, let closeAt) = phase { closeAt } else { nil } }
        set { if case .open(let cycle, _) = phase { phase = .open(cycle, closeAt: newValue) } }
    }
}
