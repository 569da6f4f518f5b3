import FoundationEssentials
import HubCore

extension Date {
    var milliseconds: Int { Int((timeIntervalSince1970 * 1000).rounded(.down)) }

    init(milliseconds: Int) { self.init(timeIntervalSince1970: Double(milliseconds) / 1000) }
}

/// A number's lowest, mean and highest value over one hour. The mean is weighted by time.
struct Hourly {
    static let length = 3_600_000

    let (low, mean, high): (Double, Double, Double)
}

/// A state, from a moment until the next point.
struct Point {
    /// Milliseconds since 1970.
    var time: Int
    /// The state, or nil while nothing was recorded, as when the hub was down.
    var state: String?
    var hourly: Hourly?

    var bounds: (low: Double, high: Double)? { hourly.map { ($0.low, $0.high) } ?? JSON(state).number.map { ($0, $0) } }
}

/// Gathers one entity's points for a span of time, oldest first, in bounded memory.
struct Series {
    static let mostRows = 200_000
    /// A series of over `mostUnthinned` points is thinned to the peaks of `sliceCount` equal slices of its span.
    private static let (mostUnthinned, sliceCount) = (1000, 300)

    /// The points of one slice of time that must survive thinning.
    private struct Slice {
        private var lowest: (point: Point, value: Double)?
        private var highest: (point: Point, value: Double)?
        private var words: [Point] = []
        private var last: Point?

        mutating func add(_ point: Point) {
            last = point
            guard let bounds = point.bounds else {
                if words.count < 3, !words.contains(where: { $0.state == point.state }) { words.append(point) }
                return
            }
            if bounds.low < lowest?.value ?? .infinity { lowest = (point, bounds.low) }
            if bounds.high > highest?.value ?? -.infinity { highest = (point, bounds.high) }
        }

        var points: [Point] {
            let peaks = [lowest, highest].compactMap(\.self).map { point, value in
                point.hourly == nil
                    ? point : Point(time: point.time, state: JSON.number(value).text, hourly: point.hourly)
            }
            return (peaks + words + [last].compactMap { $0?.hourly == nil ? $0 : nil }).sorted(by: \.time)
        }
    }

    let span: Range<Int>
    private let thins: Bool
    /// Whether the archive has ever had this entity.
    var isKnown = false
    /// The units that the entity has had, oldest first. Numbers are converted to the last.
    var units: [Point] = []
    private(set) var isOverfull = false
    private(set) var gaps: [Range<Int>] = []
    private var whole: [Point]? = []
    private var slices: [Int: Slice] = [:]
    /// The point that holds until the next comes. Before the first, nothing is known.
    private var standing: Point

    init(span: Range<Int>, thins: Bool) {
        self.span = span
        self.thins = thins
        standing = Point(time: span.lowerBound)
    }

    var isThinned: Bool { whole == nil }

    var points: [Point] {
        let thinned = slices.sorted(by: \.key).flatMap(\.value.points)
        return whole
            ?? thinned.indices.filter {
                $0 == 0
                    || (thinned[$0].time, thinned[$0].state ?? "") != (
                        thinned[$0 - 1].time, thinned[$0 - 1].state ?? ""
                    )
            }.map { thinned[$0] }
    }

    /// The points and the gaps together.
    var changes: [(time: Date, state: String?)] {
        (gaps.map { Point(time: $0.lowerBound) } + points).sorted(by: \.time).map {
            (Date(milliseconds: $0.time), $0.state)
        }
    }

    var csv: [String] {
        let rows = (points + gaps.filter { $0.lowerBound > span.lowerBound }.map { Point(time: $0.lowerBound) }).sorted(
            by: \.time)
        return ["time,state,min,max,utc_offset"]
            + rows.map { point in
                let bounds = [point.hourly?.low, point.hourly?.high].map { $0.map { JSON.number($0).text } ?? "" }
                let time = Date(milliseconds: point.time)
                // The offset tells apart the two hours of a night in which the clocks go back.
                let offset = JSON.number(Double(LocalTime.offset(at: time.wholeSeconds)) / 3600).text
                return ([LocalTime.text(time), point.state ?? ""] + bounds + [offset]).csvLine
            }
    }

    /// The last point from before the span gives the state at its start.
    mutating func add(_ recorded: Point) {
        let point = converted(recorded)
        guard point.time < span.upperBound,
            point.state != standing.state || point.hourly != nil || standing.hourly != nil
        else { return }
        if point.time > span.lowerBound { keepStanding(until: point.time) }
        (standing, standing.time) = (point, max(point.time, standing.time))
    }

    mutating func finish() { keepStanding(until: span.upperBound) }

    private func converted(_ point: Point) -> Point {
        guard units.count > 1, let own = (units.last { $0.time <= point.time } ?? units.first)?.state,
            let shown = units.last?.state,
            own != shown, let number = JSON(point.state).number, let convert = UnitConversion(from: own, to: shown)
        else { return point }
        let hourly = point.hourly.map { Hourly(low: convert($0.low), mean: convert($0.mean), high: convert($0.high)) }
        return Point(time: point.time, state: JSON.number(convert(number)).text, hourly: hourly)
    }

    private mutating func keepStanding(until end: Int) {
        guard standing.state != nil else {
            if end > standing.time, gaps.count < Self.mostUnthinned { gaps.append(standing.time..<end) }
            return
        }
        if thins {
            slices[(standing.time - span.lowerBound) / (span.count / Self.sliceCount + 1), default: Slice()].add(
                standing)
        }
        whole?.append(standing)
        guard whole?.count ?? 0 > (thins ? Self.mostUnthinned : Self.mostRows) else { return }
        (whole, isOverfull) = (nil, !thins)
    }
}
