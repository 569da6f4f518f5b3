import FoundationEssentials
import Signals

/// Keeps one phone's late reports from undoing its newer ones, for one fence.
///
/// After each crossing an iPhone sends its last fix, which is a little older than the crossing. That fix may be the only
/// sign that the person is driving, so it counts, as long as it does not contradict the crossing.
struct ReportOrder {
    /// How much older than a crossing its fix may be.
    private static let longestLag: TimeInterval = 120

    /// The time of the newest report of any kind.
    private(set) var newest: Date
    /// Fixes from before this time say nothing new.
    private var floor: Date
    private var crossing: FenceReport?

    init(newest: Date) { (self.newest, floor) = (newest, newest) }

    /// `side` is what the report says of this fence, if anything. Returns what is to be passed on.
    mutating func take(_ report: PhoneReport, side: FenceReport?) -> FenceReport? {
        guard case .position = report.content else {
            guard report.time >= newest else { return nil }
            newest = report.time
            guard let side else { return nil }
            floor = max(floor, crossing?.time ?? floor)
            crossing = side
            return side
        }
        guard report.time >= max(floor, newest - Self.longestLag) else { return nil }
        (floor, newest) = (report.time, max(newest, report.time))
        guard let side, let crossing, crossing.time > side.time else { return side }
        guard side.isInside == crossing.isInside else { return nil }
        return FenceReport(
            isInside: side.isInside, distance: side.distance, isDriving: side.isDriving, time: crossing.time,
            isRetained: side.isRetained)
    }
}
