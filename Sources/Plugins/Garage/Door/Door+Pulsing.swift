import Drivers
import HubCore

// The way from a request to a pulse.
extension Door {
    /// The latest wish to move the door that is not yet met.
    struct Request {
        enum Aim: String { case open, close, toggle }

        let aim: Aim
        let asker: Asker
        /// Whether one of the door's timers made the request.
        let isAutomatic: Bool
        /// Nobody is known to be watching, so only a sensor's word that the door is open will do.
        var needsSensor: Bool
        var expires: Duration?
        var warningEnds: Duration?
        /// The warning's devices have confirmed that it is on, and `warningEnds` counts from then.
        var isWarningConfirmed = false
        /// The warning's devices left the last question unanswered. No new warning starts before they have answered
        /// one.
        var isWarningUnanswered = false
        /// The opener has its order and is warning by itself. Until `warningEnds` the order can be recalled.
        var isOrdered = false
        var heldBackBy: Obstacle?
        /// Once `keep_open_while` stops holding the request back, whoever kept the door open has until this time to
        /// leave.
        var resumesAt: Duration?
        /// How many warnings were begun and cut short.
        var interruptions = 0
        /// After too many interruptions, nothing may stand in the way until this time. Only then does the next warning
        /// start.
        var calmEnds: Duration?
        /// The obstacles reported so far. Each is reported once, however often it comes and goes.
        var reported: Set<Obstacle> = []

        init(_ aim: Aim, _ asker: Asker, isAutomatic: Bool = false) {
            self.aim = aim
            self.asker = asker
            self.isAutomatic = isAutomatic
            needsSensor = !asker.isAttended && aim == .close
        }
    }

    /// A timer this late means that the hub stood still, and its light with it.
    private static let longestStall = Duration.seconds(2)
    /// A recall that is sent later than this before the opener's press may arrive after it, and then stop the door.
    private static let timeForRecall = Duration.milliseconds(350)
    /// A beam that blips would otherwise sound the buzzer all night. From the first of these counts the hub waits for
    /// a calm of 30 s, then twice as long each time, and at the last it gives up.
    private static let interruptionsOfBackOff = 4...9

    /// Takes the request as far as it can go now, and says how it stands.
    @discardableResult
    mutating func pursueRequest() -> Reply {
        guard let request else { return .ok }
        if let expires = request.expires, expires <= now, !isWarning {
            return refuse(.tookTooLong, to: request.aim, request.asker)
        }
        let isAtRest = !sensors.isSettling && now >= relayFreeAt
        switch (request.aim, state) {
        case (.open, .opening), (.close, .closing): dropRequest()
        case (.open, .open) where isAtRest && sensors.motion == .stoppedFalling: return approachPulse(request)
        case (.open, .open) where isAtRest, (.close, .closed) where isAtRest:
            dropRequest()
            restartCountdown()
        case (.open, .unknown): return refuse(.unknownPosition, to: .open, request.asker)
        case (.open, .closed) where isAtRest, (.close, .open) where isAtRest, (.close, .unknown),
            (.toggle, .unknown) where isAtRest:
            return approachPulse(request)
        case (.toggle, .closed), (.toggle, .opening), (.toggle, .open), (.toggle, .closing):
            return refuse(.positionKnownAgain, to: .toggle, request.asker)
        case (.open, .closed), (.open, .open), (.open, .closing), (.close, .closed), (.close, .opening),
            (.close, .open),
            (.toggle, .unknown):
            interrupt()
            return .accepted("It waits until the door is at rest.")
        }
        return .ok
    }

    private mutating func approachPulse(_ request: Request) -> Reply {
        // Where the hub is unsure of the door, a pulse meant to open it may close it.
        let mayClose = request.aim != .open || isAssumed || problem == .didNotOpen || state == .open
        if state == .unknown, request.aim == .close { self.request?.needsSensor = true }
        if let obstacle = obstacle(to: request, mayClose: mayClose) {
            let canWait = obstacle == .justStarted || request.aim == .close && !obstacle.isLasting
            guard canWait else { return refuse(obstacle, to: request.aim, request.asker) }
            interrupt()
            return holdBack(request, by: obstacle)
        }
        if !isWarning, request.interruptions >= Self.interruptionsOfBackOff.lowerBound {
            guard request.interruptions < Self.interruptionsOfBackOff.upperBound else {
                return refuse(.interrupted, to: request.aim, request.asker)
            }
            let calm = Duration.seconds(30 << (request.interruptions - Self.interruptionsOfBackOff.lowerBound))
            self.request?.calmEnds = request.calmEnds ?? now + calm
            if now < request.calmEnds ?? now + calm { return holdBack(request, by: .interrupted) }
        }
        self.request?.heldBackBy = nil
        if request.isOrdered {
            if now >= request.warningEnds ?? now { pulse(for: request) }
            return .ok
        }
        if mayClose, rules.warningTime > .zero, !hasWarned(for: request) { return .ok }
        // The broker must confirm a message to the relay. A frozen one would deliver the pulse whenever it thaws. And
        // since a broker delivers in order, any report that it was still holding reaches the hub before that confirmation.
        let parts =
            mayClose
            ? askable(of: .closedEnd, .openEnd, .beam).union(isWarning ? [.relay, .warning] : [.relay])
            : askable(of: .closedEnd)
        guard haveAnswered(parts) else { return .ok }
        if rules.openersWarning > .zero, request.aim != .open { order(request) } else { pulse(for: request) }
        return .ok
    }

