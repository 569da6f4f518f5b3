import Drivers
import HubCore
import Signals

/// The rules of a door with a one-button opener: an event in, effects out. See docs/door-safety.md.
///
/// The same pulse opens, stops or closes, so a pulse at the wrong time does the opposite of what was asked.
/// Every pulse is decided in `Door+Pulsing.swift`, on the proof that `Door+Proof.swift` gathers.
struct Door {
    enum Problem: String, Codable {
        case didNotOpen = "did_not_open"
        case stuck
    }
    enum Sensor { case closedEnd, openEnd, beam }
    enum KeepOpen { case no, yes, unknown }

    /// Why the door does not close by itself.
    enum Hold: String, Codable {
        case asked
        /// A `STOP` stopped the door or its closing. Nobody has said to leave it open, so the reminders go on.
        case stopped
        /// A notification's button set the hold on a closed door that the hub could not see, only to end the reminders
        /// about that fault.
        case untilSeen = "until_seen"
    }

    enum Command: String, CaseIterable {
        case open = "OPEN"
        case close = "CLOSE"
        case stop = "STOP"
        case toggle = "TOGGLE"
        case hold = "HOLD"
        case release = "RELEASE"
    }

    /// Who asked, by what way, and a clause that says so, such as "mira came home".
    struct Asker: Equatable {
        let name: String
        let via: String
        let reason: String
        var isGuest = false
        /// A person has just asked. Nobody watches over the closing of a timer, an automation or a plugin.
        var isAttended = false
    }

    enum Event {
        case commanded(Command, Asker)
        case autoCloseChanged(Duration?)
        case sensorChanged(Sensor, SensorReport)
        case openerReported(OpenerReport, isSettling: Bool)
        case devicesChanged(isRelayOnline: Bool, areWarningsOnline: Bool)
        case keepOpenChanged(KeepOpen)
        /// The part's device has just shown that it is there: a sensor by its reading, the others by a confirmation.
        case heard(Part)
        /// The questions of the last `ask` have left the hub, so the time for their answers counts from now.
        case questionsSent
        case brokerConnected, timePassed, hubStopping
    }

    enum Effect: Equatable {
        case ask(Set<Part>)
        case pulse(Direction)
        /// The opener is to give up the closing of which it is still warning.
        case recall
        case warn(Bool)
        case answer(Reply)
        case tell(DoorNews)
        case announceClosed(wasOpenedByHub: Bool)
    }

    var rules: DoorRules

    var phase: Phase
    // `problem` and `hold` outlast a phase: a closed door can be on hold, and `didNotOpen` stands until a sensor reads
    // open.
    var problem: Problem?
    var hold: Hold?

    // What the door knows of its sensors and other devices.
    var sensors: DoorSensors
    var sensorFault: SensorFault?
    /// The reminder of a fault that has just cleared. It stands if the fault returns, or one that flickers would never
    /// be told.
    var lapsedReminder: (due: Duration, resumesUntil: Duration)?
    var isRelayOnline = false
    var areWarningDevicesOnline = false
    var keepOpen = KeepOpen.no
    /// Whether the last sure value of `keepOpen` was yes.
    var wasKeptOpen = false
    /// Until this time the door may be moving from a pulse or a press that the hub did not see.
    var quietUntil: Duration
    var relayFreeAt: Duration
    /// No door comes down so fast. One that leaves the floor before this time was there already when the hub pressed.
    var closingPulseActsUntil = Duration.zero
    /// When the door last read closed although the hub had just pressed. A sensor that has dropped off does that too.
    var closedAfterPressAt: Duration?

    var request: Request?
    /// Who has asked to stop the door, while its sensors are being asked whether it still moves.
    var stopper: Asker?
    var inquiry: Inquiry?
    /// When to ask again the devices that have left a question unanswered, and how long the wait for that was.
    var reminderToAnswer: (at: Duration, interval: Duration)?
    var now: Duration
    var effects: [Effect] = []

    init(_ rules: DoorRules, now: Duration) {
        self.rules = rules
        self.now = now
        quietUntil = now + rules.travelLimit
        relayFreeAt = now
        sensors = DoorSensors(rules.sensors)
        phase = rules.sensors.contains(.closedEnd) ? .unknown(Cycle()) : .closed
    }

