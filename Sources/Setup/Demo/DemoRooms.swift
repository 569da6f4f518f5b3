import HubCore

/// A few rooms of made-up devices for `hubd demo`, which obey after a moment as real ones do.
final class DemoRooms: Plugin {
    static let key = "demo_rooms"
    static let layout = Layout.single

    private let hub: Context

    init(_ config: Config, hub: Context) {
        self.hub = hub
        let living = "Living room"
        let kitchen = "Kitchen"
        let hall = "Hall"
        addLight("Floor lamp", in: living, traits: ["brightness", "color_temp", "hs"])
        addLight("Worktop", in: kitchen, traits: ["brightness"])
        let power = add("sensor", "Kettle power", in: kitchen, state: "0")
        (power.unit, power.deviceClass) = ("W", "power")
        add("switch", "Kettle", in: kitchen, state: "off") {
            ($0.state, power.state) = $1.name == "turn_on" ? ("on", "2000") : ("off", "0")
        }
        add("lock", "Front door", in: hall, state: "locked") { $0.state = $1.name == "lock" ? "locked" : "unlocked" }
        add("binary_sensor", "Kitchen window", in: kitchen, state: "on").deviceClass = "window"
        add("scene", "Film night", in: living, state: "unknown") { scene, command in
            scene.state = hub.now.date.rfc3339
            hub.send(
                Command("turn_on", data: ["brightness_pct": 15], from: command.origin),
                to: EntityID(.light, "floor_lamp"))
        }
        addBlind(in: living)
        addThermostat(in: living)
        addLight("Hall light", in: hall, traits: ["brightness"])
    }

    @discardableResult
    private func add(
        _ domain: String, _ title: String, in room: String, state: String, obey: ((Entity, Command) -> Void)? = nil
    ) -> Entity {
        let entity = hub.declare(EntityID.Domain(word: domain), title.slug)
        (entity.title, entity.area, entity.state) = (title, room, state)
        guard let obey else { return entity }
        entity.onAction { [hub] command in
            hub.timer().start(after: .milliseconds(300)) { obey(entity, command) }
            return .ok
        }
        return entity
    }

    private func addLight(_ title: String, in room: String, traits: Set<String>) {
        let light = add("light", title, in: room, state: "on") { light, command in
            light.state = command.name == "turn_on" ? "on" : "off"
            light.attributes.merge(command.data.filter { ["color_temp_kelvin", "hs_color"].contains($0.key) }) { $1 }
            light.attributes["brightness"] = command.data["brightness_pct"] ?? light.attributes["brightness"]
            light.attributes["brightness_255"] = light.attributes["brightness"]?.number.map {
                .number(($0 * 2.55).rounded())
            }
        }
        (light.traits, light.range) = (traits, 0...100)
        light.attributes = [
            "brightness": 70, "brightness_255": 179, "min_color_temp_kelvin": 2200, "max_color_temp_kelvin": 6500,
        ]
    }

    private func addBlind(in room: String) {
        let blind = add("cover", "Blind", in: room, state: "open") { blind, command in
            guard let position = ["open_cover": 100, "close_cover": 0][command.name] ?? command.data["position"] else {
                return
            }
            (blind.attributes["current_position"], blind.state) = (position, position == 0 ? "closed" : "open")
        }
        (blind.isEntrance, blind.traits, blind.attributes) = (false, ["position"], ["current_position": 60])
    }

    private func addThermostat(in room: String) {
        let thermostat = add("climate", "Heating", in: room, state: "heat")
        thermostat.attributes = [
            "hvac_modes": ["off", "heat"], "temperature": 21, "current_temperature": 20, "min_temp": 7, "max_temp": 30,
            "target_temp_step": .number(0.5),
        ]
        thermostat.onAction(only: ["set_temperature", "set_hvac_mode"]) { command in
            thermostat.state = command["hvac_mode"].string ?? thermostat.state
            thermostat.attributes["temperature"] = command.data["temperature"] ?? thermostat.attributes["temperature"]
            return .ok
        }
    }
}
