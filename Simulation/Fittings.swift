/// What one house is fitted with, and the configuration that its owner would write for that.
struct Fittings {
    enum Relay: String, CaseIterable {
        case plain = "mqtt"
        case plainWithAvailability = "mqtt with availability"
        case tasmota, shelly
        case zigbeeSwitch = "zigbee2mqtt switch"
        case loraTap = "LoraTap"
        case pjZGD01 = "PJ-ZGD01"
        case ratgdoSecurityPlus = "ratgdo, Security+"
        case ratgdoDryContacts = "ratgdo, dry contacts"
        case wired, esphome
        case espRatgdo = "ratgdo on ESPHome, Security+"
        case espRatgdoDryContacts = "ratgdo on ESPHome, dry contacts"
        case blaQ = "Konnected blaQ"
        case konnectedWithContact = "Konnected GDOv2-S"

        /// The relays that bring no sensor of their own.
        static let bare: [Relay] = [.plain, .plainWithAvailability, .tasmota, .shelly, .zigbeeSwitch, .wired, .esphome]

        var isKonnected: Bool { self == .blaQ || self == .konnectedWithContact }
        var talksToOpener: Bool { [.ratgdoSecurityPlus, .espRatgdo, .blaQ].contains(self) }
        var isRatgdo: Bool { self == .ratgdoSecurityPlus || self == .ratgdoDryContacts }
        var isZigbeeController: Bool { self == .loraTap || self == .pjZGD01 }
    }

    enum Sensor: String, CaseIterable {
        case plain = "mqtt"
        case plainWithAvailability = "mqtt with availability"
        case shelly
        case zigbee = "zigbee2mqtt"
        case wired, tasmota, esphome
        case zigbeeOnMains = "zigbee2mqtt on mains"
        /// The relay's own board reports the door.
        case board
    }

    enum Warner: String {
        case plain = "mqtt"
        case reporting = "mqtt with state_topic"
        case wired, shelly, tasmota, esphome
        case board = "of the board"
        case zigbee = "zigbee2mqtt"
    }

    private static let uuid = "5b1e7a90-3c42-4d8f-9a61-0e2f7c55d3b4"

    let relay: Relay
    let sensor: Sensor
    let light: Warner
    let buzzer: Warner
    let plainSensorAvailability: Availability
    let hasOpenSensor: Bool
    let hasBeamSensor: Bool
    /// A distance sensor stands in for the reed at the open end.
    let hasCeilingSensor: Bool
    let usesTags: Bool
    let usesAndroid: Bool
    let closesIfLeftOpen: Bool
    /// `arrives_by: car`, with the outer region on the phones.
    let opensForCarsOnly: Bool
    /// The hub's own broker stops when the hub does, and keeps no reading of a door or a phone across a restart.
    let hasPrivateBroker: Bool
    /// Faults crowd round each movement of the door.
    let isCrowded: Bool

    /// The kinds of sensor and relay take turns by the seed, so that even a short run meets each.
    init(seed: Int, world: World) {
        let sensors = Sensor.allCases.filter { $0 != .board }
        let controllers = Relay.allCases.filter { !Relay.bare.contains($0) }
        let (round, turn) = seed.quotientAndRemainder(dividingBy: sensors.count + controllers.count)
        if turn < sensors.count {
            relay = Relay.bare[(round + turn) % Relay.bare.count]
            sensor = sensors[turn]
        } else {
            relay = controllers[turn - sensors.count]
            sensor = relay.isZigbeeController ? .zigbee : .board
        }
        isCrowded = (round + turn).isMultiple(of: 4)
        let warners: [Warner] =
            relay.isKonnected
            ? [.board] : world.chance(0.3) ? [.plain] : [.wired, .shelly, .tasmota, .zigbee, .reporting, .esphome]
        light = warners[world.between(0, warners.count - 1)]
        buzzer = warners[world.between(0, warners.count - 1)]
        plainSensorAvailability = sensor == .plain ? .none : world.pick(.retained, .retained, .staleOffline)
        hasOpenSensor = sensor == .board ? relay != .konnectedWithContact : world.chance(0.5)
        hasBeamSensor =
            switch relay {
            case .ratgdoSecurityPlus, .blaQ: true
            case .konnectedWithContact, .espRatgdoDryContacts: false
            default: world.chance(sensor == .board ? 0.5 : 0.3)
            }
        usesTags = world.chance(0.2)
        // OwnTracks on Android cannot hear a fixed beacon.
        usesAndroid = usesTags && world.chance(0.5)
        closesIfLeftOpen = world.chance(0.5)
        hasPrivateBroker = world.chance(0.5)
        opensForCarsOnly = world.chance(0.5) && !usesTags
        hasCeilingSensor = world.chance(0.35) && !hasOpenSensor && sensor != .board
    }

