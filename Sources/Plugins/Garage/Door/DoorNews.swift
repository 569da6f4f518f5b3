import HubCore

/// Something about a door that the household should be told.
enum DoorNews: Equatable {
    case warning(Door.Request.Aim, Door.Asker, Duration)
    case pulsed(Door.Request.Aim, Door.Asker)
    case warningCancelled(Door.Asker)
    case stopped(Door.Asker)
    case held(Door.Asker)
    case released(Door.Asker)
    case openedByHand, foundOpen
    case closed(isAssumed: Bool)
    case leftOpen(isCertain: Bool)
    case didNotOpen, stuck
    case sensorFault(Obstacle, isRepeated: Bool)
    case didNotClose(willRetry: Bool)
    case heldBack(Door.Request.Aim, Obstacle)
    case refused(Door.Request.Aim, Door.Asker, Obstacle)

    func record(on cover: Entity) {
        let door = "Door \(cover.id.name)"
        func action(_ word: String, _ text: String, _ asker: Door.Asker? = nil) {
            let because = asker.map { ": \($0.reason)" } ?? ""
            var details: [String: JSON] = ["action": .string(word)]
            details["via"] = asker.map { .string($0.via) }
            if asker?.isGuest == true { details["guest"] = true }
            cover.record("door", "\(door) \(text)\(because).", by: asker?.name, details: details)
        }
        func problem(_ word: String, _ text: String, by name: String? = nil) {
            cover.record("door_problem", "\(door) \(text).", by: name, details: ["problem": .string(word)])
        }
        switch self {
        case .warning(let aim, let asker, let time):
            action("warn", "warns for \(time.spoken) before \(aim.doing)", asker)
        case .pulsed(let aim, let asker): action(aim.rawValue, "is \(aim.doing)", asker)
        case .warningCancelled(let asker): action("cancel", "stays as it is", asker)
        case .stopped(let asker): action("stop", "is stopped", asker)
        case .held(let asker): action("hold", "is on hold", asker)
        case .released(let asker): action("release", "is no longer on hold", asker)
        case .openedByHand: action("open", "is opening, by its wall button, a remote or a hand")
        case .foundOpen: action("open", "was found open")
        case .closed(let isAssumed): action("closed", isAssumed ? "should be closed by now" : "is closed")
        case .leftOpen(let isCertain):
            cover.record("left_open", "\(door) \(isCertain ? "is still" : "may still be") open.")
        case .sensorFault(let cause, let isRepeated):
            cover.record(
                "door_problem", "\(door) may be open or closed: \(cause.clause).",
                details: ["problem": .string(cause.rawValue), "repeated": .bool(isRepeated)])
        case .didNotOpen: problem("did_not_open", Door.Problem.didNotOpen.clause)
        case .didNotClose(let willRetry):
            problem("did_not_close", "did not close\(willRetry ? ". The hub will try once more" : "")")
        case .stuck: problem("stuck", Door.Problem.stuck.clause)
        case .heldBack(let aim, let obstacle): problem(obstacle.rawValue, "is not \(aim.doing) yet: \(obstacle.clause)")
        case .refused(let aim, let asker, let obstacle):
            problem(obstacle.rawValue, "is not \(aim.doing): \(obstacle.clause)", by: asker.name)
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
