import HubCore
import Signals

/// Works out from a ceiling sensor's readings what is below it. See docs/distance.md.
struct Gauge {
    /// The distances from the sensor, in metres. A level that is not set is never recognised.
    struct Levels {
        var door: Double?
        var car: Double?
        var floor: Double?
        var tolerance = 0.25
    }

    /// Three readings within this time are needed to speak for a door, which moves in about as long.
    private static let freshness = Duration.seconds(10)
    /// Someone's head is as high as a car's roof, but seldom stays below the sensor this long.
    private static let parkingTime = Duration.seconds(20)
    /// A door is flat and stops in the same place. A raised tailgate, a roof box or a sensor that has stuck at the near
    /// end of its range must not pass for it, so a reading may be off by a fifth of the level, within these bounds.
    private static let doorTolerance = 0.03...0.1
    /// Beyond this many metres, a sensor with no known floor is taken to report the end of its range.
    private static let highestCeiling = 4.2
    private static let fewestReadings = 3
    private static let smoothing = Duration.milliseconds(1500)

    private let levels: Levels
    /// The latest readings. A lost echo counts as an infinite distance, so that it takes part in the median.
    private(set) var readings: [(metres: Double, at: Duration)] = []
    private var isHeld = false
    private var parking: (isParked: Bool?, since: Duration) = (nil, .zero)
    /// Until this time, a reading that fits no level is taken for someone who passes below, and the door still counts
    /// as away from the sensor.
    private var passingEnds: Duration?
    /// Whether the car is parked below the sensor, or nil while the hub cannot tell.
    private(set) var isParked: Bool?

    init(_ levels: Levels) { self.levels = levels }

    /// The median of the latest readings, which a stray echo does not move. Nil for no echo.
    var metres: Double? {
        guard readings.count >= Self.fewestReadings else { return nil }
        let median = readings.map(\.metres).sorted()[readings.count / 2]
        return median.isFinite ? median : nil
    }

    /// Returns what a contact at the door's open end would read: closed while the door is below the sensor.
    func door(at now: Duration) -> Reading {
        guard let metres, let door = levels.door, staleAt.map({ now < $0 }) ?? true else { return .silent }
        if isAtDoor { return .closed }
        // Nothing but a cobweb or a fault is nearer than the door.
        return metres > door && (isAtLevelBelowDoor || now < passingEnds ?? now) ? .open : .silent
    }

    func nextDeadline(after now: Duration) -> Duration? {
        [
            staleAt, isAtLevelBelowDoor ? nil : passingEnds,
            parking.isParked == isParked ? nil : parking.since + Self.parkingTime,
        ].compactMap(\.self).filter {
            $0 > now
        }.min()
    }

    mutating func take(_ metres: Double?, at now: Duration) {
        // Sensors report a lost echo as 0, or as the end of their range.
        let isEcho =
            metres.map { $0 > 0.02 && $0 <= (levels.floor.map { $0 + 2 * levels.tolerance } ?? Self.highestCeiling) }
            ?? false
        if exchange(&isHeld, with: false) { readings = [] }
        readings.append((isEcho ? metres ?? .infinity : .infinity, now))
        while readings.count > 15 || readings.count > Self.fewestReadings && readings[0].at < now - Self.smoothing {
            readings.removeFirst()
        }
        catchUp(to: now)
    }

    /// Takes a simulated sensor's reading, which stands until the next one.
    mutating func hold(_ metres: Double?, at now: Duration) {
        readings = []
        for _ in 0..<Self.fewestReadings { take(metres, at: now) }
        isHeld = true
    }

    mutating func catchUp(to now: Duration) {
        if isAtLevelBelowDoor { passingEnds = now + Self.parkingTime } else if isAtDoor { passingEnds = nil }
        let seen: Bool? = isAt(levels.car) ? true : isAt(levels.floor) ? false : nil
        if seen != parking.isParked { parking = (seen, now) }
        // Below an open door the car can leave unseen.
        if isAt(levels.door) || now >= parking.since + Self.parkingTime { isParked = seen }
    }

    private func isAt(_ level: Double?) -> Bool {
        abs((metres ?? .infinity) - (level ?? -.infinity)) <= levels.tolerance
    }

    private var isAtDoor: Bool {
        guard let metres, let door = levels.door else { return false }
        let tolerance = min(max(door / 5, Self.doorTolerance.lowerBound), Self.doorTolerance.upperBound)
        return abs(metres - door) <= min(tolerance, levels.tolerance)
    }

    /// Whether the reading is the car's or the floor's. One of those that is not set could be anywhere below the door.
    private var isAtLevelBelowDoor: Bool {
        guard let metres, let door = levels.door else { return false }
        let couldBeUnsetCar = levels.car == nil && metres > door + levels.tolerance
        let couldBeUnsetFloor = levels.floor == nil && metres > levels.car ?? .infinity
        return isAt(levels.car) || isAt(levels.floor) || couldBeUnsetCar || couldBeUnsetFloor
    }

    private var staleAt: Duration? {
        isHeld ? nil : readings.suffix(Self.fewestReadings).first.map { $0.at + Self.freshness }
    }
}
