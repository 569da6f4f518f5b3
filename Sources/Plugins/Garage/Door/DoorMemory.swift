import FoundationEssentials
import HubCore

/// What a door keeps across a restart. Commands are not among it: starting never pulses.
struct DoorMemory: Codable, Equatable {
    let position: Door.Position
    let travelEnds: Date?
    let wasOpenedByHub: Bool
    let isClosingByHub: Bool
    let attempts: Int
    let problem: Door.Problem?
    let isHeld: Bool
    let closeAt: Date?
    let remindAt: Date?

    init(_ door: Door, now: Moment) {
        position = door.position
        travelEnds = door.travelEnds.map(now.date(atUptime:))
        wasOpenedByHub = door.wasOpenedByHub
        isClosingByHub = door.isClosingByHub
        attempts = door.attempts
        problem = door.problem
        isHeld = door.isHeld
        closeAt = door.closeAt.map(now.date(atUptime:))
        remindAt = door.remindAt.map(now.date(atUptime:))
    }

    /// `wasWatching`: no time has passed in which the door could have moved unseen.
    func restore(into door: inout Door, now: Moment, wasWatching: Bool) {
        let rules = door.rules
        door.isHeld = isHeld
        if position != .closed, let interval = rules.leftOpenAlert {
            door.remindAt = remindAt.map { now.uptime(at: $0, within: interval + rules.travel) }
        }
        guard rules.sensors.contains(.closedEnd) || wasWatching else {
            door.position = position == .closed ? .closed : .unknown
            return
        }
        door.position = position
        door.travelEnds = travelEnds.map { now.uptime(at: $0, within: rules.travelLimit) }
        door.wasOpenedByHub = wasOpenedByHub
        door.isClosingByHub = isClosingByHub
        door.attempts = attempts
        door.problem = problem

        // The configuration may have changed meanwhile, and its word counts.
        door.restartCountdown()
        if position == .open, remindAt == nil { door.restartReminder() }
        let longest = attempts > 0 ? max(door.automaticDelay ?? .zero, rules.travel) : door.automaticDelay
        if let closeAt, let longest { door.closeAt = now.uptime(at: closeAt, within: longest) }
    }
}
