import FoundationEssentials
import Glibc
import HubCore
import Services
import Templates

/// Where the sun stands at a place, by the Astronomical Almanac's short formulas, which are good to about a minute.
struct Sun {
    /// The elevation in degrees at which the sun's upper edge touches the horizon, with refraction.
    private static let sunriseElevation = -0.833
    private static let civilTwilight = -6.0

    let latitude: Double
    let longitude: Double
    /// The elevation above which the sun counts as up.
    var horizon = Sun.sunriseElevation

    /// Returns the sun's height above the horizon, in degrees.
    func elevation(at date: Date) -> Double {
        let (declination, hourAngle) = position(at: date)
        let place = latitude.radians
        return asin(sin(place) * sin(declination) + cos(place) * cos(declination) * cos(hourAngle)) / 1.0.radians
    }

    /// Returns the sun's direction, in degrees clockwise from the north.
    func azimuth(at date: Date) -> Double {
        let (declination, hourAngle) = position(at: date)
        let place = latitude.radians
        return 180 + atan2(sin(hourAngle), cos(hourAngle) * sin(place) - tan(declination) * cos(place)) / 1.0.radians
    }

    /// Sunrise or sunset of a local day. Nil where there is none. Far north a day's sunset can come after midnight.
    func event(isRising: Bool, day: Int) -> Date? {
        let turns = turningPoints(of: day)
        guard
            var (early, late) = zip(turns, turns.dropFirst()).first(where: {
                isUp(at: $0) != isRising && isUp(at: $1) == isRising
            })
        else { return nil }
        // Halving the interval also finds a sun that only grazes the horizon.
        while late.timeIntervalSince(early) > 1 {
            let middle = early + late.timeIntervalSince(early) / 2
            if isUp(at: middle) == isRising { late = middle } else { early = middle }
        }
        return Date(timeIntervalSince1970: late.timeIntervalSince1970.rounded(.up))
    }

    /// The sunrise and sunset that a condition compares `date` with. In polar day the sun rose long ago and sets in
    /// the far future. In polar night it is the other way round.
    func daylight(at date: Date) -> (sunrise: Date, sunset: Date) {
        let day = day(of: date)
        let hasLight = turningPoints(of: day).contains(where: isUp)
        return (
            event(isRising: true, day: day) ?? (hasLight ? .distantPast : .distantFuture),
            event(isRising: false, day: day) ?? (hasLight ? .distantFuture : .distantPast)
        )
    }

    /// Keeps `sun.sun` up to date, each minute.
    func show(on entity: Entity, engine: Engine) {
        entity.isFromClock = true
        // In polar night the search for the next sunrise goes through months, so its result is kept until then.
        var upcoming: [String: Range<Date>] = [:]
        let twilight = Sun(latitude: latitude, longitude: longitude, horizon: Self.civilTwilight)
        func update() {
            let now = engine.hub.now.date
            let events: [String: (Int) -> Date?] = [
                "next_rising": { event(isRising: true, day: $0) }, "next_setting": { event(isRising: false, day: $0) },
                "next_dawn": { twilight.event(isRising: true, day: $0) },
                "next_dusk": { twilight.event(isRising: false, day: $0) },
                "next_noon": { turningPoints(of: $0)[1] }, "next_midnight": { turningPoints(of: $0)[2] },
            ]
            var attributes: [String: JSON] = [
                "elevation": .number((elevation(at: now) * 100).rounded() / 100),
                "azimuth": .number((azimuth(at: now) * 100).rounded() / 100),
                "rising": .bool(position(at: now).hourAngle < 0),
            ]
            for (name, event) in events {
                if upcoming[name]?.contains(now) != true {
                    upcoming[name] = WallTime.next(after: now, event).map { now..<$0 }
                }
                attributes[name] = JSON(upcoming[name]?.upperBound.rfc3339)
            }
            entity.attributes = attributes
            entity.state = isUp(at: now) ? "above_horizon" : "below_horizon"
        }
        engine.hub.onStart {
            update()
            Schedule(for: Watch(engine), isDaily: false, next: Date.nextMinute, action: update)
        }
    }

    private func isUp(at date: Date) -> Bool { elevation(at: date) > horizon }

    /// When the sun is lowest before a day, highest on it, and lowest after it.
    private func turningPoints(of day: Int) -> [Date] {
        let noons = [day - 1, day].map { day in
            let date = WallTime(day: day, second: 12 * 3600).date
            return date - position(at: date).hourAngle / (2 * .pi) * 86400
        }
        return [noons[0] + 43200, noons[1], noons[1] + 43200]
    }

    /// The day changes at midnight, as in Home Assistant. But if the sun is up at midnight, it changes when the sun is
    /// lowest, or else the time between midnight and a late sunset would count as night.
    private func day(of date: Date) -> Int {
        let today = WallTime(date).day
        let turns = turningPoints(of: today)
        if date < turns[0], isUp(at: WallTime(day: today, second: 0).date) { return today - 1 }
        return date >= turns[2] && isUp(at: WallTime(day: today + 1, second: 0).date) ? today + 1 : today
    }

    /// Returns the sun's position in radians. The hour angle is 0 at noon, and negative before.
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

extension Sun {
    /// The sun over the fence `home`, if there is one.
    static func atHome(in hub: Context) -> Sun? {
        Place.home(in: hub).map { Sun(latitude: $0.latitude, longitude: $0.longitude) }
    }
}
