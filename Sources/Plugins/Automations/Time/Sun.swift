import FoundationEssentials
import Glibc
import HubCore

/// Where the sun stands at a place, by the Astronomical Almanac's short formulas, which are good to about a minute.
struct Sun {
    /// Degrees at which its upper edge touches the horizon, with refraction.
    private static let horizon = -0.833

    let latitude: Double
    let longitude: Double

    /// Degrees above the horizon.
    func elevation(at date: Date) -> Double {
        let (declination, hourAngle) = position(at: date)
        let place = latitude.radians
        return asin(sin(place) * sin(declination) + cos(place) * cos(declination) * cos(hourAngle)) / 1.0.radians
    }

    /// Sunrise or sunset on a local day. Nil where there is none.
    func event(isRising: Bool, day: Int) -> Date? {
        var date = WallTime(day: day, second: 12 * 3600).date
        date -= position(at: date).hourAngle / (2 * .pi) * 86400
        for _ in 0..<3 {
            let (declination, hourAngle) = position(at: date)
            let place = latitude.radians
            let cosine = (sin(Self.horizon.radians) - sin(place) * sin(declination)) / (cos(place) * cos(declination))
            guard abs(cosine) <= 1 else { return nil }
            date += remainder((isRising ? -1 : 1) * acos(cosine) - hourAngle, 2 * .pi) / (2 * .pi) * 86400
        }
        return Date(timeIntervalSince1970: date.timeIntervalSince1970.rounded())
    }

    /// Keeps `sun.sun` up to date, each minute.
    func show(on entity: Entity, engine: Engine) {
        func update() {
            let now = engine.hub.now.date
            func next(isRising: Bool) -> JSON {
                JSON(WallTime.next(after: now) { event(isRising: isRising, day: $0) }?.rfc3339)
            }
            entity.attributes = [
                "elevation": .number((elevation(at: now) * 100).rounded() / 100),
                "rising": .bool(position(at: now).hourAngle < 0),
                "next_rising": next(isRising: true), "next_setting": next(isRising: false),
            ]
            entity.state = elevation(at: now) > Self.horizon ? "above_horizon" : "below_horizon"
        }
        engine.hub.onStart {
            update()
            Schedule(for: Watch(engine), isDaily: false, next: Date.nextMinute, action: update)
        }
    }

    /// In radians. The hour angle is 0 at noon, and negative before.
    private func position(at date: Date) -> (declination: Double, hourAngle: Double) {
        let days = (date.timeIntervalSince1970 - 946_728_000) / 86400
        let anomaly = (357.529 + 0.98560028 * days).radians
        let ecliptic = (280.459 + 0.98564736 * days + 1.915 * sin(anomaly) + 0.02 * sin(2 * anomaly)).radians
        let tilt = (23.439 - 0.00000036 * days).radians
        let ascension = atan2(cos(tilt) * sin(ecliptic), cos(ecliptic))
        let sidereal = (280.46061837 + 360.98564736629 * days + longitude).radians
        return (asin(sin(tilt) * sin(ecliptic)), remainder(sidereal - ascension, 2 * .pi))
    }
}

extension Double {
    fileprivate var radians: Double { self * .pi / 180 }
}

extension Date {
    static func nextMinute(after date: Date) -> Date {
        Date(timeIntervalSince1970: ((date.timeIntervalSince1970 / 60).rounded(.down) + 1) * 60)
    }
}
