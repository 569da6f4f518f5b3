import FoundationEssentials
import Services
import Signals

/// Whether a phone can be within reach of a beacon at home, by its own newest fix.
struct Whereabouts {
    /// The fastest that a phone travels in a straight line, in metres a second. That is 200 km/h.
    private static let fastest = 55.0
    /// Metres that allow for the beacon's range, and for a fix that is worse than it claims.
    private static let margin = 300.0

    var home: Place?
    private var newest: PhoneReport.Fix?

    mutating func take(_ fix: PhoneReport.Fix) { if fix.time >= newest?.time ?? .distantPast { newest = fix } }

    func rulesOutHome(at time: Date) -> Bool {
        guard let home, let fix = newest else { return false }
        let least = home.distance(toLatitude: fix.latitude, longitude: fix.longitude) - home.radius - fix.accuracy
        return least > Self.margin + Self.fastest * abs(time.timeIntervalSince(fix.time))
    }
}