    mutating func handle(_ event: Event, now: Duration) -> [Effect] {
        self.now = now
        // An overdue inquiry ends before the event is handled, so that a late answer counts as late.
        endOverdueInquiry()
        switch event {
        case .commanded(let command, let asker):
            let reply = obey(command, from: asker)
            effects.append(.answer(reply))
        case .autoCloseChanged(let delay):
            rules.autoClose = delay
            if cycle.wasOpenedByHub { restartCountdown() }
        case .sensorChanged(let sensor, let report): take(report, from: sensor)
        case .openerReported(let report, let isSettling): take(report, isSettling: isSettling)
        case .devicesChanged(let relay, let warnings): (isRelayOnline, areWarningDevicesOnline) = (relay, warnings)
        case .keepOpenChanged(let new):
            let old = exchange(&keepOpen, with: new)
            let hasEnded = new == .no && exchange(&wasKeptOpen, with: false)
            if new == .yes { wasKeptOpen = true }
            if hasEnded, request?.heldBackBy == .keptOpen { request?.resumesAt = now + DoorRules.timeToLeave }
            if hasEnded || (old == .yes) != (new == .yes) { restartCountdown() }
        case .heard(let part): hear(part)
        case .questionsSent: startWaitingForAnswers()
        case .brokerConnected: quietUntil = now + rules.travelLimit
        case .timePassed: break
        case .hubStopping:
            // A timer's closing is stored, and goes on after the start.
            if let request, !request.isAutomatic { _ = refuse(.hubStopping, to: request.aim, request.asker) }
            dropRequest()
            return exchange(&effects, with: [])
        }
        catchUp()
        return exchange(&effects, with: [])
    }

    // MARK: What the outside sees

    var state: Position { sensors.fault == nil ? position : .unknown }
    var isAssumed: Bool { sensors.closedEnd.map { $0.reading == .silent } ?? (sensors.openEnd?.reading != .closed) }
    var isWarning: Bool { request?.warningEnds != nil }
    var isHeld: Bool { hold != nil }

    /// The end that the door is at, on its way to or about to leave for. A request that may be held back for long does
    /// not count.
    var target: Position? {
        if let request, request.aim != .toggle, request.heldBackBy ?? .justStarted == .justStarted {
            return request.aim == .open ? .open : .closed
        }
        return state == .unknown ? nil : state == .open || state == .opening ? .open : .closed
    }

    /// Whether something is in the door's beam, or has turned the door back.
    var isObstructed: Bool { sensors.beam?.reading == .open || cycle.attempts > 0 && state == .open }

    /// When the closing pulse is due, if nothing stands in its way.
    var closesAt: Duration? {
        guard let request else { return closeAt.map { $0 + rules.warningTime } }
        return request.aim == .close ? request.warningEnds : nil
    }

    /// When `timePassed` is next needed.
    var nextDeadline: Duration? {
        var deadlines = [
            travelDeadline, closeAt, cycle.remindAt, sensorFault?.reportAt, inquiry?.ends, reminderToAnswer?.at,
        ]
        if let request {
            deadlines += [
                request.warningEnds, request.calmEnds, request.resumesAt, request.expires, quietUntil, relayFreeAt,
            ]
        }
        return deadlines.compactMap(\.self).filter { $0 > now }.min()
    }

    // MARK: Timers

    private mutating func catchUp() {
        if let travelDeadline, travelDeadline <= now { endTravel() }
        if hold == .untilSeen, blindness == nil {
            release(Asker(name: "hub", via: "sensor", reason: "its sensor is back"))
        }
        pursueStop()
        pursueRequest()
        if request == nil, let closeAt, closeAt <= now {
            let reason = cycle.attempts > 0 ? "it did not close the first time" : "its time to stay open is up"
            request = Request(.close, Asker(name: "timer", via: "timer", reason: reason), isAutomatic: true)
            pursueRequest()
        }
        askAgainIfDue()
        remindIfDue()
    }

    var automaticDelay: Duration? { cycle.wasOpenedByHub ? rules.autoClose : rules.closeIfLeftOpen }

    /// Starts the time to an automatic closing afresh, or stops it if none applies now.
    mutating func restartCountdown() { closeAutomatically(after: automaticDelay) }

    mutating func closeAutomatically(after delay: Duration?) {
        if request?.isAutomatic == true { dropRequest() }
        let isAllowed = position == .open && !isHeld && keepOpen != .yes && problem != .stuck
        closeAt = isAllowed ? delay.map { now + $0 } : nil
    }
}
