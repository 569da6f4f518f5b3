import Drivers
import Signals

/// What a door believes of each of its sensors. One that the door does not have is nil.
struct DoorSensors {
    var closedEnd: SensorReport?
    var openEnd: SensorReport?
    var beam: SensorReport?
    /// When each end sensor's reading last changed.
    var changedAt: [Door.Sensor: Duration] = [:]
    /// How the door moves, if its opener reports that between the ends.
    var motion: Motion?

    var proofs: [Door.Sensor: Proof] = [:]
    /// Each sensor's last report, which the door believes unless it is in `doubted`.
    var said: [Door.Sensor: SensorReport] = [:]
    /// The readings that may be out of date, because a question or a movement has got no word from their sensors.
    var doubted: [Door.Sensor: Reading] = [:]
    /// The doubted sensors that have spoken since, and are believed again once they have settled.
    var heardWhileSettling: Set<Door.Sensor> = []

    init(_ fitted: Set<Door.Sensor>) {
        func unheard(_ sensor: Door.Sensor) -> SensorReport? { fitted.contains(sensor) ? SensorReport(.offline) : nil }
        (closedEnd, openEnd, beam) = (unheard(.closedEnd), unheard(.openEnd), unheard(.beam))
    }

    subscript(sensor: Door.Sensor) -> SensorReport? {
        switch sensor {
        case .closedEnd: closedEnd
        case .openEnd: openEnd
        case .beam: beam
        }
    }

    var isSettling: Bool { closedEnd?.isSettling == true || openEnd?.isSettling == true }

    /// Why the end sensors leave the door's state unknown, if they do.
    var fault: Obstacle? {
        let bottom = closedEnd?.reading
        let top = openEnd?.reading
        if bottom == .offline || top == .offline { return .sensorOffline }
        if bottom == .unclear || top == .unclear { return .sensorUnclear }
        // The door may be down or may have turned back, and one pulse does the opposite in each case.
        if missedTravel(from: .open) { return .sensorSilent }
        // The door's only end sensor is overhead, and it has no echo.
        if bottom == nil, top == .silent { return .sensorSilent }
        return bottom == .closed && top == .closed ? .sensorsDisagree : nil
    }

    /// Whether an end sensor that can be asked owes the hub its reading.
    var awaitsAnswer: Bool {
        [.closedEnd, .openEnd].contains { proofs[$0] == .answer && self[$0]?.reading == .silent }
    }

    /// Whether the closed sensor, which cannot be asked, has kept to this reading through a travel that should have changed it.
    func missedTravel(from reading: Reading) -> Bool {
        doubted[.closedEnd] == reading && proofs[.closedEnd] == .lastWord
    }

    func believed(_ sensor: Door.Sensor) -> SensorReport {
        let report = said[sensor] ?? SensorReport(.offline)
        return report.reading == doubted[sensor] ? SensorReport(.silent, isSettling: report.isSettling) : report
    }
}

/// All that an opener says of its door at one moment.
struct OpenerReport: Equatable {
    var closedEnd = Reading.offline
    var openEnd = Reading.offline
    var motion: Motion?
}
