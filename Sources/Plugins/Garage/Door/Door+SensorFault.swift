import HubCore

// End sensors that leave the door's state unknown.
extension Door {
    struct SensorFault {
        let cause: Obstacle
        var reportAt: Duration?
        var reports = 0
    }

    /// Tells of a fault that outlasts a reconnection. It may hide an open door, so it is told again and again.
    mutating func reportSensorFault() {
        let cause =
            sensors.fault ?? (sensors.closedEnd?.reading == .silent && position == .closed ? .sensorSilent : nil)
        if cause != sensorFault?.cause {
            sensorFault = cause.map { SensorFault(cause: $0, reportAt: now + .seconds(60)) }
        }
        guard let fault = sensorFault, let reportAt = fault.reportAt, reportAt <= now else { return }
        effects.append(.tell(.sensorFault(fault.cause, isRepeated: fault.reports > 0)))
        // A flat battery is no reason to wake the house every ten minutes.
        let seldom = Duration.seconds(fault.reports == 0 ? 3600 : 86400)
        sensorFault?.reportAt = rules.leftOpenAlert.map {
            now + ([.sensorOffline, .sensorSilent].contains(fault.cause) ? seldom : $0)
        }
        sensorFault?.reports += 1
    }
}
