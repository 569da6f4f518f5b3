import Drivers

// What stands in the way of a pulse.
extension Door {
    /// Returns what stands in the way, if anything. `mayClose` says that the pulse is meant to lower the door, or that
    /// the hub cannot be sure that it will not.
    func obstacle(to request: Request, mayClose: Bool) -> Obstacle? {
        guard mayClose else { return isRelayOnline ? nil : .relayOffline }
        if let obstacle = lastingObstacle(to: request) { return obstacle }
        if now < quietUntil { return .justStarted }
        if request.aim == .close, let obstacle = doubtAboutPosition(needsSensor: request.needsSensor) {
            return obstacle
        }
        if !isRelayOnline { return .relayOffline }
        if rules.warningTime > .zero, !areWarningDevicesOnline { return .warningOffline }
        if request.isWarningUnanswered { return .warningUnconfirmed }
        if let beam = sensors.beam, !beam.reading.isDefinite { return .beamUnknown }
        if let beam = sensors.beam, beam.reading == .open || beam.isSettling { return .beamBroken }
        guard request.aim == .close, !request.asker.isAttended else { return nil }
        return keepOpen == .yes || now < request.resumesAt ?? now
            ? .keptOpen : keepOpen == .unknown ? .keepOpenUnknown : nil
    }

    /// Whether someone who cannot see the door may be offered a Close button: the pulse would surely lower it.
    var canCloseUnseen: Bool {
        let request = Request(.close, Asker(name: "", via: "", reason: ""))
        return state == .open && lastingObstacle(to: request) == nil && doubtAboutPosition(needsSensor: true) == nil
    }

    private func lastingObstacle(to request: Request) -> Obstacle? {
        if rules.warning == .none { return .noWarning }
        // An opener that warns by itself does so only when it is told to close.
        if rules.warning == .byOpener, rules.openersWarning > .zero, request.aim == .open, state != .open {
            return .noWarning
        }
        if cycle.attempts >= DoorRules.mostAttempts { return .stuck }
        // The last pulse may have opened the door unseen, and this one would then lower it onto whoever is arriving.
        if sensors.missedTravel(from: .closed), request.aim == .open, !request.asker.isAttended {
            return .sensorSilent
        }
        guard request.aim == .close else { return nil }
        if sensors.motion == .stoppedFalling { return .stoppedPartWay }
        guard !request.asker.isAttended else { return nil }
        if sensors.motion == .stoppedEitherWay { return .stoppedPartWay }
        return rules.objectionToAutomaticClosing == nil ? nil : .noSensor
    }

    private func doubtAboutPosition(needsSensor: Bool) -> Obstacle? {
        if let fault = sensors.fault { return fault }
        // An opener that has not gone on to say `open` may have missed the door's coming to rest, at either end.
        let isUnconfirmed =
            sensors.closedEnd?.reading == .silent || sensors.openEnd?.reading == .silent || sensors.motion == .rising
            || sensors.motion == .falling
        if sensors.awaitsAnswer || needsSensor && isUnconfirmed { return .sensorSilent }
        return needsSensor && cycle.mayHaveStoppedFalling ? .betweenEnds : nil
    }
}
