import Drivers
import HubCore

// The way from a request to a pulse.
extension Door {
    /// The latest wish to move the door that is not yet met.
    struct Request {
        enum Aim: String { case open, close, toggle }
        enum Probe { case sent, answered }

        let aim: Aim
        let asker: Asker
        let isAutomatic: Bool
        /// Nobody is known to be watching, so only a sensor's word that the door is open will do.
        var needsSensor: Bool
        var expires: Duration?
        var warningEnds: Duration?
        var probe: Probe?
        var heldBackBy: Obstacle?
        /// Warnings that were begun and cut short.
        var interruptions = 0
        /// After too many of those: until when nothing may stand in the way, before the next warning starts.
        var calmEnds: Duration?
        /// Each cause is reported once, however often it comes and goes.
        var reported: Set<Obstacle> = []

        init(_ aim: Aim, _ asker: Asker, isAutomatic: Bool = false) {
            self.aim = aim
            self.asker = asker
            self.isAutomatic = isAutomatic
            needsSensor = isAutomatic
        }
    }

    /// A timer this late means that the hub stood still, and its light with it.
    private static let longestStall = Duration.seconds(2)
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
        if mayClose, rules.warningTime > .zero {
            guard let ends = request.warningEnds, now <= ends + Self.longestStall else {
                if isWarning {
                    interrupt()
                    return pursueRequest()
                }
                self.request?.warningEnds = now + rules.warningTime
                self.request?.probe = nil
                effects += [.warn(true), .tell(.warning(request.aim, request.asker, rules.warningTime))]
                return .ok
            }
            if now < ends { return .ok }
        }
        // First the broker must confirm a message. A frozen one would deliver the pulse whenever it thaws. And since a
        // broker delivers in order, any sensor report that it was still holding reaches the hub before that confirmation.
        if mayClose, request.probe != .answered {
            if request.probe == nil { effects.append(.probeRelay) }
            self.request?.probe = .sent
            return .ok
        }
        pulse(for: request)
        return .ok
    }

    private func obstacle(to request: Request, mayClose: Bool) -> Obstacle? {
        guard mayClose else { return isRelayOnline ? nil : .relayOffline }
        if rules.warning == .none { return .noWarning }
        if cycle.attempts >= DoorRules.mostAttempts { return .stuck }
        if request.aim == .close,
            sensors.motion == .stoppedFalling || sensors.motion == .stoppedEitherWay && request.isAutomatic
        {
            return .stoppedPartWay
        }
        if now < quietUntil { return .justStarted }
        if request.aim == .close, let fault = sensors.fault { return fault }
        // An opener that has not gone on to say `open` may have missed the door's coming to rest, at either end.
        let isUnconfirmed =
            sensors.closedEnd?.reading == .silent || sensors.motion == .rising || sensors.motion == .falling
        if request.needsSensor, isUnconfirmed { return .sensorSilent }
        if !isRelayOnline { return .relayOffline }
        if rules.warningTime > .zero, !areWarningDevicesOnline { return .warningOffline }
        if let beam = sensors.beam, !beam.reading.isDefinite { return .beamUnknown }
        if let beam = sensors.beam, beam.reading == .open || beam.isSettling { return .beamBroken }
        return request.isAutomatic && keepOpen == .unknown ? .keepOpenUnknown : nil
    }

    private mutating func pulse(for request: Request) {
        pressButton(request.aim == .open ? .up : request.aim == .close ? .down : .either)
        effects.append(.tell(.pulsed(request.aim, request.asker)))
        dropRequest()
        if request.aim == .open { return beginOpening(byHub: true) }
        // Without a sensor, a door is unknown only if it was open at a restart. So a TOGGLE counts as closing it, or it
        // would stay unknown for ever.
        if request.aim == .close || sensors.closedEnd == nil { return beginClosing(byHub: true) }
        phase = .unknown(cycle)
        cycle.wasOpenedByHub = false
        quietUntil = now + rules.travelLimit
        if cycle.remindAt == nil { restartReminder() }
    }

    /// Stops the door, if both end sensors show it on its way: a pulse would start a door that is at rest.
    mutating func halt(_ asker: Asker) -> Bool {
        guard sensors.closedEnd?.reading == .open, sensors.openEnd?.reading == .open, !sensors.isSettling,
            !rules.isOpenEndOverhead, isRelayOnline, now >= relayFreeAt,
            now >= quietUntil, let travelEnds, now < travelEnds - (position == .closing ? DoorRules.slack : .zero)
        else { return false }
        pressButton(.halt)
        effects.append(.tell(.stopped(asker)))
        // A closing that someone called off has not failed.
        if position == .closing, cycle.isClosingByHub { cycle.attempts -= 1 }
        cycle.isClosingByHub = false
        reachOpen()
        return true
    }

    private mutating func pressButton(_ direction: Direction) {
        effects.append(.pulse(direction))
        // Two pulses with no gap between them would be one.
        relayFreeAt = now + rules.pulse + .milliseconds(500)
    }

    private mutating func holdBack(_ request: Request, by obstacle: Obstacle) -> Reply {
        self.request?.heldBackBy = obstacle
        if self.request?.reported.insert(obstacle).inserted == true {
            effects.append(.tell(.heldBack(request.aim, obstacle)))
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

    private mutating func interrupt() {
        if isWarning { request?.interruptions += 1 }
        request?.calmEnds = nil
        voidWarning()
    }

    private mutating func voidWarning() {
        if isWarning { effects.append(.warn(false)) }
        request?.warningEnds = nil
        request?.probe = nil
    }
}
