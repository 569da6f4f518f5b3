import FoundationEssentials
import HubCore
import Services
import Signals

/// How someone travels, slowest first.
enum Means: String, CaseIterable, Comparable {
    case anything, bicycle, car

    static func < (a: Means, b: Means) -> Bool { allCases.firstIndex(of: a) ?? 0 < allCases.firstIndex(of: b) ?? 0 }
}

/// Judges from a phone's latest fixes how its owner has come home. docs/arrival.md says how well that works.
struct LastStretch {
    private struct Fix {
        let time: Date
        /// A circle round the position, whose radius is the accuracy.
        let place: Place
        /// The speed that the phone reported, in km/h.
        var speed: Double?
    }

    struct Verdict: Equatable {
        /// The fastest means of travel for which there is evidence.
        let means: Means
        /// A clause, such as "the last 300 m took 4 minutes".
        let evidence: String
    }

    /// A speed in km/h, from when it was held, and how far from home it ended.
    private struct Measure {
        let speed: Double
        let since: Date
        let metresLeft: Double
        let evidence: String
    }

    /// The length of the last stretch. It allows for a red light or a slow drive, but not for a walk from a bus stop.
    private static let (lastSeconds, lastMetres) = (210.0, 250.0)
    /// A car may crawl at the end, but somewhere in this time it has outrun a bicycle.
    private static let approachSeconds = 600.0
    private static let (fasterThanWalking, fasterThanCycling, fasterThanAnyCar) = (8.0, 21.0, 200.0)
    /// One reading can be a spike, so alone it counts only for this long.
    private static let readingSeconds = 90.0
    /// The shortest leg, in metres. Over a shorter one, the error of two fixes looks like speed.
    private static let shortestLeg = 60.0
    private static let (satelliteAccuracy, worstAccuracy) = (30.0, 100.0)
    /// A beacon is heard some 30 m before and beyond the garage.
    private static let beaconAccuracy = 60.0
    private static let mostFixes = 200

    private let garage: Place
    /// The phone's latest fixes, oldest first. They are never stored.
    private var fixes: [Fix] = []
    private var activity: (kind: PhoneReport.Activity, time: Date)?

    init(home: Place) {
        garage = Place(name: home.name, latitude: home.latitude, longitude: home.longitude, radius: Self.beaconAccuracy)
    }

    mutating func take(_ report: PhoneReport) {
        guard case .position(let latitude, let longitude, let accuracy, _) = report.content else { return }
        let sentAt = report.sentAt ?? report.time
        // The motion sensors take a while to notice that a walker has driven off.
        let isOutdated =
            report.activity == .onFoot && report.speed ?? 0 >= Self.fasterThanCycling && sentAt == report.time
        if let kind = report.activity, sentAt >= activity?.time ?? .distantPast {
            activity = isOutdated ? nil : (kind, sentAt)
        }
        guard accuracy <= Self.worstAccuracy, !fixes.contains(where: { $0.time == report.time }) else { return }
        let place = Place(name: "", latitude: latitude, longitude: longitude, radius: accuracy)
        fixes.insert(
            Fix(time: report.time, place: place, speed: report.speed),
            at: fixes.firstIndex { $0.time > report.time } ?? fixes.endIndex)
        if fixes.count > Self.mostFixes { fixes.removeFirst() }
    }

    /// Whether the motion sensors have spoken on this approach, but not lately. They will with the next fix.
    func expectsActivity(at arrival: Date) -> Bool {
        activity.map { (15...Self.approachSeconds).contains(arrival.timeIntervalSince($0.time)) } ?? false
    }

    /// Returns the verdict of the phone's motion sensors, or nil unless they have reported lately.
    func judgeByMotionSensors(arrival: Date) -> Verdict? {
        guard let activity, abs(arrival.timeIntervalSince(activity.time)) <= Self.readingSeconds else { return nil }
        return switch activity.kind {
        case .onFoot: Verdict(means: .anything, evidence: "their phone says that they came on foot")
        case .cycling: Verdict(means: .bicycle, evidence: "their phone says that they cycled")
        case .driving: Verdict(means: .car, evidence: "their phone says that they drove")
        }
    }

