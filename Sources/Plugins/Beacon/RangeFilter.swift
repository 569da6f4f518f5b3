import Glibc

/// Smooths noisy distances with a Kalman filter on their logarithm, where a signal's noise is even and no distance
/// can be negative. Far away a step changes little, so it smooths more there.
public struct RangeFilter {
    /// How fast a beacon is taken to move, in metres a second. Chosen on two recorded walks; see docs/performance.md.
    private static let speed = 1.0
    /// One reading is off by about 6 dB, which is a factor of two.
    private static let readingVariance = 0.48
    /// Walls and bodies add about 3 dB that no averaging removes.
    private static let shadowVariance = 0.12

    private var logMetres: Double
    private var variance = readingVariance
    private(set) var updated: Duration
    private(set) var readings = 1

    public var metres: Double { exp(logMetres) }
    /// How far off the distance may be: about one standard deviation, in metres.
    var uncertainty: Double { metres * sinh((variance + Self.shadowVariance).squareRoot()) }

    init(metres: Double, at now: Duration) {
        logMetres = Self.logarithm(metres)
        updated = now
    }

    mutating func take(metres reading: Double, at now: Duration) {
        let drift = Self.speed / max(metres, 1)
        variance += drift * drift * ((now - updated) / .seconds(1))
        let gain = variance / (variance + Self.readingVariance)
        logMetres += gain * (Self.logarithm(reading) - logMetres)
        variance *= 1 - gain
        readings += 1
        updated = now
    }

    /// The distance at which a signal has faded from `power` at 1 m to `rssi`, as it does in free space.
    public static func metres(rssi: Double, power: Double) -> Double { pow(10, (power - rssi) / 20) }

    /// The signal of most beacons at 1 m, in dBm.
    static let usualPower = -59.0

    private static func logarithm(_ metres: Double) -> Double { log(min(max(metres, 0.1), 1000)) }
}

extension RangeFilter? {
    /// The first reading starts the filter.
    public mutating func take(metres: Double, at now: Duration) {
        if self?.take(metres: metres, at: now) == nil { self = RangeFilter(metres: metres, at: now) }
    }
}