    /// Whether each sensor is wired or can be asked, and the light and the buzzer are wired or confirm their orders.
    var hasProof: Bool {
        ![.plain, .plainWithAvailability, .zigbee].contains(sensor) && !relay.isRatgdo && light != .plain
            && !hasCeilingSensor
    }

    /// Whether a device reports, or is pinged, every few seconds.
    var hasRoutines: Bool { usesTags || hasCeilingSensor || !nodes.isEmpty }

    /// `hubd replay` has no stand-ins for wires or ESPHome, and skips no time.
    var canBeReplayed: Bool {
        !hasRoutines && relay != .wired && sensor != .wired && ![light, buzzer].contains(.wired)
    }

    /// The rows of the report in which this house counts.
    var kinds: [String] {
        [
            "relay \(relay.rawValue)", "sensor \(sensorKind)", "light \(light.rawValue)", "buzzer \(buzzer.rawValue)",
            "phone \(usesAndroid ? "Android" : "iOS"), \(usesTags ? "tag" : "fixed beacon")",
            "arrives_by \(arrivesBy)",
            "open end \(hasCeilingSensor ? "by distance" : hasOpenSensor ? "by a reed" : "unseen")",
        ]
    }

    var usesZigbee: Bool {
        relay == .zigbeeSwitch || sensor == .zigbee || sensor == .zigbeeOnMains || [light, buzzer].contains(.zigbee)
    }

    private var sensorKind: String { sensor == .board ? relay.rawValue : sensor.rawValue }

    private var arrivesBy: String { opensForCarsOnly ? "car" : "anything" }

    var plainRelayAvailability: Availability { relay == .plain ? .none : .retained }

    func tag(of person: Int) -> String? { usesTags ? "iBeacon:\(Self.uuid)-1-\(person)" : nil }

    var configuration: String {
        let tags = (0...1).map {
            "car\($0): {uuid: \(Self.uuid), major: 1, minor: \($0), heard_by: [{espresense: garage}]}"
        }
        let rules = (0...1).map {
            "p\($0): {person: p\($0), beacon: \(usesTags ? "car\($0)" : "driveway"), door: main, arrives_by: \(arrivesBy)}"
        }
        return """
            people: {p0: {owntracks: owntracks/p0/phone}, p1: {owntracks: owntracks/p1/phone}}
            geofence: {home: {latitude: 47.1, longitude: 8.2}}
            beacon: {\(usesTags ? tags.joined(separator: ", ") : "driveway: {uuid: \(Self.uuid), heard_by: phones}")}
            door_sensor: {\(sensors.map { "\($0.name): \(sensorDevice($0.name))" }.joined(separator: ", "))}
            \(hasCeilingSensor ? "distance: {ceiling: \(CeilingSensor.configuration)}" : "")
            \(relay.isKonnected ? "" : "lights: {ceiling: \(device(light, named: "light"))}")
            stand_ins: {}
            esphome: {\(nodes.map { "\($0): {host: \($0)}" }.joined(separator: ", "))}
            notify: {family: {webhook: "http://127.0.0.1:9/"}}
            arrival: {\(rules.joined(separator: ", "))}
            automations:
              - alias: Lock up
                triggers: {trigger: mqtt, topic: lock-up}
                actions: {action: cover.close_cover, target: {entity_id: cover.main}}
            garage:
              main:
                relay: \(relayDevice)
                \(relay.isKonnected ? "" : "warning: {light: ceiling, buzzer: \(device(buzzer, named: "buzzer"))}")
                auto_close: 2m
                close_if_left_open: \(closesIfLeftOpen ? "5m" : "off")
                master_pin: 90817263
            \(sensors.map { "    \($0.key): \($0.name)\n" }.joined())
            """
    }

