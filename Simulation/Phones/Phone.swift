/// What OwnTracks does with the events of the phone's system. The two apps differ in nearly all of it.
protocol TrackingApp: AnyObject {
    /// How long the system may take to notice that the fence was crossed.
    var longestFenceDelay: Time { get }
    /// The system has a new fix, which the app may or may not be told of.
    func consider(_ fix: Fix)
    func crossFence(entering: Bool, seenIn fix: Fix)
    func crossBeacon(entering: Bool)
    func enterOuterRegion()
    func rest()
    func comeToRest()
    func answerRequest()
}

/// A phone that is carried about, drifts, goes offline, and delivers late, twice or out of order.
final class Phone {
    /// The trip by car that is under way.
    var trip: ArrivalRecord?
    private let topic: String
    private let network: Network
    private var app: (any TrackingApp)?
    private var offlineUntil: Time = 0
    /// As the system believes.
    private var isInsideFence = true
    private var hearsBeacon = false
    private var leg = (from: 10, to: 10, speed: 0, start: 0, end: 0)
    private var isSampling = false
    private let hasOuterRegion: Bool

    /// When it came home from afar, and when the hub first heard of it being home.
    private var homecoming: (at: Time, toldAt: Time?)?

    /// The hub has only just learnt, if at all, of a homecoming that is long past.
    var wasMissed: Bool {
        homecoming.map { world.now - ($1 ?? world.now) < 11 * minute && ($1 ?? world.now) - $0 > minute } ?? false
    }

    private var isOnATrip = false
    /// When the hub first heard of the phone being at home after its last stray fix.
    private var strayMendedAt: Time? = -day
    private var (reachedBeaconAt, strayedAt) = (-day, -day)

    /// The hub takes an `enter` for a minute, and the door may take a while to come to rest.
    var hasJustReachedTheBeacon: Bool { world.now - reachedBeaconAt < 100 * second }
    /// A stray fix has misled the hub, and no later one has put that right in time.
    var hasStrayed: Bool { world.now - strayedAt < hour || strayMendedAt.map { world.now - $0 < 11 * minute } ?? true }

    var world: World { network.world }
    /// In km/h.
    var speed: Int { world.now < leg.end ? leg.speed : 0 }
    /// Metres north of home.
    var place: Int {
        world.now >= leg.end ? leg.to : leg.from + (leg.to - leg.from) * (world.now - leg.start) / (leg.end - leg.start)
    }

    init(_ name: String, isAndroid: Bool, hasOuterRegion: Bool, network: Network) {
        self.hasOuterRegion = hasOuterRegion
        (topic, self.network) = ("owntracks/\(name)/phone", network)
        app = isAndroid ? AndroidApp(phone: self) : IOSApp(phone: self)
        network.subscribe(topic + "/cmd") { [self] command in
            guard world.now >= offlineUntil else { return }
            if command.text.contains("setConfiguration") { app?.rest() } else { app?.answerRequest() }
        }
    }

    static func time(toCover metres: Int, speed: Int) -> Time { abs(metres) * 3600 / speed }

    func goOffline(for length: Time) { offlineUntil = max(offlineUntil, world.now + length) }

    // MARK: Where it is

    func travel(to metres: Int, speed: Int, then next: @escaping () -> Void = {}) {
        let (from, start) = (place, world.now)
        leg = (from, metres, speed, start, start + Self.time(toCover: metres - from, speed: speed))
        if metres >= 1000 || speed >= 25 { (isOnATrip, homecoming) = (true, nil) }
        if (from < Fix.fenceRadius) != (metres < Fix.fenceRadius) {
            world.after(Self.time(toCover: from - Fix.fenceRadius, speed: speed)) { [self] in
                if metres < from, exchange(&isOnATrip, with: false) { homecoming = (world.now, nil) }
                world.after(world.between(2 * second, app?.longestFenceDelay ?? 0), checkFence)
            }
        }
        if hasOuterRegion, from >= Fix.outerRadius, metres < Fix.outerRadius {
            let lag = world.chance(0.1) ? world.between(minute, 3 * minute) : world.between(5 * second, 40 * second)
            world.after(Self.time(toCover: from - Fix.outerRadius, speed: speed) + lag) { self.app?.enterOuterRegion() }
        }
        world.after(leg.end - start, next)
        if !exchange(&isSampling, with: true) { world.after(world.between(0, minute), sample) }
    }

