/// The devices of one house, wired to its door.
final class Installation {
    let relay: Coil
    let light: Coil
    let buzzer: Coil
    let bottom: Reed
    let top: Reed?
    let beam: Reed?
    let tagGateway: ESPresense?
    private(set) var ratgdo: Ratgdo?
    private(set) var zigbee: Zigbee2MQTT?
    private var line: SecurityPlus?
    private let fittings: Fittings
    private let opener: Opener
    private let network: Network

    init(_ fittings: Fittings, opener: Opener, network: Network) {
        let world = network.world
        (self.fittings, self.opener, self.network) = (fittings, opener, network)
        (relay, light, buzzer) = (Coil(world), Coil(world), Coil(world))
        bottom = Reed(isTouched: true, world: world)
        top = fittings.hasOpenSensor ? Reed(isTouched: false, world: world) : nil
        beam = fittings.hasBeamSensor ? Reed(isTouched: true, world: world) : nil
        tagGateway = fittings.usesTags ? ESPresense(network: network) : nil
        if fittings.usesZigbee { zigbee = Zigbee2MQTT(network: network) }
        (Wires.coils, Wires.reeds, Wires.network) = ([:], [:], network)
        install(light, as: fittings.light, named: "light")
        install(buzzer, as: fittings.buzzer, named: "buzzer")
        installRelay()
        if fittings.hasCeilingSensor { CeilingSensor.install(above: opener, on: network) }
        for (name, reed) in [("reed", bottom), ("top", top), ("beam", beam)] {
            if let reed { installSensor(name, reed: reed) }
        }
    }

    func doorMoved() {
        bottom.set(touched: opener.touchesBottom)
        top?.set(touched: opener.touchesTop)
        ratgdo?.openerChanged()
        line?.openerChanged()
    }

    func beamChanged() {
        beam?.set(touched: opener.beamBrokenAt == nil)
        ratgdo?.readBeam()
        line?.readBeam()
    }

    private func install(_ coil: Coil, as kind: Fittings.Warner, named name: String) {
        switch kind {
        case .plain, .reporting:
            PlainSwitch.install(
                name, coil: coil, availability: .retained, selfOff: nil, reports: kind == .reporting, on: network)
        case .wired: Wires.coils[name] = coil
        case .shelly: Shelly(name, coil: coil, reed: nil, network: network)
        case .tasmota: Tasmota(name, coil: coil, network: network)
        case .zigbee: zigbee?.pairPlug(name, coil: coil)
        case .esphome: ESPHomeNode(name, network: network).addSwitch(coil)
        case .board: break
        }
    }

    private func installRelay() {
        // Half of the owners follow the advice to have a relay switch itself off.
        let selfOff = network.world.chance(0.5) ? 500 : nil
        switch fittings.relay {
        case .plain, .plainWithAvailability:
            PlainSwitch.install(
                "opener", coil: relay, availability: fittings.plainRelayAvailability, selfOff: selfOff, on: network)
        case .wired: Wires.coils["opener"] = relay
        case .tasmota: Tasmota("opener", coil: relay, network: network)
        case .shelly: Shelly("opener", coil: relay, reed: fittings.sensor == .shelly ? bottom : nil, network: network)
        case .zigbeeSwitch: zigbee?.pairSwitch("opener", coil: relay, selfOff: selfOff)
        case .loraTap: zigbee?.pairLoraTap("opener", coil: relay, reed: bottom)
        case .pjZGD01: zigbee?.pairPJZGD01("opener", coil: relay, reed: bottom)
        case .esphome: ESPHomeNode("opener", network: network).addSwitch(relay, selfOff: selfOff)
        case .espRatgdo, .espRatgdoDryContacts:
            line =
                ESPHomeRatgdo(
                    "opener", coil: relay, opener: opener,
                    limitSwitches: fittings.relay == .espRatgdo ? nil : top.map { (bottom, $0) },
                    hasBeam: fittings.hasBeamSensor, network: network
                ).line
        case .blaQ, .konnectedWithContact:
            line =
                Konnected(
                    "opener", coils: (relay, light, buzzer), opener: opener,
                    contact: fittings.relay == .blaQ ? nil : bottom, network: network
                ).line
        case .ratgdoSecurityPlus, .ratgdoDryContacts:
            ratgdo = Ratgdo(
                "opener", coil: relay, opener: opener,
                limitSwitches: fittings.relay == .ratgdoDryContacts ? top.map { (bottom, $0) } : nil,
                hasBeam: fittings.hasBeamSensor, network: network)
        }
    }

    private func installSensor(_ name: String, reed: Reed) {
        switch fittings.sensor {
        case .plain, .plainWithAvailability:
            PlainSensor.install(
                name, reed: reed, availability: fittings.plainSensorAvailability,
                saysOpening: reed === bottom && network.world.chance(0.25), on: network)
        case .shelly:
            if fittings.shellyPrefix(ofSensor: name) == name { Shelly(name, coil: nil, reed: reed, network: network) }
        case .zigbee:
            if reed !== bottom || !fittings.relay.isZigbeeController { zigbee?.pairContact(name, reed: reed) }
        case .zigbeeOnMains: zigbee?.pairInput(name, reed: reed)
        case .tasmota: Tasmota(name, coil: nil, reed: reed, network: network)
        case .wired: Wires.reeds[name] = reed
        case .esphome:
            let node = ESPHomeNode(name, network: network)
            node.onBoot = node.addContact("Contact", reed, isOnWhenClosed: false, filter: 0)
        case .board: break
        }
    }
}
