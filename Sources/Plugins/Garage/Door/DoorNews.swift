import HubCore

/// Something about a door that the household should be told.
enum DoorNews: Equatable {
    case warning(Door.Request.Aim, Door.Asker, Duration)
    case pulsed(Door.Request.Aim, Door.Asker)
    case warningCancelled(Door.Asker)
    case stopped(Door.Asker)
    case notStopped(Door.Asker)
    case held(Door.Asker)
    case released(Door.Asker)
    case openedByHand, foundOpen, raisedByClosingPulse
    case closed(isAssumed: Bool)
    case leftOpen(isCertain: Bool, heldBackBy: Obstacle?, canClose: Bool)
    case didNotOpen, stuck
    /// `reminder` counts the reminders of one spell from 1. It is nil for the first notice, which only the journal
    /// needs.
    case sensorFault(Obstacle, reminder: Int?)
    case didNotClose(isCertain: Bool, willRetry: Bool)
    case heldBack(Door.Request.Aim, Obstacle, needsHelp: Bool)
    case refused(Door.Request.Aim, Door.Asker, Obstacle)

    /// `explain` gives an obstacle's clause, with the names of the devices behind it where it has them.
    func record(on cover: Entity, explain: (Obstacle) -> String) {
        let door = "Door \(cover.id.name)"
        func action(_ word: String, _ text: String, _ asker: Door.Asker? = nil) {
            let because = asker.map { ": \($0.reason)" } ?? ""
            var details: [String: JSON] = ["action": .string(word)]
            details["via"] = asker.map { .string($0.via) }
            if asker?.isGuest == true { details["guest"] = true }
            cover.record("door", "\(door) \(text)\(because).", by: asker?.name, details: details)
        }
        func problem(_ word: String, _ text: String, by name: String? = nil, needsHelp: Bool = false) {
            var details: [String: JSON] = ["problem": .string(word)]
            if needsHelp { details["needs_help"] = true }
            cover.record("door_problem", "\(door) \(text).", by: name, details: details)
        }
        switch self {
        case .warning(let aim, let asker, let time):
            action("warn", "warns for \(time.spoken) before \(aim.doing)", asker)
        case .pulsed(let aim, let asker): action(aim.rawValue, "is \(aim.doing)", asker)
        case .warningCancelled(let asker): action("cancel", "stays as it is", asker)
        case .stopped(let asker): action("stop", "is stopped", asker)
        case .notStopped(let asker):
            problem(Obstacle.cannotStop.rawValue, "is not stopped: \(Obstacle.cannotStop.clause)", by: asker.name)
        case .held(let asker): action("hold", "is on hold", asker)
        case .released(let asker): action("release", "is no longer on hold", asker)
        case .openedByHand: action("open", "is opening, by its wall button, a remote or a hand")
        case .raisedByClosingPulse:
            action("open", "is opening again, since it had just reached the floor when the hub pressed")
        case .foundOpen: action("open", "was found open")
        case .closed(let isAssumed): action("closed", isAssumed ? "should be closed by now" : "is closed")
        case .leftOpen(let isCertain, let obstacle, let canClose):
            let why = obstacle.map { " It is not closing, because \(explain($0))." } ?? ""
            cover.record(
                "left_open", "\(door) \(isCertain ? "is still" : "may still be") open.\(why)",
                details: ["can_close": .bool(canClose)])
        case .sensorFault(let cause, let reminder):
            var details: [String: JSON] = ["problem": .string(cause.rawValue), "repeated": .bool(reminder != nil)]
            details["reminder"] = reminder.map { .number(Double($0)) }
            cover.record("door_problem", "\(door) may be open or closed: \(cause.clause).", details: details)
        case .didNotOpen: problem("did_not_open", Door.Problem.didNotOpen.clause)
        case .didNotClose(let isCertain, let willRetry):
            let retry =
                isCertain ? ". The hub will try once more" : ". The hub will try once more if its sensor confirms that"
            problem("did_not_close", "\(isCertain ? "did not close" : "may not have closed")\(willRetry ? retry : "")")
        case .stuck: problem("stuck", Door.Problem.stuck.clause, needsHelp: true)
        case .heldBack(_, .sensorSilent, needsHelp: true):
            problem(
                Obstacle.sensorSilent.rawValue,
                "may not have closed, and is not tried again: its sensor has said nothing since",
                needsHelp: true)
        case .heldBack(let aim, let obstacle, let needsHelp):
            problem(
                obstacle.rawValue, "is not \(aim.doing) yet: \(explain(obstacle))",
                needsHelp: needsHelp || obstacle == .interrupted)
        case .refused(let aim, let asker, let obstacle):
            // A person who asked gets the reply. Nobody would learn of any other closing that is given up.
            let isUnnoticed =
                aim != .open && !asker.isAttended || [.stuck, .interrupted, .stoppedPartWay].contains(obstacle)
            problem(
                obstacle.rawValue, "is not \(aim.doing): \(explain(obstacle))", by: asker.name, needsHelp: isUnnoticed)
        }
    }
}

extension Door.Request.Aim {
    fileprivate var doing: String {
        switch self {
        case .open: "opening"
        case .close: "closing"
        case .toggle: "moving"
        }
    }
}

extension Door.Problem {
    var clause: String {
        switch self {
        case .didNotOpen: "did not open. Check the opener, the relay and the sensor"
        case .stuck: "did not close on the second try. Clear its way and close it by hand"
        }
    }
}
