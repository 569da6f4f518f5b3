import HubCore

// A Tasmota's sensors, switches and buttons.
extension Tasmota {
    /// The values of `SwitchMode` with which a switch reports on and off. With 13 and 14 it reports only on.
    private static let reportingModes: Set = [1, 2, 3, 4, 5, 6, 9, 10, 13, 14, 15, 16]

    var switches: [Component] {
        numbers("swc").enumerated().filter { $0.element >= 0 }.flatMap { index, mode in
            let key = item("swn", index).string ?? "Switch\(index + 1)"
            let presses = [0, 3, 4, 5, 6, 7, 8, 11, 12].contains(mode) ? [(item("state", 2), "short")] : []
            let holds =
                [5: "long", 6: "long", 8: "double", 9: "double", 10: "double"][mode].map { [(item("state", 3), $0)] }
                ?? []
            let triggers = (presses + holds).map {
                trigger(on: key, action: $0, kind: $1, subtype: "switch_\(index + 1)")
            }
            guard Self.reportingModes.contains(mode) else { return triggers }
            // A pulse switch is read only from `RESULT`. A periodic report shows its level, which is no new pulse.
            let isPulse = mode == 13 || mode == 14
            let members: [String: JSON] = [
                "state_topic": isPulse ? .string(topic(.answer, "RESULT")) : sensorTopics,
                "payload_on": item("state", 1), "payload_off": item("state", 0),
                "off_delay": isPulse ? 1 : 0,
                "value_template":
                    "{% set s = \(Self.reading([.string(key)])) %}{% set s = s.get('Action', '') if s is mapping else s %}{{ s if s in \(JSON.array([item("state", 0), item("state", 1)]).text) else '' }}",
            ]
            return triggers + [
                component(
                    "binary_sensor", "switch_\(index)",
                    name: .string(item("swn", index).string ?? "binary_sensor \(index + 1)"), members)
            ]
        }
    }

    /// The triggers of the device's buttons, which report only with `SetOption73`.
    var buttons: [Component] {
        let (first, second) = option(11) && !option(13) ? ("double", "short") : ("short", "double")
        let actions: [(JSON, String)] = [
            ("SINGLE", first), ("DOUBLE", second), ("TRIPLE", "triple"), ("QUAD", "quadruple"), ("PENTA", "quintuple"),
            ("HOLD", "long"),
        ]
        return numbers("btn").enumerated().filter { $0.element > 0 && option(73) }.flatMap { index, _ in
            actions.prefix(option(13) ? 1 : actions.count).map {
                trigger(on: "Button\(index + 1)", action: $0, kind: $1, subtype: "button_\(index + 1)")
            }
        }
    }

    /// A meter that has announced a list of phases sends a single number while it measures only one.
    private static func measurement(at path: [JSON]) -> String {
        guard let phase = path.last?.number else { return "{{ \(reading(path)) }}" }
        return
            "{% set r = \(reading(Array(path.dropLast()))) %}{{ r[\(Int(phase))] if r is list else \(phase == 0 ? "r" : "''") }}"
    }

    var measurements: [Component] {
        let groups = (sensors["sn"].object ?? [:]).filter {
            $0.value.object != nil && !["PN532", "RDM6300"].contains($0.key)
        }
        return groups.sorted(by: \.key).flatMap { Self.paths(in: $0.value, below: [.string($0.key)]) }.prefix(256).map {
            path in
            let words = path.compactMap(\.scalarText)
            let kind = words.dropFirst().reversed().lazy.compactMap {
                quantity(String($0.prefix { !$0.isNumber })) ?? quantity($0)
            }.first
            let members: [String: JSON] = [
                "state_topic": sensorTopics, "value_template": .string(Self.measurement(at: path)),
                SensorPlatform.passesOverEmpty: true, "device_class": JSON(kind?.deviceClass),
                "unit_of_measurement": JSON(kind?.unit),
            ]
            return component(
                "sensor", "sensor_\(words.joined(separator: "_"))", name: .string(words.joined(separator: " ")), members
            )
        }
    }

    private func trigger(on key: String, action: JSON, kind: String, subtype: String) -> Component {
        let members: [String: JSON] = [
            "topic": .string(topic(.answer, "RESULT")), "payload": action, "type": "button_\(kind)_press",
            "subtype": .string(subtype),
            "value_template": "{{ \(Self.reading([.string(key), "Action"])) }}",
        ]
        return component("device_automation", "\(subtype)_\(kind)", name: .null, members)
    }

    private static func paths(in json: JSON, below path: [JSON]) -> [[JSON]] {
        guard path.count < 3 else { return [path] }
        let members = json.object?.sorted(by: \.key).map { (JSON.string($0.key), $0.value) }
        let parts = members ?? json.array?.enumerated().map { (JSON.number(Double($0.offset)), $0.element) }
        return parts?.flatMap { paths(in: $1, below: path + [$0]) } ?? [path]
    }

    private func quantity(_ name: String) -> (deviceClass: String?, unit: String?)? {
        switch name {
        case "Temperature", "DewPoint": ("temperature", "°\(sensors["sn"]["TempUnit"].string ?? "C")")
        case "Pressure", "SeaPressure": ("atmospheric_pressure", sensors["sn"]["PressureUnit"].string ?? "hPa")
        case "Humidity", "Moisture", "Battery": (name.lowercased(), "%")
        case "Total", "Today", "Yesterday", "TotalTariff", "ExportActive", "ExportTariff", "ImportActive":
            ("energy", "kWh")
        case "Power", "ActivePower": ("power", "W")
        case "ApparentPower": ("apparent_power", "VA")
        case "ReactivePower": ("reactive_power", "var")
        case "Voltage": ("voltage", "V")
        case "Current": ("current", "A")
        case "Frequency": ("frequency", "Hz")
        case "Illuminance", "Ambient": ("illuminance", "lx")
        case "CarbonDioxide", "eCO2": ("carbon_dioxide", "ppm")
        case "TVOC": (nil, "ppb")
        case "PM", "CF": (nil, "µg/m³")
        case "Distance": ("distance", "cm")
        case "Weight": ("weight", "kg")
        default: nil
        }
    }
}
