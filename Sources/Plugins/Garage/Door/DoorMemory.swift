import FoundationEssentials
import HubCore
import Signals

/// What a door keeps across a restart. Commands are not among it: starting never pulses.
struct DoorMemory: Codable, Equatable {
    let position: Door.Position
    let travelEnds: Date?
    let wasOpenedByHub: Bool
    let isClosingByHub: Bool
    let attempts: Int
    let problem: Door.Problem?
    let isHeld: Bool
    /// The kind of hold, or nil for the usual kind, which someone asked for.
    let hold: Door.Hold?
    /// The closed sensor's reading, if it is in doubt. The broker would otherwise hand it back as new.
    let doubted: Reading?
    let mayHaveStoppedFalling: Bool?
    let closeAt: Date?
    let remindAt: Date?

    init(_ door: Door, now: Moment) {
        position = door.position
        travelEnds = door.travelEnds.map(now.date(atUptime:))
        wasOpenedByHub = door.cycle.wasOpenedByHub
        isClosingByHub = door.cycle.isClosingByHub
        // The opener carries out its order even if the hub dies now.
        attempts = door.cycle.attempts + (door.request?.isOrdered == true ? 1 : 0)
        problem = door.problem
        isHeld = door.isHeld
        hold = door.hold == .asked ? nil : door.hold
        doubted = door.sensors.doubted[.closedEnd]
        mayHaveStoppedFalling = door.cycle.mayHaveStoppedFalling ? true : nil
        closeAt = door.closeAt.map(now.date(atUptime:))
        remindAt = door.cycle.remindAt.map(now.date(atUptime:))
    }

    /// Puts the memory back into a door. `wasWatching` says that no time has passed in which the door could have moved
    /// unseen. `hasRebooted` says that the power may have failed, for the opener too.
    func restore(into door: inout Door, now: Moment, wasWatching: Bool, hasRebooted: Bool) {
        let rules = door.rules
        door.hold = isHeld ? hold ?? .asked : nil
        door.sensors.doubted[.closedEnd] = doubted
        var cycle = Door.Cycle()
        if let interval = rules.leftOpenAlert {
            cycle.remindAt = remindAt.map { now.uptime(at: $0, within: interval + rules.travel) }
        }
        guard rules.sensors.contains(.closedEnd) || wasWatching else {
            door.phase = position == .closed ? .closed : .unknown(cycle)
            return
        }
        cycle.wasOpenedByHub = wasOpenedByHub
        cycle.isClosingByHub = isClosingByHub
        cycle.attempts = attempts
        cycle.mayHaveStoppedFalling = mayHaveStoppedFalling == true || position == .closing && hasRebooted
        let until = now.uptime(at: travelEnds ?? now.date, within: rules.travelLimit)
        door.phase =
            switch position {
            case .closed: .closed
            case .opening: .opening(cycle, until: until)
            case .open: .open(cycle, closeAt: nil)
            case .closing: .closing(cycle, until: until)
            case .unknown: .unknown(cycle)
            }
        door.problem = problem

        // The configuration may have changed meanwhile, and its word counts.
        door.restartCountdown()
        if position == .open, remindAt == nil { door.restartReminder() }
        let longest = attempts > 0 ? max(door.automaticDelay ?? .zero, rules.travel) : door.automaticDelay
        if let closeAt, let longest { door.closeAt = now.uptime(at: closeAt, within: longest) }
    }
}
