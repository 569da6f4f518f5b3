import HubCore

/// What an entity is to HomeKit: its values, and the commands that writing to them gives.
struct Service {
    /// The raw value is the number in Apple's UUID for the service.
    enum Kind: Int {
        case garageDoor = 0x41
        case light = 0x43
        case lock = 0x45
        case `switch` = 0x49
        case thermostat = 0x4A
        case carbonMonoxide = 0x7F
        case contact = 0x80
        case humidity = 0x82
        case leak, illuminance, motion, occupancy, smoke
        case temperature = 0x8A
        case blind = 0x8C
        case fan = 0xB7
    }

    typealias Values = [Characteristic.Kind: Double]
    typealias Order = (action: String, data: [String: JSON])

    let kind: Kind
    let characteristics: [Characteristic]
    /// How long a written value stands in for the real one that has yet to follow, so that sliders do not jump back.
    var patience = Duration.seconds(5)
    /// Turns written values into commands. The Home app writes values that belong together, such as hue and saturation,
    /// in one request.
    var orders: (Values) -> [Order] = { _ in [] }
}

extension Service {
    /// Returns nil if HomeKit has nothing like the entity. A plugin's own domain counts as a switch if it has a
    /// switch's states and actions.
    init?(for entity: Entity) {
        let service: Service? =
            switch entity.id.domain.word {
            case "cover": entity.isEntrance ? .door(entity) : .blind(entity)
            case "lock": .lock(entity)
            case "light": .light(entity)
            case "fan": .fan(entity)
            case "climate": .thermostat(entity)
            case "sensor": .measurement(entity)
            case "binary_sensor": .detector(entity)
            default: .switch(entity) ?? .trigger(entity)
            }
        guard let service else { return nil }
        self = service
    }

    private static func `switch`(_ entity: Entity) -> Service? {
        guard entity.has("turn_on"), entity.has("turn_off"), entity.domain.states.contains("on") else { return nil }
        return Service(kind: .switch, characteristics: [Characteristic(.on) { entity.onOrOff }]) {
            [($0[.on] == 1 ? "turn_on" : "turn_off", [:])]
        }
    }

    /// Offers a scene or a button as a switch that turns itself off again.
    private static func trigger(_ entity: Entity) -> Service? {
        guard entity.domain.states.isEmpty, let action = ["turn_on", "press"].first(where: entity.has) else {
            return nil
        }
        return Service(kind: .switch, characteristics: [Characteristic(.on) { 0 }], patience: .seconds(1)) {
            $0[.on] == 1 ? [(action, [:])] : []
        }
    }

    private static func measurement(_ sensor: Entity) -> Service? {
        let kinds: [String?: (Kind, Characteristic.Kind)] = [
            "temperature": (.temperature, .temperature), "humidity": (.humidity, .humidity),
            "illuminance": (.illuminance, .illuminance),
        ]
        guard let (service, kind) = kinds[sensor.deviceClass] else { return nil }
        let reading = Characteristic(kind) { JSON.string(sensor.state).number.map { celsius($0, in: sensor.unit) } }
        return Service(kind: service, characteristics: [reading])
    }

    private static func detector(_ sensor: Entity) -> Service? {
        let kinds: (Kind, Characteristic.Kind)? =
            switch sensor.deviceClass {
            case "door", "garage_door", "window", "opening": (.contact, .contact)
            case "motion": (.motion, .motion)
            case "occupancy", "presence": (.occupancy, .occupancy)
            case "moisture": (.leak, .leak)
            case "smoke": (.smoke, .smoke)
            case "carbon_monoxide": (.carbonMonoxide, .carbonMonoxide)
            default: nil
            }
        return kinds.map {
            Service(kind: $0, characteristics: [Characteristic($1) { ["off": 0, "on": 1][sensor.state] }])
        }
    }

    /// Converts °F and K to degrees Celsius. A value in any other unit stays as it is.
    static func celsius(_ value: Double, in unit: String?) -> Double {
        unit == "°F" ? (value - 32) / 1.8 : unit == "K" ? value - 273.15 : value
    }
}

extension Entity {
    func has(_ action: String) -> Bool { actions.contains { $0.name == action } }

    /// 1 for on, 0 for off, and nil while unavailable. An entity that has never reported counts as off, since the Home
    /// app cannot switch what does not respond.
    var onOrOff: Double? { state == "unavailable" ? nil : state == "on" ? 1 : 0 }

    /// A number among its attributes, or `fallback` while it has none. Nil while the entity is unavailable.
    func number(_ attribute: String, or fallback: Double) -> Double? {
        state == "unavailable" ? nil : attributes[attribute]?.number ?? fallback
    }
}
