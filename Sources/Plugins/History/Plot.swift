import FoundationEssentials
import HubCore

/// A series for the terminal: bars for a number, and a list of changes for anything else.
struct Plot {
    private static let (width, height, mostLines) = (60, 8, 40)

    private let series: Series
    private let points: [Point]
    private let unit: String

    init(_ series: Series, unit: String?) {
        (self.series, self.unit) = (series, unit.map { " \($0.printable)" } ?? "")
        points = (series.points + series.gaps.map { Point(time: $0.lowerBound) }).sorted(by: \.time)
    }

    var text: String {
        guard points.contains(where: { $0.state != nil }) else { return "Nothing was recorded in that time." }
        let bounds = points.compactMap(\.bounds)
        guard let low = bounds.map(\.low).min(), let high = bounds.map(\.high).max() else { return list }
        // The bounds are halved, so that the widest span is still a finite number.
        let span = high / 2 - low / 2
        let eighths = columns.map {
            $0.map { span > 0 ? 1 + Int(($0 / 2 - low / 2) / span * Double(8 * Self.height - 1)) : 1 } ?? 0
        }
        let top = JSON.number(high).text + unit
        let bottom = JSON.number(low).text + unit
        let blocks = Array(" ▁▂▃▄▅▆▇█")
        let bars = (0..<Self.height).reversed().map { row in
            [
                row == 0 ? bottom : row == Self.height - 1 ? top : "",
                "│" + String(eighths.map { blocks[min(max($0 - 8 * row, 0), 8)] }),
            ]
        }
        let from = Self.time(series.span.lowerBound)
        let until = Self.time(series.span.upperBound)
        return Listing.aligned(
            bars + [
                ["", from + String(repeating: " ", count: max(1, Self.width + 1 - from.count - until.count)) + until]
            ])
    }

    /// The highest value in each column's share of the time.
    private var columns: [Double?] {
        var columns = [Double?](repeating: nil, count: Self.width)
        func column(_ time: Int) -> Int { (time - series.span.lowerBound) * Self.width / series.span.count }
        for (point, end) in zip(points, points.dropFirst().map(\.time) + [series.span.upperBound]) {
            guard let high = point.bounds?.high else { continue }
            for index in column(point.time)...column(max(point.time, end - 1)) {
                columns[index] = max(columns[index] ?? high, high)
            }
        }
        return columns
    }

    private var list: String {
        let rows = points.drop { $0.state == nil }.map { [Self.time($0.time), $0.state ?? "(not recorded)"] }
        let isWhole = rows.count <= Self.mostLines && !series.isThinned
        return (isWhole ? "" : "There are more changes than these. --csv gives all.\n")
            + Listing.aligned(rows.suffix(Self.mostLines))
    }

    private static func time(_ milliseconds: Int) -> String { LocalTime.text(Date(milliseconds: milliseconds)) }
}