    /// In the open, most fixes come from satellites, some from Wi-Fi, and a few from masts alone.
    func takeFix() -> Fix {
        let isFromSatellites = world.chance(0.6)
        let accuracy = isFromSatellites ? world.between(5, 40) : world.chance(0.05) ? 1414 : world.between(20, 100)
        return Fix(
            metres: place + world.between(-accuracy, accuracy) / 2, accuracy: accuracy,
            speed: isFromSatellites ? speed : nil, time: world.now)
    }

    /// Indoors a fix wanders, and now and then claims to be better than it is.
    func takeIndoorFix() -> Fix {
        let isBad = world.chance(0.1)
        return Fix(
            metres: place + (isBad ? world.between(100, 600) : world.between(0, 80)),
            accuracy: world.between(10, isBad ? 400 : 65), time: world.now)
    }

    func drift() { believe(takeIndoorFix()) }

    /// Wi-Fi positioning places it in another street, and is sure of it.
    func stray() {
        (strayedAt, strayMendedAt) = (world.now, nil)
        believe(Fix(metres: world.between(1000, 5000), accuracy: 65, time: world.now))
    }

    func hear(beacon isHeard: Bool) {
        guard exchange(&hearsBeacon, with: isHeard) != isHeard else { return }
        if isHeard { reachedBeaconAt = world.now }
        app?.crossBeacon(entering: isHeard)
    }

    /// A wrong fix can cross the fence, until the system takes a better one.
    private func believe(_ fix: Fix) {
        app?.consider(fix)
        guard fix.accuracy < 100, fix.isInsideFence != isInsideFence else { return }
        isInsideFence.toggle()
        app?.crossFence(entering: isInsideFence, seenIn: fix)
        world.after(world.between(minute, 30 * minute)) { [self] in
            app?.consider(takeFix())
            checkFence()
        }
    }

    private func checkFence() {
        guard isInsideFence != (place < Fix.fenceRadius) else { return }
        isInsideFence.toggle()
        app?.crossFence(entering: isInsideFence, seenIn: takeFix())
    }

    /// The system takes a fix a minute, until the phone has rested for five.
    private func sample() {
        app?.consider(takeFix())
        isSampling = world.now < leg.end + 5 * minute
        if isSampling { world.after(minute, sample) } else { app?.comeToRest() }
    }

    // MARK: What reaches the hub

    /// Reports that are made together travel together.
    func send(_ reports: [Report]) {
        func attempt() {
            guard world.now >= offlineUntil, network.isBrokerUp else {
                return world.after(max(offlineUntil - world.now, 0) + world.between(second, 2 * minute), attempt)
            }
            for report in reports
            where network.publish(topic + report.suffix, report.payload, retain: report.suffix.isEmpty) {
                noteDelivery(of: report)
            }
        }
        guard !world.chance(0.005) else { return }
        world.after(
            world.chance(0.03) ? world.between(10 * second, 15 * minute) : world.between(200, 4 * second), attempt)
        if world.chance(0.02) { world.after(world.between(second, 10 * minute), attempt) }
    }

    private func noteDelivery(of report: Report) {
        trip?.note(report, deliveredAt: world.now)
        if report.news == .home || report.news == .beacon, report.time > strayedAt {
            strayMendedAt = strayMendedAt ?? world.now
        }
        guard report.news == .home || report.news == .beacon, let (at, toldAt) = homecoming else { return }
        if report.time >= at { homecoming = (at, toldAt ?? world.now) }
    }
}
