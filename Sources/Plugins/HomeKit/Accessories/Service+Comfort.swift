import HubCore

// Lights, fans and thermostats.
extension Service {
    static func light(_ light: Entity) -> Service {
        var characteristics = [Characteristic(.on) { light.onOrOff }]
        func color(_ index: Int) -> Double? {
            light.onOrOff.map { _ in light.attributes["hs_color"]?.array?.dropFirst(index).first?.number ?? 0 }
        }
        if light.traits.contains("brightness") {
            // The brightness is at least 1. At 0 the Home app would switch the lamp on at full brightness.
            characteristics.append(
                Characteristic(.brightness) { light.number("brightness", or: 100).map { max(1, $0) } })
        }
        if !light.traits.isDisjoint(with: ["hs", "xy", "rgb", "rgbw", "rgbww"]) {
            characteristics += [Characteristic(.hue) { color(0) }, Characteristic(.saturation) { color(1) }]
        }
        if light.traits.contains("color_temp") {
            let ends = [("max_color_temp_kelvin", 6500.0), ("min_color_temp_kelvin", 2000)].map { name, usual in
                (1_000_000 / min(max(light.attributes[name]?.number ?? usual, 1000), 40000)).rounded()
            }
            characteristics.append(
                Characteristic(.colorTemperature, in: ends[0]...max(ends[0], ends[1])) {
                    light.number("color_temp_kelvin", or: 4000).map { 1_000_000 / max($0, 1) }
                })
        }
        return Service(kind: .light, characteristics: characteristics) { values in
            if values[.on] == 0 { return [("turn_off", [:])] }
            var data = ["brightness_pct": values[.brightness].map(JSON.number)].compactMapValues(\.self)
            if values[.hue] != nil || values[.saturation] != nil {
                data["hs_color"] = [
                    .number(values[.hue] ?? color(0) ?? 0), .number(values[.saturation] ?? color(1) ?? 0),
                ]
            } else if let mireds = values[.colorTemperature] {
                data["color_temp"] = .number(mireds)
            }
            return [("turn_on", data)]
        }
    }

    static func fan(_ fan: Entity) -> Service {
        let speed = Characteristic(.speed) { fan.number("percentage", or: 0) }
        let characteristics = [Characteristic(.active) { fan.onOrOff }] + (fan.has("set_percentage") ? [speed] : [])
        return Service(kind: .fan, characteristics: characteristics) { values in
            values[.active] == 0 || values[.speed] == 0
                ? [("turn_off", [:])]
                : [("turn_on", values[.speed].map { ["percentage": .number($0.rounded())] } ?? [:])]
        }
    }

    /// HomeKit always speaks in degrees Celsius, and each phone shows them in its own unit.
    static func thermostat(_ climate: Entity) -> Service {
        let unit = climate.attributes["temperature_unit"]?.string
        func degrees(_ attribute: String) -> Double? {
            climate.attributes[attribute]?.number.map { celsius($0, in: unit) }
        }
        let least = min(max(degrees("min_temp") ?? 7, -50), 100)
        let range =
            (least * 2).rounded(.up) / 2...(min(max(degrees("max_temp") ?? 35, least + 1), 200) * 2).rounded(.down) / 2
        func target(_ kind: Characteristic.Kind, _ attributes: String...) -> Characteristic {
            Characteristic(kind, in: range, step: 0.5) {
                climate.state == "unavailable" ? nil : attributes.compactMap(degrees).first ?? range.lowerBound
            }
        }
        let numbers = ["off": 0.0, "heat": 1, "cool": 2, "heat_cool": 3, "auto": 3]
        let modes = (climate.attributes["hvac_modes"]?.array ?? []).compactMap(\.string).filter { numbers[$0] != nil }
        let choices = Set(modes.compactMap { numbers[$0] }).sorted()
        var characteristics = [
            Characteristic(.heatingState) {
                let doing = climate.attributes["hvac_action"]?.string ?? climate.state
                return climate.onOrOff.map { _ in ["heat": 1, "heating": 1, "cool": 2, "cooling": 2][doing] ?? 0 }
            },
            // Drying and fanning have no number of their own. On an air conditioner they show as cooling.
            Characteristic(.heatingTarget, choices: choices.isEmpty ? [0] : choices) {
                climate.onOrOff.map { _ in
                    numbers[climate.state] ?? (climate.snapshot.isKnown && choices.contains(2) ? 2 : choices.first ?? 0)
                }
            },
            // HomeKit needs a current temperature. Only a thermostat that has no sensor shows its target there.
            Characteristic(.temperature) {
                climate.state == "unavailable"
                    ? nil
                    : degrees(climate.attributes["current_temperature"] == nil ? "temperature" : "current_temperature")
            },
            target(.temperatureTarget, "temperature", "target_temp_low"),
            Characteristic(.temperatureUnit, choices: [unit == "°F" ? 1 : 0]) { unit == "°F" ? 1 : 0 },
        ]
        let hasRange = climate.traits.contains("range")
        if hasRange {
            characteristics += [
                target(.heatingThreshold, "target_temp_low", "temperature"),
                target(.coolingThreshold, "target_temp_high", "temperature"),
            ]
        }
        return Service(kind: .thermostat, characteristics: characteristics) { values in
            func own(_ kind: Characteristic.Kind) -> JSON? {
                values[kind].map { .number(unit == "°F" ? ($0 * 1.8 + 32).rounded() : $0) }
            }
            var orders: [Order] = []
            if let mode = modes.first(where: { numbers[$0] == values[.heatingTarget] }) {
                orders.append(("set_hvac_mode", ["hvac_mode": .string(mode)]))
            }
            var ends = [("target_temp_low", own(.heatingThreshold)), ("target_temp_high", own(.coolingThreshold))]
            // The Home app sends a target along with a range. Alone, it moves the end that the mode works to.
            if let target = own(.temperatureTarget), !ends.contains(where: { $0.1 != nil }) {
                if !hasRange || climate.traits.contains("target") {
                    orders.append(("set_temperature", ["temperature": target]))
                } else {
                    ends[(values[.heatingTarget] ?? numbers[climate.state]) == 2 ? 1 : 0].1 = target
                }
            }
            if ends.contains(where: { $0.1 != nil }) {
                orders.append(
                    ("set_temperature", Dictionary(ends.map { ($0, $1 ?? climate.attributes[$0] ?? .null) }) { $1 }))
            }
            return orders
        }
    }
}
