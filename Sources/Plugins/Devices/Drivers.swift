import HubCore

/// What an output is for.
package enum OutputRole {
    case light, buzzer
    case relay(DoorWiring)
}

// The list of drivers. A section names exactly one, with its settings below.
extension Config {
    package func output(_ role: OutputRole, hub: Context) -> any Output {
        switch driver(of: ["mqtt", "simulated"]) {
        case ("mqtt", let settings)?: MQTTOutput(settings, role: role, hub: hub)
        case ("simulated", _)?: SimulatedOutput(role, hub: hub)
        default: SimulatedOutput(.light, hub: hub)
        }
    }

    package func input(hub: Context) -> any Input {
        switch driver(of: ["mqtt", "simulated"]) {
        case ("mqtt", let settings)?: MQTTInput(settings, hub: hub)
        default: SimulatedInput(sensor: name, hub: hub)
        }
    }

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
