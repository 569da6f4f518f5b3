import Drivers
import Signals

/// The last word of each of a door's sensors. One that the door does not have is nil.
struct DoorSensors {
    var closedEnd: SensorReport?
    var openEnd: SensorReport?
    var beam: SensorReport?
    /// When each end sensor's reading last changed.
    var changedAt: [Door.Sensor: Duration] = [:]
    /// From an opener that reports a door between its ends.
    var motion: Motion?

    init(_ fitted: Set<Door.Sensor>) {
        func unheard(_ sensor: Door.Sensor) -> SensorReport? { fitted.contains(sensor) ? SensorReport(.offline) : nil }
        (closedEnd, openEnd, beam) = (unheard(.closedEnd), unheard(.openEnd), unheard(.beam))
    }

    var isSettling: Bool { closedEnd?.isSettling == true || openEnd?.isSettling == true }

    /// Why the end sensors leave the door's state unknown, if they do.
    var fault: Obstacle? {
        let (bottom, top) = (closedEnd?.reading, openEnd?.reading)
        if bottom == .offline || top == .offline { return .sensorOffline }
        if bottom == .unclear || top == .unclear { return .sensorUnclear }
        // An overhead sensor alone, with no echo.
        if bottom == nil, top == .silent { return .sensorSilent }
        return bottom == .closed && top == .closed ? .sensorsDisagree : nil
    }
}