    /// Such an opener does not look again, so its warning counts as the hub's own: whatever voids that recalls the order.
    private mutating func order(_ request: Request) {
        if !isWarning { effects += [.warn(true), .tell(.warning(request.aim, request.asker, rules.openersWarning))] }
        effects.append(.pulse(.down))
        inquiry = nil
        self.request?.isOrdered = true
        self.request?.warningEnds = now + rules.openersWarning - Self.timeForRecall
    }

    /// Takes the warning a step further, and returns whether it has run for its whole time just now.
    private mutating func hasWarned(for request: Request) -> Bool {
        guard let ends = request.warningEnds else {
            self.request?.warningEnds = now + rules.warningTime
            effects += [.warn(true), .tell(.warning(request.aim, request.asker, rules.warningTime))]
            inquiry = nil
            _ = haveAnswered([.warning])
            return false
        }
        guard request.isWarningConfirmed else {
            if haveAnswered([.warning]) {
                inquiry = nil
                self.request?.isWarningConfirmed = true
                self.request?.warningEnds = now + rules.confirmedWarningTime
            }
            return false
        }
        guard inquiry != nil || now <= ends + Self.longestStall else {
            interrupt()
            pursueRequest()
            return false
        }
        return now >= ends
    }

    private mutating func pulse(for request: Request) {
        if request.isOrdered {
            self.request?.isOrdered = false
        } else {
            pressButton(request.aim == .open ? .up : request.aim == .close ? .down : .either)
        }
        effects.append(.tell(.pulsed(request.aim, request.asker)))
        dropRequest()
        if request.aim == .open { return beginOpening(byHub: true) }
        if request.aim == .close { closingPulseActsUntil = now + min(.seconds(4), rules.travel / 2) }
        // Without a sensor, a door is unknown only if it was open at a restart. So a TOGGLE counts as closing it, or it
        // would stay unknown for ever.
        // A TOGGLE after a closing that the sensor missed is the second attempt, if the door is still open.
        if request.aim == .close || sensors.closedEnd == nil || sensors.missedTravel(from: .open) {
            return beginClosing(byHub: true)
        }
        phase = .unknown(cycle)
        cycle.wasOpenedByHub = false
        quietUntil = now + rules.travelLimit
        if cycle.remindAt == nil { restartReminder() }
    }

    /// Whether both end sensors show the door on its way. A pulse would start a door that is at rest.
    var canHalt: Bool {
        guard sensors.closedEnd?.reading == .open, sensors.openEnd?.reading == .open, !sensors.isSettling,
            rules.canHalt, isRelayOnline, now >= relayFreeAt, now >= quietUntil, let travelEnds
        else { return false }
        return now < travelEnds - (position == .closing ? DoorRules.slack : .zero)
    }

    mutating func pursueStop() {
        guard let asker = stopper else { return }
        guard canHalt else {
            stopper = nil
            inquiry = nil
            return effects.append(.tell(.notStopped(asker)))
        }
        guard haveAnswered(askable(of: .closedEnd, .openEnd)) else { return }
        stopper = nil
        inquiry = nil
        setHold(.stopped, asker)
        pressButton(.halt)
        effects.append(.tell(.stopped(asker)))
        // A closing that someone called off has not failed.
        if position == .closing, cycle.isClosingByHub { cycle.attempts -= 1 }
        cycle.isClosingByHub = false
        cycle.mayHaveStoppedFalling = position == .closing
        reachOpen()
    }

    private mutating func pressButton(_ direction: Direction) {
        effects.append(.pulse(direction))
        // Two pulses with no gap between them would be one.
        relayFreeAt = now + rules.pulse + .milliseconds(500)
    }

    private mutating func holdBack(_ request: Request, by obstacle: Obstacle) -> Reply {
        self.request?.heldBackBy = obstacle
        if self.request?.reported.insert(obstacle).inserted == true {
            // The household was promised a second attempt, and the sensor that it waits for may never speak.
            let needsHelp =
                request.isAutomatic && cycle.attempts > 0 && [.sensorSilent, .betweenEnds].contains(obstacle)
            effects.append(.tell(.heldBack(request.aim, obstacle, needsHelp: needsHelp)))
        }
        return .accepted("It is held back: \(obstacle.clause).")
    }

    mutating func refuse(_ obstacle: Obstacle, to aim: Request.Aim, _ asker: Asker) -> Reply {
        if request?.isAutomatic == true { closeAt = nil }
        dropRequest()
        effects.append(.tell(.refused(aim, asker, obstacle)))
        return .refused(obstacle.rawValue, "The door is not moved: \(obstacle.clause).")
    }

    mutating func dropRequest() {
        voidWarning()
        request = nil
    }

    mutating func interrupt() {
        if isWarning { request?.interruptions += 1 }
        request?.calmEnds = nil
        voidWarning()
    }

    private mutating func voidWarning() {
        if request?.isOrdered == true {
            request?.isOrdered = false
            // An opener that is out of reach goes ahead, so that is one of the two attempts.
            if isRelayOnline { effects.append(.recall) } else { cycle.attempts += 1 }
        }
        if isWarning { effects.append(.warn(false)) }
        request?.warningEnds = nil
        request?.isWarningConfirmed = false
        inquiry = nil
    }
}
