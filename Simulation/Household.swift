import BuiltInPlugins
import HubCore
import StandIns

/// One house with its own fittings, two people, and bad luck.
final class Household {
    let world: World
    let fittings: Fittings
    let network: Network
    let opener: Opener
    let judge: Judge
    let devices: Installation
    private var (powerCuts, inBeam, blocks) = (0, 0, 0)
    private var lastMotion = Opener.Motion.none

    init(seed: Int, keepsTimeline: Bool) throws {
        world = World(seed: seed)
        fittings = Fittings(seed: seed, world: world)
        let setup = try Setup(
            path: "hubd.yaml", text: fittings.configuration, plugins: builtInPlugins + [Wires.self, StandIns.self])
        network = try Network(
            setup, world: world, hasPrivateBroker: fittings.hasPrivateBroker, keepsTimeline: keepsTimeline)
        opener = Opener(world: world)
        devices = Installation(fittings, opener: opener, network: network)
        judge = Judge(seed: seed, fittings: fittings, opener: opener, devices: devices, network: network)
        opener.onChange = { [unowned self] in
            network.remark("door at \(opener.height), motion \(opener.motion)")
            devices.doorMoved()
            judge.doorMoved()
            if exchange(&lastMotion, with: opener.motion) == .none, opener.motion != .none { crowdFaults() }
        }
        judge.onWarning = { [unowned self] in crowdFaults() }
        try network.startHub()
    }

    func live(days: Int) {
        judge.count(days: days)
        let people = (0...1).map { Person("p\($0)", tag: fittings.tag(of: $0), house: self) }
        judge.phones = people.map(\.phone)
        network.subscribe("hub-pin/main") { [network] in network.forget($0.topic) }
        for number in 0...days {
            world.after(number * day) { [self] in
                for person in people { person.plan(dayOfWeek: number % 7) }
                world.after(world.between(22 * hour, 23 * hour), lockUp)
                if world.chance(0.03) { world.after(world.between(0, day), fail) }
                if world.chance(0.2) { world.after(world.between(0, day), gust) }
                if world.chance(0.1) { world.after(world.between(0, day), interruptADevice) }
                if world.chance(0.05) { world.after(world.between(0, day), dazzleTheBeam) }
                if world.chance(0.1) { world.after(world.between(9 * hour, 18 * hour), receiveGuest) }
            }
        }
        let hasRoutines = fittings.hasRoutines
        while world.now < days * day {
            if hasRoutines, opener.isClosed, !devices.buzzer.isOn { network.skipRoutines() }
            network.step()
        }
    }

    // MARK: What people do to the door. They look first.

    func openByHand(then next: @escaping () -> Void) {
        guard !opener.isAtRestOpen else { return next() }
        if opener.motion != .up { press() }
        world.after(3 * second) { self.openByHand(then: next) }
    }

    /// If the press raises a door that was stopped on its way down, they wait and press again.
    func closeByHand() {
        guard opener.motion == .none, !opener.isClosed, !opener.isBlocked else { return }
        press()
        if opener.motion == .up { world.after(15 * second, closeByHand) }
    }

    func crossBeam() {
        func change(by count: Int) {
            inBeam += count
            opener.beamBrokenAt = inBeam > 0 ? opener.beamBrokenAt ?? world.now : nil
            devices.beamChanged()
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
        network.remark("press by hand")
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

    /// An automation closes the door, with nobody there to see whether it is open.
    private func lockUp() { network.publish("lock-up", "") }

    // MARK: Faults

    /// A fault at a random instant would hardly ever meet a moving door, so most are aimed at the busy minutes.
    func provokeFault() {
        if world.chance(0.02) { world.after(world.between(0, 4 * minute), fail) }
        if world.chance(fittings.isCrowded ? 0.1 : 0.01) { world.after(world.between(0, 4 * minute), interruptADevice) }
    }

    /// In a crowded house, the start of a warning or a travel often brings a fault or two within its seconds, and
    /// an automation in their wake.
    private func crowdFaults() {
        guard fittings.isCrowded else { return }
        if world.chance(0.1) { world.after(world.between(0, 15 * second), fail) }
        if world.chance(0.1) { world.after(world.between(0, 15 * second), interruptADevice) }
        if world.chance(0.1) { world.after(world.between(0, 3 * minute), lockUp) }
    }

    private func lengthOfFault() -> Time {
        world.chance(0.8) ? world.between(second, 2 * minute) : world.between(2 * minute, 3 * hour)
    }

    /// A device drops off Wi-Fi. Zigbee2MQTT needs none, and is restarted, crashes or loses one device instead.
    private func interruptADevice() {
        guard !network.links.isEmpty else { return }
        let (link, length) = (network.links[world.between(0, network.links.count - 1)], lengthOfFault())
        network.remark("\(link.name) is cut off for \(length) ms")
        guard let zigbee = devices.zigbee, link === zigbee.link else { return link.interrupt(for: length) }
        if !zigbee.routers.isEmpty, world.chance(0.5) {
            let name = zigbee.routers[world.between(0, zigbee.routers.count - 1)].name
            network.remark("no, only \(name) is")
            return zigbee.cutOff(name, for: length)
        }
        zigbee.stop(for: length, cleanly: world.chance(0.7))
    }

    /// It shakes a closed door. It cannot close a reed whose magnet is metres away.
    private func gust() { if opener.touchesBottom { devices.bottom.rattle() } }

    /// Low sun has a ratgdo see the beam blip every few seconds.
    private func dazzleTheBeam() {
        guard let ratgdo = devices.ratgdo else { return }
        let end = world.now + world.between(second, 30 * minute)
        func blip() {
            ratgdo.blip()
            if world.now < end { world.after(world.between(2 * second, 10 * second), blip) }
        }
        blip()
    }

    private func fail() {
        let length = lengthOfFault()
        switch world.between(1, 4) {
        case 1: network.loseBroker(for: length, cleanly: world.chance(0.5))
        case 2: cutHubsPower(for: length)
        case 3:
            network.misset(
                by: (world.chance(0.5) ? 1 : -1) * world.between(2 * second, world.chance(0.5) ? 5 * minute : 2 * day),
                for: length)
        default: cutHousesPower(for: length)
        }
    }

    private func cutHubsPower(for length: Time) {
        network.cutHubsPower(for: length)
        for coil in Wires.coils.sorted(by: \.key) { coil.value.set(false) }
        devices.zigbee?.stop(for: length, cleanly: false)
    }

    private func cutHousesPower(for length: Time) {
        network.remark("the house has no power for \(length) ms")
        powerCuts += 1
        let motion = opener.motion
        opener.hasPower = false
        network.loseBroker(for: length + 20 * second)
        cutHubsPower(for: length + 30 * second)
        for link in network.links { link.cutPower(for: length) }
        devices.relay.set(false)
        judge.powerFailed(stopping: motion)
        world.after(length) { [self] in
            powerCuts -= 1
            opener.hasPower = powerCuts == 0
        }
    }
}
