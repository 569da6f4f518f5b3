import Drivers
import HubCore
import Signals

// Where the door is. Sensors outrank timers.
extension Door {
    /// When to judge the travel. The judgement waits for a sensor that is about to speak.
    var travelDeadline: Duration? {
        if let travelEnds, let top = loneTopReading {
            guard top.isDefinite, !sensors.isSettling else { return nil }
            return position == .opening && top == .open ? travelEnds + DoorRules.slack : travelEnds
        }
        guard let travelEnds, let reading = sensors.closedEnd?.reading else { return travelEnds }
        if sensors.isSettling || [.offline, .unclear].contains(reading) && position == .closing { return nil }
        return reading.isDefinite ? travelEnds : max(travelEnds, quietUntil)
    }

    /// The ceiling sensor's reading, or nil unless that is the door's only end sensor. It reads closed while the open
    /// door is below it.
    var loneTopReading: Reading? { sensors.closedEnd == nil ? sensors.openEnd?.reading : nil }

    /// When the hub's press may have raised the door unseen. A sensor that had dropped off then shows that soon.
    var mayHaveRisenAt: Duration? {
        closedAfterPressAt.flatMap { now < $0 + DoorRules.longestUnnoticedLoss ? $0 : nil }
    }

    mutating func sense(_ sensor: Sensor, _ report: SensorReport) {
        let before = sensors[sensor]
        let wasRising = position == .opening
        switch sensor {
        case .beam:
            sensors.beam = report
            return
        case .closedEnd: closedEndChanged(from: exchange(&sensors.closedEnd, with: report)?.reading, to: report.reading)
        case .openEnd: openEndChanged(from: exchange(&sensors.openEnd, with: report)?.reading, to: report.reading)
        }
        if report.reading != before?.reading {
            noteChange(of: sensor, from: before?.reading, to: report.reading, wasRising: wasRising)
        }
        if position == .unknown, let reading = sensors.closedEnd?.reading { closedEndChanged(from: nil, to: reading) }
        // A door that is no longer below the ceiling sensor is closing, even if the hub missed the moment at which it
        // left. Otherwise a closed door would count as open, and CLOSE would open it.
        if loneTopReading == .open, position == .open || position == .unknown { beginClosing(byHub: false) }
    }

    private mutating func noteChange(of sensor: Sensor, from before: Reading?, to reading: Reading, wasRising: Bool) {
        // A sensor that reports `open` after a long silence, and not on reconnecting, does so because the door has just
        // begun to move. So the door gets time to finish.
        let silence = now - (sensors.changedAt[sensor] ?? now)
        // A doubted reading passes for silence until its word is confirmed, and that does not end the real silence.
        let isMasked = before?.isDefinite != true && reading == .silent && sensors.said[sensor]?.reading != .silent
        if !isMasked { sensors.changedAt[sensor] = now }
        if before?.isDefinite != true, silence > DoorRules.slack, reading == .open {
            quietUntil = now + rules.travelLimit
        }
        // The door must be seen to arrive, since one that has stopped a little way down can still read as open.
        if sensor == .openEnd, reading == .closed, before == .open || wasRising { cycle.mayHaveStoppedFalling = false }
        // A door that is found between its ends may have been on its way down when the power failed.
        if before?.isDefinite != true, sensors.closedEnd?.reading == .open, sensors.openEnd?.reading == .open {
            cycle.mayHaveStoppedFalling = true
        }
        // A door that has just reached the top is not on the floor, whatever has become of the sensor there.
        if sensor == .openEnd, before == .open, reading == .closed, sensors.doubted[.closedEnd] == .open,
            sensors.proofs[.closedEnd] == .lastWord
        {
            endDoubt(in: .closedEnd)
        }
    }

    private mutating func closedEndChanged(from before: Reading?, to reading: Reading) {
        guard reading != before else { return }
        let isFirstReading = before?.isDefinite != true
        if reading == .closed {
            let mayYetLeave = position == .opening && isFirstReading && now < travelEnds ?? now
            if !mayYetLeave { reachClosed() }
            closedAfterPressAt = now < closingPulseActsUntil ? now : nil
        } else if reading == .open, position == .closed || position == .unknown {
            let isByHub = isFirstReading ? mayHaveRisenAt != nil : now < closingPulseActsUntil
            effects.append(.tell(isFirstReading ? .foundOpen : isByHub ? .raisedByClosingPulse : .openedByHand))
            beginOpening(byHub: isByHub)
            if isFirstReading || !isByHub { remindFromLossOfSight() }
            // A door that is found open at the hub's start has most likely stood so for a while. If it is moving after
            // all, `quietUntil` keeps pulses away.
            if isFirstReading, now < quietUntil { reachOpen() }
        }
        // A sensor that has just reconnected gets a moment to report before the closing is judged.
        if reading == .silent, isFirstReading, case .closing(_, let until) = phase {
            phase = .closing(cycle, until: max(until, now + DoorRules.slack))
        }
        if reading == .open, problem == .didNotOpen { problem = nil }
    }

