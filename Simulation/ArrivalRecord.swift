/// Whether the messages of one arrival reached the hub in time, as seen from outside it.
final class ArrivalRecord {
    var wasDoorClosed = false
    private let leftAt: Time
    /// When the hub was first told of the trip, and then of the phone being inside the fence and at the beacon.
    private var toldAt: (trip: Time?, home: Time?, beacon: Time?)
    private var arrivedAt: Time?
    private let needsSpeed: Bool
    /// The time of the newest fix with a car's speed of which the hub was told before the beacon.
    private var droveAt: Time = -day
    private var (hasTag, wasInService) = (false, false)

    var wasToldInTime: Bool {
        guard let trip = toldAt.trip, let arrivedAt, trip <= arrivedAt - minute else { return false }
        guard !needsSpeed || droveAt >= arrivedAt - 35 * second else { return false }
        return (hasTag ? toldAt.home : toldAt.beacon) ?? .max <= arrivedAt + 10 * second && (wasInService || !hasTag)
    }

    init(leftAt: Time, needsSpeed: Bool) { (self.leftAt, self.needsSpeed) = (leftAt, needsSpeed) }

    func note(_ report: Report, deliveredAt now: Time) {
        guard report.time >= leftAt else { return }
        if report.speed >= 25, toldAt.beacon == nil { droveAt = max(droveAt, report.time) }
        switch report.news {
        case .trip: toldAt.trip = toldAt.trip ?? now
        case .home: if report.time > toldAt.trip ?? .max { toldAt.home = toldAt.home ?? now }
        case .beacon: if report.time >= arrivedAt ?? .max { toldAt.beacon = toldAt.beacon ?? now }
        case .nothing: break
        }
    }

    func begin(at now: Time, hasTag: Bool, isInService: Bool) {
        (arrivedAt, self.hasTag, wasInService) = (now, hasTag, isInService)
    }
}