    /// A Shelly relay reads the bottom reed on its own input.
    func shellyPrefix(ofSensor name: String) -> String { relay == .shelly && name == "reed" ? "opener" : name }

    private var sensors: [(key: String, name: String)] {
        guard sensor != .board else { return [] }
        return [("closed_sensor", "reed")] + (hasOpenSensor || hasCeilingSensor ? [("open_sensor", "top")] : [])
            + (hasBeamSensor ? [("obstruction_sensor", "beam")] : [])
    }

    /// The names of the devices that run ESPHome.
    private var nodes: [String] {
        let others = [
            ("opener", relay == .esphome || sensor == .board && !relay.isRatgdo), ("light", light == .esphome),
            ("buzzer", buzzer == .esphome),
        ]
        return others.filter(\.1).map(\.0) + (sensor == .esphome ? sensors.map(\.name) : [])
    }

    private var relayDevice: String {
        switch relay {
        case .plain, .plainWithAvailability: plainRelayAvailability.configuration(topic: "opener")
        case .tasmota: "{tasmota: {topic: opener}}"
        case .shelly: "{shelly: {topic: opener}}"
        case .zigbeeSwitch: "{zigbee2mqtt: {name: opener}}"
        case .loraTap, .pjZGD01: "{zigbee2mqtt: {name: opener, property: trigger}}"
        case .ratgdoSecurityPlus, .ratgdoDryContacts: "{ratgdo: {topic: opener}}"
        case .wired: "{wire: {name: opener}}"
        case .esphome: device(.esphome, named: "opener")
        case .espRatgdo, .espRatgdoDryContacts: "{ratgdo_esphome: {node: opener}}"
        case .blaQ, .konnectedWithContact: "{konnected: {node: opener}}"
        }
    }

    private func device(_ kind: Warner, named name: String) -> String {
        switch kind {
        case .plain: Availability.retained.configuration(topic: name)
        case .reporting: "{mqtt: {topic: \(name), state_topic: \(name)/state, availability: \(name)/status}}"
        case .wired: "{wire: {name: \(name)}}"
        case .shelly, .tasmota: "{\(kind.rawValue): {topic: \(name)}}"
        case .zigbee: "{zigbee2mqtt: {name: \(name)}}"
        case .esphome, .board: "{esphome: {node: \(name), entity: Output}}"
        }
    }

    private func sensorDevice(_ name: String) -> String {
        switch sensor {
        case _ where hasCeilingSensor && name == "top": "{distance: {sensor: ceiling}}"
        case .esphome: "{esphome: {node: \(name), entity: Contact}}"
        case .plain, .plainWithAvailability, .board: plainSensorAvailability.configuration(topic: name)
        case .shelly: "{shelly: {topic: \(shellyPrefix(ofSensor: name))}}"
        case .zigbee where relay.isZigbeeController && name == "reed":
            "{zigbee2mqtt: {name: opener, property: garage_door_contact}}"
        case .zigbee, .zigbeeOnMains: "{zigbee2mqtt: {name: \(name)}}"
        case .tasmota: "{tasmota: {topic: \(name)}}"
        case .wired: "{wire: {name: \(name)}}"
        }
    }
}