    private mutating func openEndChanged(from before: Reading?, to reading: Reading) {
        guard reading != before, sensors.closedEnd?.reading != .closed else { return }
        switch (position, reading) {
        case (.opening, .closed) where !rules.isOpenEndOverhead: finishOpening()
        case (.closing, .closed) where before == .open: failToClose()
        case (.closed, .closed), (.unknown, .closed):
            effects.append(.tell(.foundOpen))
            beginOpening(byHub: false)
            remindFromLossOfSight()
            if problem == .didNotOpen { problem = nil }
            if !rules.isOpenEndOverhead { reachOpen() }
        case (.open, .open) where before == .closed: beginClosing(byHub: false)
        default: break
        }
    }

    mutating func take(_ report: OpenerReport, isSettling: Bool) {
        // The end that the door leaves goes first, so that both never read closed at once.
        if report.openEnd != .closed { take(SensorReport(report.openEnd), from: .openEnd) }
        take(SensorReport(report.closedEnd, isSettling: isSettling), from: .closedEnd)
        take(SensorReport(report.openEnd), from: .openEnd)
        follow(report.motion)
    }

    /// Takes an opener's word on which way the door goes, which end sensors cannot give.
    private mutating func follow(_ new: Motion?) {
        guard exchange(&sensors.motion, with: new) != new, let new, position != .closed else { return }
        if new == .rising { cycle.mayHaveStoppedFalling = false }
        switch (new, position) {
        case (.rising, .open), (.rising, .closing):
            phase = .opening(cycle, until: now + rules.travel)
            restartCountdown()
        case (.falling, .open), (.falling, .opening): beginClosing(byHub: false)
        case (.rising, _), (.falling, _), (_, .open): break
        case (.stoppedRising, _), (.stoppedFalling, _), (.stoppedEitherWay, _):
            cycle.isClosingByHub = false
            reachOpen()
        }
    }

    /// A door that rises after the hub's closing pulse has been turned back.
    private mutating func finishOpening() {
        if cycle.isClosingByHub, cycle.attempts > 0 { failToClose() } else { reachOpen() }
    }

    mutating func beginOpening(byHub: Bool) {
        phase = .opening(cycle, until: now + rules.travel)
        cycle.wasOpenedByHub = byHub
        cycle.isClosingByHub = false
        // The left-open alert starts now, in case a flapping sensor never lets the door count as open.
        restartReminder(after: rules.travel)
    }

    mutating func beginClosing(byHub: Bool) {
        // With a sensor at the top alone, a door that turns back shows only once it is up there again.
        let blindTime = sensors.openEnd == nil ? rules.travel : rules.travel + rules.travelLimit
        phase = .closing(cycle, until: now + (sensors.closedEnd == nil ? blindTime : rules.travelLimit))
        cycle.isClosingByHub = byHub
        if byHub { cycle.attempts += 1 }
        restartCountdown()
    }

    mutating func endTravel() {
        switch position {
        case .opening
        where sensors.closedEnd?.reading == .closed || sensors.missedTravel(from: .closed) || loneTopReading == .open:
            phase = .closed
            problem = .didNotOpen
            closedAfterPressAt = now
            effects.append(.tell(.didNotOpen))
            doubtSensorThatMissedTravel(stillSaying: .closed)
        case .opening: finishOpening()
        case .closing where sensors.closedEnd == nil && loneTopReading != .closed: reachClosed()
        case .closing:
            if sensors.openEnd?.reading == .open { cycle.mayHaveStoppedFalling = true }
            doubtSensorThatMissedTravel(stillSaying: .open)
            failToClose()
        case .closed, .open, .unknown: break
        }
    }

    mutating func reachOpen() {
        if position == .opening {
            let earlier = cycle.remindAt
            restartReminder()
            if let earlier, let due = cycle.remindAt { cycle.remindAt = min(due, earlier) }
        }
        phase = .open(cycle, closeAt: nil)
        if cycle.attempts >= DoorRules.mostAttempts, exchange(&problem, with: .stuck) != .stuck {
            effects.append(.tell(.stuck))
        }
        restartCountdown()
    }

    private mutating func failToClose() {
        // An opener that reverses is back at the top early. The next attempt still waits as long as after a whole
        // travel.
        let untilRetry = max((travelEnds ?? now) - now, .zero) + rules.travel
        reachOpen()
        guard cycle.isClosingByHub, problem != .stuck else { return }
        closeAutomatically(after: untilRetry)
        effects.append(.tell(.didNotClose(isCertain: sensors.closedEnd?.reading != .silent, willRetry: closeAt != nil)))
    }

    private mutating func reachClosed() {
        guard position != .closed else { return }
        effects += [.tell(.closed(isAssumed: isAssumed)), .announceClosed(wasOpenedByHub: cycle.wasOpenedByHub)]
        hold = nil
        phase = .closed
        problem = nil
        restartCountdown()
    }
}
