/// OwnTracks on a phone that drifts, goes offline, and delivers late, twice or out of order.
final class Phone {
    private let topic: String
    private let network: Network
    private var offlineUntil: Time = 0
    private var isInside = true
    private var hearsBeacon = false
    /// Metres north of home.
    private(set) var place = 0

    /// When it came home from afar, and when the hub first heard of it being home.
    private var homecoming: (at: Time, toldAt: Time?)?

    /// The hub has only just learnt, if at all, of a homecoming that is long past.
    var wasMissed: Bool {
        homecoming.map { world.now - ($1 ?? world.now) < 11 * minute && ($1 ?? world.now) - $0 > minute } ?? false
    }

    private var isOnATrip = false
    private var (reachedBeaconAt, strayedAt) = (-day, -day)

    /// The hub takes an `enter` for a minute, and the door may take a while to come to rest.
    var hasJustReachedTheBeacon: Bool { world.now - reachedBeaconAt < 100 * second }
    var hasStrayed: Bool { world.now - strayedAt < hour }

    private var world: World { network.world }
    private var stamp: Int { World.epoch + world.now / second }

    init(_ name: String, network: Network) { (topic, self.network) = ("owntracks/\(name)/phone", network) }

    /// A sleeping phone may not answer the hub's question.
    func take(_ topic: String) { if topic == self.topic + "/cmd", world.chance(0.7) { move(to: place) } }

    func goOffline(for length: Time) { offlineUntil = max(offlineUntil, world.now + length) }

    /// `delivered` is told how late the hub got it, if it did.
    func move(to metres: Int, speed: Int = 0, delivered: @escaping (_ lateness: Time) -> Void = { _ in }) {
        if metres >= 1000 || speed >= 25 { (isOnATrip, homecoming) = (true, nil) }
        if metres < 150, exchange(&isOnATrip, with: false) { homecoming = (world.now, nil) }
        place = metres
        report(metres + world.between(-15, 15), accuracy: world.between(5, 40), speed: speed, delivered: delivered)
    }

    /// Wi-Fi positioning places it in another street, and is sure of it.
    func stray() {
        strayedAt = world.now
        report(world.between(1000, 5000), accuracy: 65)
    }

    /// Indoors a fix wanders, and now and then claims to be better than it is.
    func drift() {
        let isBad = world.chance(0.1)
        report(
            place + (isBad ? world.between(100, 600) : world.between(0, 80)),
            accuracy: world.between(10, isBad ? 400 : 65))
    }

    func report(_ metres: Int, accuracy: Int, speed: Int = 0, delivered: @escaping (Time) -> Void = { _ in }) {
        let position = #""lat":\#(47.1 + Double(metres) / 111_195),"lon":8.2,"acc":\#(accuracy),"tst":\#(stamp)"#
        if accuracy < 100, isInside != (metres < 100) {
            isInside.toggle()
            send(
                "/event",
                #"{"_type":"transition","t":"c","desc":"home","event":"\#(isInside ? "enter" : "leave")",\#(position)}"#
            )
        }
        send(
            "", #"{"_type":"location","vel":\#(speed),\#(position)}"#, saysHome: metres < 100 && accuracy < 200,
            delivered: delivered)
    }

    func hear(beacon isHeard: Bool, delivered: @escaping (Time) -> Void = { _ in }) {
        guard isHeard != hearsBeacon else { return }
        hearsBeacon = isHeard
        if isHeard { reachedBeaconAt = world.now }
        let event = #""event":"\#(isHeard ? "enter" : "leave")","tst":\#(stamp - 200),"created_at":\#(stamp)"#
        send(
            "/event", #"{"_type":"transition","t":"b","desc":"driveway",\#(event)}"#, saysHome: isHeard,
            delivered: delivered)
    }

    private func send(
        _ suffix: String, _ payload: String, saysHome: Bool = false, delivered: @escaping (Time) -> Void = { _ in }
    ) {
        let made = world.now
        func attempt() {
            guard world.now >= offlineUntil, network.isBrokerUp else {
                return world.after(max(offlineUntil - world.now, 0) + world.between(second, 2 * minute), attempt)
            }
            guard network.publish(topic + suffix, payload, retain: suffix.isEmpty) else { return }
            if saysHome, let (at, toldAt) = homecoming, made >= at { homecoming = (at, toldAt ?? world.now) }
            delivered(world.now - made)
        }
        guard !world.chance(0.005) else { return }
        world.after(
            world.chance(0.03) ? world.between(10 * second, 15 * minute) : world.between(200, 4 * second), attempt)
        if world.chance(0.02) { world.after(world.between(second, 10 * minute), attempt) }
    }
}