    /// `arrival` is the phone's time for hearing the beacon.
    func judge(arrival: Date) -> Verdict {
        if let verdict = judgeByMotionSensors(arrival: arrival) { return verdict }
        let approach = withoutJumps(fixes.filter { (arrival - Self.approachSeconds...arrival + 2).contains($0.time) })
        let legs = legs(of: approach + [Fix(time: arrival, place: garage)])
        let readings = readings(of: approach)
        let last =
            legs.filter { $0.since >= arrival - Self.lastSeconds && $0.speed >= Self.fasterThanWalking }
            + readings.filter { $0.since >= arrival - Self.readingSeconds && $0.speed >= Self.fasterThanCycling }
        guard let best = last.filter({ $0.metresLeft <= Self.lastMetres }).max(by: { $0.speed < $1.speed }) else {
            return Verdict(means: .anything, evidence: slowness(of: approach, arrival: arrival))
        }
        // Among many readings, the highest is often a spike.
        let believed = readings.map(\.speed).sorted().dropLast(readings.count >= 5 ? 1 : 0)
        let top = (legs.map(\.speed) + believed).max() ?? 0
        guard top >= Self.fasterThanCycling else {
            return Verdict(means: .bicycle, evidence: "they went no faster than \(Int(top)) km/h, like a bicycle")
        }
        return Verdict(means: .car, evidence: best.evidence)
    }

    /// A Wi-Fi fix can put a walker back down the street, from where the rest of the way looks fast.
    private func withoutJumps(_ fixes: [Fix]) -> [Fix] {
        fixes.reduce(into: []) { kept, fix in
            let setback = kept.last.map { Self.distance(garage, fix.place) - Self.distance(garage, $0.place) } ?? 0
            if fix.place.radius <= Self.satelliteAccuracy || setback < Self.shortestLeg { kept.append(fix) }
        }
    }

    /// Returns the legs of the way. Each runs from a fix to the first one that is surely `shortestLeg` away.
    private func legs(of fixes: [Fix]) -> [Measure] {
        fixes.indices.compactMap { index in
            let start = fixes[index]
            func metres(to end: Fix) -> Double {
                Self.distance(start.place, end.place) - (start.place.radius + end.place.radius) / 2
            }
            guard let end = fixes[index...].first(where: { $0.time > start.time && metres(to: $0) >= Self.shortestLeg })
            else { return nil }
            let speed = 3.6 * metres(to: end) / end.time.timeIntervalSince(start.time)
            guard speed <= Self.fasterThanAnyCar else { return nil }
            return Measure(
                speed: speed, since: start.time, metresLeft: Self.distance(garage, end.place),
                evidence: "they covered \(Self.rounded(metres(to: end))) m of the last stretch at \(Int(speed)) km/h")
        }
    }

    private func readings(of fixes: [Fix]) -> [Measure] {
        fixes.compactMap { fix in
            guard let speed = fix.speed, speed <= Self.fasterThanAnyCar else { return nil }
            let metres = Self.distance(garage, fix.place)
            return Measure(
                speed: speed, since: fix.time, metresLeft: metres,
                evidence: "their phone reported \(Int(speed)) km/h, \(Self.rounded(metres)) m from home")
        }
    }

    /// Tells of the longest way to the garage that was all slow.
    private func slowness(of fixes: [Fix], arrival: Date) -> String {
        let ways = fixes.map { (metres: Self.distance(garage, $0.place), seconds: arrival.timeIntervalSince($0.time)) }
        let slow = ways.filter {
            (50...350).contains($0.metres) && 3.6 * $0.metres < Self.fasterThanWalking * $0.seconds
        }
        guard let (metres, seconds) = slow.max(by: { $0.metres < $1.metres }) else {
            return "their phone reported too little of the last stretch to tell how they came"
        }
        let time = seconds < 90 ? "\(Int(seconds)) seconds" : "\(Int((seconds / 60).rounded())) minutes"
        return "the last \(Self.rounded(metres)) m took \(time)"
    }

    private static func distance(_ a: Place, _ b: Place) -> Double {
        a.distance(toLatitude: b.latitude, longitude: b.longitude)
    }

    private static func rounded(_ metres: Double) -> Int { Int((metres / 10).rounded()) * 10 }
}
