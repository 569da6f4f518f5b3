import HubCore

/// Tells whether a thermostat's sensor is dead: it has no reading, or its reading stands still although the room must change.
final class SensorWatch {
    /// A sensor may be away this long, as while its gateway restarts.
    private static let grace = Duration.seconds(300)
    /// A room that is not being heated may well keep its temperature this many times `sensor_timeout`.
    private static let idlePatience = 12

    private let hub: Context
    private let timeout: Duration?
    private let timer: HubTimer
    /// The reading at which the sensor has stood still. It is stored, since a restart brings the same one again.
    private let stuckAt: Stored<Double?>
    private var reading: Double?
    private var lostSince: Duration?
    private var isLost = false
    private var lastReport: Duration
    /// The time of heating since the last report, but for the present spell of it.
    private var heated = Duration.zero
    private var heatingSince: Duration?

    var isDead: Bool { isLost || stuckAt.value != nil }

    init(timeout: Duration?, hub: Context) {
        (self.hub, self.timeout, timer) = (hub, timeout, hub.timer())
        stuckAt = hub.stored("stuck_at", default: nil)
        (reading, lostSince, lastReport) = (stuckAt.value, hub.now.uptime, hub.now.uptime)
    }

    /// The old number, when the sensor or its broker comes back, is no sign that the sensor still measures.
    func take(_ number: Double?) {
        let now = hub.now.uptime
        guard let number else {
            lostSince = lostSince ?? now
            return
        }
        if number != reading || lostSince == nil && !hub.cause.isOldNews || timeout == nil {
            (lastReport, heated, heatingSince) = (now, .zero, heatingSince.map { _ in now })
            stuckAt.setSoon(nil)
        }
        (reading, lostSince, isLost) = (number, nil, false)
    }

    /// Calls `onDeath` with what is wrong, unless something changes first.
    func watch(isAtWork: Bool, isHeating: Bool, onDeath: @escaping (_ symptom: String) -> Void) {
        let now = hub.now.uptime
        heated += heatingSince.map { now - $0 } ?? .zero
        heatingSince = isAtWork && isHeating ? now : nil
        guard isAtWork, !isDead else { return timer.cancel() }
        if let lostSince {
            return timer.start(at: lostSince + Self.grace) { [self] in
                isLost = true
                onDeath("has had no reading for \((hub.now.uptime - lostSince).spoken)")
            }
        }
        let deadline = timeout.map {
            min(lastReport + $0 * Self.idlePatience, now + (isHeating ? $0 - heated : $0 * Self.idlePatience))
        }
        timer.start(at: deadline) { [self] in
            stuckAt.setSoon(reading)
            onDeath("has not changed for \((hub.now.uptime - lastReport).spoken)")
        }
    }
}
