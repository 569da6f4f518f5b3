import HubCore

// Telling the household that the door is open, or that the hub cannot see it.
extension Door {
    /// One spell in which the end sensors do not show where the door is, whatever the causes.
    struct SensorFault {
        /// When the journal is told of the fault. The wait lets a device reconnect.
        var noticeAt: Duration?
        /// When the household is next told of the fault.
        var remindAt: Duration?
        var reminders = 0

        var reportAt: Duration? { [noticeAt, remindAt].compactMap(\.self).min() }
    }

    /// A fault that is shorter than this is a device reconnecting, and so is a gap as short between two faults.
    private static let timeToReconnect = Duration.seconds(60)

    /// Why the hub cannot see the door now, if it has a sensor and cannot.
    var blindness: Obstacle? { sensors.fault ?? (sensors.closedEnd?.reading == .silent ? .sensorSilent : nil) }

    /// Whoever holds the door knows that it is open. But a closing that waits all the same must not wait in silence.
    private var wantsReminders: Bool { hold == nil || hold == .stopped || request?.heldBackBy != nil }

    mutating func restartReminder(after delay: Duration = .zero) {
        cycle.remindAt = rules.leftOpenAlert.map { now + delay + $0 }
    }

    /// A door that turns out to be open may have been so ever since the hub lost sight of it.
    mutating func remindFromLossOfSight() {
        if let due = sensorFault?.remindAt { cycle.remindAt = cycle.remindAt.map { min($0, due) } }
    }

    mutating func remindIfDue() {
        reportSensorFault()
        guard let due = cycle.remindAt, due <= now else { return }
        restartReminder()
        guard wantsReminders else { return }
        let isCertain = state != .unknown && blindness == nil
        effects.append(
            .tell(.leftOpen(isCertain: isCertain, heldBackBy: request?.heldBackBy, canClose: canCloseUnseen)))
        let next = cycle.remindAt
        sensorFault?.remindAt = next
    }

    /// A door that the hub cannot see may be open, so the household is reminded as it is of an open one.
    private mutating func reportSensorFault() {
        guard let cause = blindness else {
            if let due = exchange(&sensorFault, with: nil)?.remindAt {
                lapsedReminder = (due, now + Self.timeToReconnect)
            }
            return
        }
        let lapsed = lapsedReminder.flatMap { now < $0.resumesUntil ? $0.due : nil }
        let firstReminder = lapsed ?? rules.leftOpenAlert.map { (mayHaveRisenAt ?? now) + $0 }
        var fault = sensorFault ?? SensorFault(noticeAt: now + Self.timeToReconnect, remindAt: firstReminder)
        if let due = fault.noticeAt, due <= now {
            fault.noticeAt = nil
            effects.append(.tell(.sensorFault(cause, reminder: nil)))
        }
        if let due = fault.remindAt, due <= now {
            fault.remindAt = rules.leftOpenAlert.map { now + $0 }
            if wantsReminders, cycle.remindAt != nil {
                // The door counts as open, so `remindIfDue` goes on to give its own reminder in place of this one.
                cycle.remindAt = now
            } else if wantsReminders || fault.reminders == 0 {
                // A hold from before this spell does not hide the first reminder.
                fault.reminders += 1
                effects.append(.tell(.sensorFault(cause, reminder: fault.reminders)))
            }
        }
        sensorFault = fault
    }
}
