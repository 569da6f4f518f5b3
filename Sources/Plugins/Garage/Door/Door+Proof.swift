import Drivers
import HubCore
import Signals

// What the door asks of its devices before a pulse, and what it makes of their silence.
extension Door {
    enum Part: Hashable {
        case sensor(Sensor)
        /// The light and the buzzer together.
        case warning
        case relay
    }

    /// Questions that are under way.
    struct Inquiry {
        let asked: Set<Part>
        var unanswered: Set<Part>
        /// When the time for answers is up, or nil until the questions have left the hub.
        var ends: Duration?
    }

    /// How long the door waits for answers. A sensor's answer must be from just before the pulse, but a confirmation
    /// only has to come.
    private static let patience = (withSensors: Duration.seconds(1), otherwise: Duration.seconds(2))
    private static let intervalOfAskingAgain = Duration.seconds(5)...Duration.seconds(60)

    /// Returns those of the given sensors that can be asked for their reading.
    func askable(of candidates: Sensor...) -> Set<Part> {
        Set(candidates.filter { sensors.proofs[$0] == .answer }.map(Part.sensor))
    }

    /// Whether the parts have just answered. If they have not been asked yet, this asks them.
    mutating func haveAnswered(_ parts: Set<Part>) -> Bool {
        if let inquiry, inquiry.asked.isSuperset(of: parts) { return inquiry.unanswered.isEmpty }
        guard !parts.isEmpty else { return true }
        inquiry = Inquiry(asked: parts, unanswered: parts)
        effects.append(.ask(parts))
        return false
    }

    mutating func startWaitingForAnswers() {
        guard let inquiry, inquiry.ends == nil else { return }
        let hasSensors = !inquiry.asked.isSubset(of: [.warning, .relay])
        self.inquiry?.ends = now + (hasSensors ? Self.patience.withSensors : Self.patience.otherwise)
    }

    mutating func hear(_ part: Part) {
        inquiry?.unanswered.remove(part)
        switch part {
        case .sensor(let sensor): endDoubt(in: sensor)
        case .warning: request?.isWarningUnanswered = false
        case .relay: break
        }
    }

    mutating func endOverdueInquiry() {
        guard let overdue = inquiry, let ends = overdue.ends, ends <= now else { return }
        for sensor in [Sensor.closedEnd, .openEnd, .beam] where overdue.unanswered.contains(.sensor(sensor)) {
            if let reading = sensors.said[sensor]?.reading, reading.isDefinite { doubt(sensor, saying: reading) }
        }
        // A person's opening goes ahead without the end sensors once it has been warned, in case its pulse lowers the
        // door. With nobody watching, the pulse could as well stop a door that a hand is moving.
        if let request, isWarning, request.aim != .close,
            overdue.unanswered.isSubset(of: [.sensor(.closedEnd), .sensor(.openEnd)])
        {
            if !request.asker.isAttended, overdue.unanswered.contains(.sensor(.closedEnd)) {
                _ = refuse(.sensorSilent, to: request.aim, request.asker)
            } else {
                inquiry = Inquiry(asked: overdue.asked, unanswered: [])
            }
            return
        }
        if overdue.unanswered.contains(.warning) { request?.isWarningUnanswered = true }
        // With no warning to cut short, a device that always answers late would otherwise be asked without end.
        if !isWarning, request?.aim == .close { request?.interruptions += 1 }
        interrupt()
    }

    /// A device that has dropped off for a moment sends no `online` when it is back, so the hub keeps asking.
    mutating func askAgainIfDue() {
        var silent = askable(of: .closedEnd, .openEnd, .beam).filter {
            if case .sensor(let sensor) = $0 { sensors[sensor]?.reading == .silent } else { false }
        }
        // Of two sensors that disagree, one has lost a report.
        if sensors.fault == .sensorsDisagree { silent.formUnion(askable(of: .closedEnd, .openEnd)) }
        if request?.isWarningUnanswered == true { silent.insert(.warning) }
        guard !silent.isEmpty else {
            reminderToAnswer = nil
            return
        }
        var interval = Self.intervalOfAskingAgain.lowerBound
        if let last = reminderToAnswer {
            guard last.at <= now else { return }
            effects.append(.ask(silent))
            interval = min(last.interval * 2, Self.intervalOfAskingAgain.upperBound)
        }
        reminderToAnswer = (now + interval, interval)
    }

    // MARK: Doubt

    mutating func take(_ report: SensorReport, from sensor: Sensor) {
        sensors.said[sensor] = report
        let hasSpoken = !report.isSettling && sensors.heardWhileSettling.remove(sensor) != nil
        if report.reading.isDefinite, hasSpoken || report.reading != sensors.doubted[sensor] {
            sensors.doubted[sensor] = nil
        }
        sense(sensor, sensors.believed(sensor))
    }

    /// The sensor counts as silent until it speaks, or reads the opposite. A stored copy of its last word is no news.
    mutating func doubt(_ sensor: Sensor, saying reading: Reading) {
        sensors.doubted[sensor] = reading
        sense(sensor, sensors.believed(sensor))
    }

    mutating func endDoubt(in sensor: Sensor) {
        guard sensors.doubted[sensor] != nil else { return }
        // A word that is still being debounced must not revive the reading that it is about to replace.
        guard sensors.said[sensor]?.isSettling != true else {
            sensors.heardWhileSettling.insert(sensor)
            return
        }
        sensors.doubted[sensor] = nil
        sense(sensor, sensors.believed(sensor))
    }

    /// The door should have reached or left the floor, and its sensor has said nothing. Either the door failed or the
    /// sensor has dropped off, and the next pulse does the opposite in one case of what it does in the other.
    mutating func doubtSensorThatMissedTravel(stillSaying reading: Reading) {
        // A sensor that is in doubt already stays so. Doubting the opposite would have its old word believed again.
        guard sensors.doubted[.closedEnd] == nil else { return }
        let isSeenAtTop = sensors.openEnd?.reading == .closed && sensors.proofs[.openEnd] != .lastWord
        if sensors.proofs[.closedEnd] == .lastWord, !isSeenAtTop { doubt(.closedEnd, saying: reading) }
    }
}
