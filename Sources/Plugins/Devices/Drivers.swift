import HubCore

/// What an output is for.
package enum OutputRole {
    case light, buzzer
    case relay(DoorWiring)

    var isRelay: Bool { if case .relay = self { true } else { false } }
    /// Doors may share a buzzer.
    var sharedAs: String? { if case .buzzer = self { "buzzer" } else { nil } }
}

// The list of drivers. A section names exactly one, with its settings below.
extension Config {
    package func output(_ role: OutputRole, hub: Context) -> any Output {
        func behindBroker(_ dialect: OutputDialect, _ settings: Config) -> any Output {
            MQTTOutput(dialect, config: settings, role: role, hub: hub)
        }
        let names = ["mqtt", "gpio", "tinkerforge", "tasmota", "shelly", "zigbee2mqtt", "simulated"]
        return switch driver(of: names + (role.isRelay ? ["ratgdo"] : [])) {
        case ("mqtt", let settings)?: behindBroker(.plain(settings), settings)
        case ("tasmota", let settings)?: behindBroker(.tasmota(settings, role: role), settings)
        case ("shelly", let settings)?: behindBroker(.shelly(settings, role: role), settings)
        case ("zigbee2mqtt", let settings)?: behindBroker(.zigbee2mqtt(settings), settings)
        case ("ratgdo", let settings)?: Ratgdo(settings, role: role, hub: hub)
        case ("gpio", let settings)?: GPIOOutput(settings, role: role, hub: hub)
        case ("tinkerforge", let settings)?: TinkerforgeOutput(settings, hub: hub)
        case ("simulated", _)?: SimulatedOutput(role, hub: hub)
        default: SimulatedOutput(.light, hub: hub)
        }
    }

    package func input(hub: Context) -> any Input {
        switch driver(of: ["mqtt", "gpio", "shelly", "zigbee2mqtt", "simulated"]) {
        case ("mqtt", let settings)?: MQTTInput(.plain(settings), config: settings, hub: hub)
        case ("shelly", let settings)?: MQTTInput(.shelly(settings), config: settings, hub: hub)
        case ("zigbee2mqtt", let settings)?: MQTTInput(.zigbee2mqtt(settings), config: settings, hub: hub)
        case ("gpio", let settings)?: GPIOInput(settings, hub: hub)
        default: SimulatedInput(sensor: name, hub: hub)
        }
    }

    /// Whether this relay is an opener that reports its own state.
    package var isSensingOpener: Bool { has("ratgdo") }

    private func driver(of names: [String]) -> (name: String, settings: Config)? {
        let given = names.filter(has)
        if given.count > 1 { fault(given[1], "this is a second device, after \(given[0])", fix: "Keep one") }
        if given.isEmpty, !isBroken {
            fault(
                nil, "it names no device", fix: "Add one of these, with its settings: \(names.joined(separator: ", "))")
        }
        return given.first.map { ($0, section($0)) }
    }
}
