import BuiltInPlugins
import HubCore

/// One house with its own fittings, two people, and bad luck.
final class Household {
    struct Fittings {
        let hasOpenSensor: Bool
        let hasBeamSensor: Bool
        let usesTags: Bool
        let closesIfLeftOpen: Bool

        private static let uuid = "5b1e7a90-3c42-4d8f-9a61-0e2f7c55d3b4"

        func tag(of person: Int) -> String? { usesTags ? "iBeacon:\(Self.uuid)-1-\(person)" : nil }

        var configuration: String {
            let tags = (0...1).map {
                "car\($0): {uuid: \(Self.uuid), major: 1, minor: \($0), heard_by: [{espresense: garage}]}"
            }
            let rules = (0...1).map {
                "p\($0): {person: p\($0), beacon: \(usesTags ? "car\($0)" : "driveway"), door: main}"
            }
            return """
                people: {p0: {owntracks: owntracks/p0/phone}, p1: {owntracks: owntracks/p1/phone}}
                geofence: {home: {latitude: 47.1, longitude: 8.2}}
                beacon: {\(usesTags ? tags.joined(separator: ", ") : "driveway: {uuid: \(Self.uuid), heard_by: phones}")}
                door_sensor: {reed: {mqtt: {topic: reed}}, top: {mqtt: {topic: top}}, beam: {mqtt: {topic: beam}}}
                lights: {ceiling: {mqtt: {topic: light}}}
                arrival: {\(rules.joined(separator: ", "))}
                garage:
                  main:
                    relay: {mqtt: {topic: relay}}
                    closed_sensor: reed
                    \(hasOpenSensor ? "" : "# ")open_sensor: top
                    \(hasBeamSensor ? "" : "# ")obstruction_sensor: beam
                    warning: {light: ceiling, buzzer: {mqtt: {topic: buzzer}}}
                    auto_close: 2m
                    close_if_left_open: \(closesIfLeftOpen ? "5m" : "off")
                    master_pin: 90817263

                """
        }
    }

    let world: World
    let fittings: Fittings
    let network: Network
    let opener: Opener
    let judge: Judge
    private let reeds: (bottom: Reed, top: Reed?, beam: Reed?)
    private var (powerCuts, inBeam, blocks) = (0, 0, 0)

    init(seed: Int, keepsTimeline: Bool) throws {
        world = World(seed: seed)
        fittings = Fittings(
            hasOpenSensor: world.chance(0.5), hasBeamSensor: world.chance(0.3), usesTags: world.chance(0.1),
            closesIfLeftOpen: world.chance(0.5))
        let setup = try Setup(path: "hubd.yaml", text: fittings.configuration, plugins: builtInPlugins)
        network = try Network(setup, world: world, keepsTimeline: keepsTimeline)
        opener = Opener(travel: world.between(10 * second, 14 * second), world: world)
        judge = Judge(seed: seed, fittings: fittings, opener: opener, network: network)
        reeds = (
            Reed("reed", isTouched: true, network: network),
            fittings.hasOpenSensor ? Reed("top", isTouched: false, network: network) : nil,
            fittings.hasBeamSensor ? Reed("beam", isTouched: true, network: network) : nil
        )
        opener.onChange = { [unowned self] in
            reeds.bottom.set(touched: opener.touchesBottom)
            reeds.top?.set(touched: opener.touchesTop)
            judge.doorMoved()
        }
    }

    func live(days: Int, until isDone: () -> Bool = { false }) {
        let people = (0...1).map { Person("p\($0)", tag: fittings.tag(of: $0), house: self) }
        judge.phones = people.map(\.phone)
        network.onMessage = { [judge] message in
            judge.take(message)
            for person in people { person.phone.take(message.topic) }
        }
        for number in 0...days {
            world.after(number * day) { [self] in
                for person in people { person.plan(dayOfWeek: number % 7) }
                if world.chance(0.03) { world.after(world.between(0, day), fail) }
                if world.chance(0.2) { world.after(world.between(0, day), reeds.bottom.rattle) }
                if world.chance(0.1) { world.after(world.between(9 * hour, 18 * hour), receiveGuest) }
            }
        }
        while world.now < days * day, !isDone() { network.step() }
    }

    // MARK: What people do to the door. They look first.

    func openByHand(then next: @escaping () -> Void) {
        guard !opener.isAtRestOpen else { return next() }
        if opener.motion != .up { press() }
        world.after(3 * second) { self.openByHand(then: next) }
    }

    func closeByHand() { if opener.motion == .none, !opener.isClosed, !opener.isBlocked { press() } }

    func crossBeam() {
        func change(by count: Int) {
            inBeam += count
            opener.beamBrokenAt = inBeam > 0 ? opener.beamBrokenAt ?? world.now : nil
            reeds.beam?.set(touched: inBeam == 0)
        }
        change(by: 1)
        world.after(world.between(2 * second, 8 * second)) { change(by: -1) }
    }

    func block(for length: Time) {
        blocks += 1
        opener.isBlocked = true
        world.after(length) { [self] in
            blocks -= 1
            opener.isBlocked = blocks > 0
        }
    }

    private func press() {
        judge.pressedByHand()
        opener.press()
    }

    /// Some send their PIN with the retain flag by mistake, and it must not open the door after the next outage.
    private func receiveGuest() {
        judge.someoneWantsIn(for: minute)
        network.publish("hub-pin/main", "90817263O=1", retain: world.chance(0.05))
        provokeFault()
        world.after(20 * second) { [self] in
            guard opener.isAtRestOpen else { return }
            for _ in 0..<4 { world.after(world.between(0, 130 * second), crossBeam) }
            if world.chance(0.2) { block(for: world.between(minute, 20 * minute)) }
            if world.chance(0.5) {
                world.after(world.between(0, minute)) { self.network.publish("hub-pin/main", "90817263O=0") }
            }
        }
    }

    // MARK: Faults

    /// A fault at a random instant would hardly ever meet a moving door, so most are aimed at the busy minutes.
    func provokeFault() { if world.chance(0.02) { world.after(world.between(0, 4 * minute), fail) } }

    private func fail() {
        let length = world.chance(0.8) ? world.between(second, 2 * minute) : world.between(2 * minute, 3 * hour)
        switch world.between(1, 4) {
        case 1: network.loseBroker(for: length)
        case 2: network.cutHubsPower(for: length)
        case 3:
            network.misset(
                by: (world.chance(0.5) ? 1 : -1) * world.between(2 * second, world.chance(0.5) ? 5 * minute : 2 * day),
                for: length)
        default:
            powerCuts += 1
            opener.hasPower = false
            network.cutHubsPower(for: length + 30 * second)
            network.loseBroker(for: length + 20 * second)
            judge.powerFailed()
            world.after(length) { [self] in
                powerCuts -= 1
                opener.hasPower = powerCuts == 0
            }
        }
    }
}
