/// Whether the messages of one arrival reached the hub in time, as seen from outside it.
final class ArrivalRecord {
    var wasDoorClosed = false
    private var farAt: Time?
    private var arrivedAt: Time?
    private var (hasTag, wasInService, isInsideKnown, isBeaconKnown) = (false, false, false, false)

    var wasToldInTime: Bool {
        guard let farAt, let arrivedAt, farAt <= arrivedAt - minute else { return false }
        return hasTag ? wasInService && isInsideKnown : isBeaconKnown
    }

    func noteFar(_ now: Time) { farAt = farAt ?? now }
    func noteInside(lateBy lateness: Time) { isInsideKnown = isInsideKnown || lateness <= 10 * second }
    func noteBeacon(lateBy lateness: Time) { isBeaconKnown = isBeaconKnown || lateness <= 10 * second }
    func begin(at now: Time, hasTag: Bool, isInService: Bool) {
        (arrivedAt, self.hasTag, wasInService) = (now, hasTag, isInService)
    }
}
