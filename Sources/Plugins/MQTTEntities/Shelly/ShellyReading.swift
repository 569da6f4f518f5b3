import HubCore

/// One value in the status of a Shelly's component, as a sensor or a binary sensor.
struct ShellyReading: Sendable {
    /// What a value is, as the members of a sensor.
    struct Quantity: Sendable {
        let name: String
        var members: [String: JSON]
        var platform = "sensor"
        /// Makes the payload of a value that is not null.
        var text: @Sendable (JSON) -> String? = { $0.number == nil ? nil : $0.text }
    }

    let id: String
    let kinds: [String]
    /// The member of the status, and perhaps a member of that.
    let path: [String]
    let quantity: Quantity
    var phase: String?
    /// Whether a component with these settings and this status has the value.
    private(set) var exists: @Sendable (_ config: JSON, _ status: JSON) -> Bool

    private init(_ id: String, of kinds: [String], _ path: String..., as quantity: Quantity, phase: String? = nil) {
        (self.id, self.kinds, self.path, self.quantity, self.phase) = (id, kinds, path, quantity, phase)
        exists = { $1.object?[path[0]] != nil && (path.count == 1 || $1[path[0]].object?[path[1]] != nil) }
    }

    private func only(if test: @escaping @Sendable (_ config: JSON, _ status: JSON) -> Bool) -> Self {
        var copy = self
        copy.exists = test
        return copy
    }

    func entity(channel: String?) -> ShellyPart.Entity {
        let first = phase.map { "Phase \($0.uppercased())" } ?? channel
        let name = [first, first == nil ? quantity.name : quantity.name.lowercased()].compactMap(\.self).joined(
            separator: " ")
        let own: [String: JSON] = ["name": .string(name.trimmed), "state_topic": .string(id)]
        return ShellyPart.Entity(id: id, platform: quantity.platform, members: quantity.members.merging(own) { $1 })
    }

    /// Returns nil if a status that is not whole says nothing of the value.
    func payload(in status: [String: JSON], isWhole: Bool) -> String? {
        var value = status[path[0]]
        if path.count == 2, let members = value?.object { value = members[path[1]] }
        return (value ?? (isWhole ? .null : nil)).map { quantity.text($0) ?? "None" }
    }
}

// The ids are those that Home Assistant puts in its unique ids, so that an import can keep each entity's own.
extension ShellyReading {
    static let all = electric + threePhases + surroundings + inputs + faults

    private static let outputs = ["switch", "cover", "light", "cct", "rgb", "rgbw", "rgbcct"]
    private static let meters = outputs + ["pm1", "em1"]

    private static let electric: [Self] = [
        Self("power", of: outputs + ["pm1"], "apower", as: .power), Self("power", of: ["em1"], "act_power", as: .power),
        Self("aprt_power", of: ["em1"], "aprt_power", as: .apparentPower),
        Self("pf", of: meters, "pf", as: .powerFactor),
        Self("voltage", of: meters, "voltage", as: .voltage), Self("current", of: meters, "current", as: .current),
        Self("freq", of: meters, "freq", as: .frequency), Self("energy", of: meters, "aenergy", "total", as: .energy),
        Self("ret_energy", of: meters, "ret_aenergy", "total", as: .returnedEnergy),
        Self("total_act_energy", of: ["em1data"], "total_act_energy", as: .energy),
        Self("total_act_ret_energy", of: ["em1data"], "total_act_ret_energy", as: .returnedEnergy),
        Self("temperature", of: outputs, "temperature", "tC", as: .temperature.diagnostic.disabled),
    ]

    private static let threePhases: [Self] = {
        let live: [(String, Quantity)] = [("act_power", .power), ("aprt_power", .apparentPower), ("current", .current)]
        let ofPhase = live + [("pf", .powerFactor), ("voltage", .voltage), ("freq", .frequency)]
        let totals: [(String, Quantity)] = [("total_act", .energy), ("total_act_ret", .returnedEnergy)]
        let phases = ["a", "b", "c"].flatMap { (phase: String) in
            ofPhase.map { Self("\(phase)_\($0)", of: ["em"], "\(phase)_\($0)", as: $1, phase: phase) }
                + totals.map {
                    Self(
                        "\(phase)_\($0)_energy", of: ["emdata"], "\(phase)_\($0)_energy", as: $1.disabled, phase: phase)
                }
        }
        return live.map { Self("total_\($0)", of: ["em"], "total_\($0)", as: $1) }
            + totals.map { Self($0, of: ["emdata"], $0, as: $1) } + phases
    }()

    private static let surroundings: [Self] = [
        Self("temperature_tc", of: ["temperature"], "tC", as: .temperature),
        Self("humidity_rh", of: ["humidity"], "rh", as: .measured("Humidity", in: "%", digits: 1)),
        Self("illuminance", of: ["illuminance"], "lux", as: .measured("Illuminance", in: "lx")),
        Self("voltmeter", of: ["voltmeter"], "voltage", as: .measured("Voltmeter", "voltage", in: "V", digits: 2)),
        Self("battery", of: ["devicepower"], "battery", "percent", as: .measured("Battery", in: "%").diagnostic),
        Self(
            "external_power", of: ["devicepower"], "external", "present",
            as: .flag("External power", "power").diagnostic),
        Self("smoke", of: ["smoke"], "alarm", as: .flag("Smoke", "smoke")),
        Self("flood", of: ["flood"], "alarm", as: .flag("Flood", "moisture")),
        Self("motion", of: ["motion"], "motion", as: .flag("Motion", "motion")),
        Self("occupancy", of: ["occupancy"], "value", as: .flag("Occupancy", "occupancy")),
    ]

    private static let inputs: [Self] = [
        Self("input", of: ["input"], "state", as: .flag("", "power")).only {
            $0["type"] == "switch" && $1.object?["state"] != nil
        },
        Self(
            "analoginput", of: ["input"], "percent",
            as: Quantity(name: "Analog", members: ["unit_of_measurement": "%", "state_class": "measurement"])),
        Self(
            "pulse_counter", of: ["input"], "counts", "total",
            as: Quantity(name: "Pulse counter", members: ["unit_of_measurement": "pulse", "state_class": "total"])),
        Self(
            "counter_frequency", of: ["input"], "freq", as: .measured("Pulse counter frequency", "frequency", in: "Hz")),
    ]

    /// A status has `errors` only while there are some.
    private static let faults: [Self] = [
        ("overtemp", "Overheating"), ("overpower", "Overpowering"), ("overvoltage", "Overvoltage"),
        ("overcurrent", "Overcurrent"),
    ].map { id, name in
        var quantity = Quantity.flag(name, "problem").diagnostic
        quantity.text = { $0.array?.contains(.string(id)) == true ? "ON" : "OFF" }
        return Self(id, of: ["switch", "cover"], "errors", as: quantity).only { $1["apower"] != .null }
    }
}

extension ShellyReading.Quantity {
    fileprivate static let power = measured("Power", in: "W")
    fileprivate static let apparentPower = measured("Apparent power", "apparent_power", in: "VA")
    fileprivate static let powerFactor = measured("Power factor", "power_factor", in: nil)
    fileprivate static let voltage = measured("Voltage", in: "V", digits: 1).disabled
    fileprivate static let current = measured("Current", in: "A").disabled
    fileprivate static let frequency = measured("Frequency", in: "Hz", digits: 0).disabled
    fileprivate static let temperature = measured("Temperature", in: "°C", digits: 1)
    fileprivate static let energy = counted("Energy")
    fileprivate static let returnedEnergy = counted("Energy returned")

    fileprivate var disabled: Self { with("enabled_by_default", false) }
    fileprivate var diagnostic: Self { with("entity_category", "diagnostic") }

    fileprivate static func measured(_ name: String, _ kind: String? = nil, in unit: String?, digits: Int? = nil)
        -> Self
    {
        let members: [String: JSON] = [
            "device_class": .string(kind ?? name.lowercased()), "unit_of_measurement": JSON(unit),
            "state_class": "measurement",
            "suggested_display_precision": digits.map { JSON($0) } ?? .null,
        ]
        return Self(name: name, members: members.filter { $0.value != .null })
    }

    fileprivate static func flag(_ name: String, _ kind: String) -> Self {
        Self(name: name, members: ["device_class": .string(kind)], platform: "binary_sensor") {
            $0.bool.map { $0 ? "ON" : "OFF" }
        }
    }

    /// A Shelly counts in watt-hours, with three decimals.
    private static func counted(_ name: String) -> Self {
        var quantity = measured(name, "energy", in: "kWh", digits: 2).with("state_class", "total_increasing")
        quantity.text = { $0.number.map { JSON.number(($0 * 1000).rounded() / 1e6).text } }
        return quantity
    }

    private func with(_ key: String, _ value: JSON) -> Self {
        var copy = self
        copy.members[key] = value
        return copy
    }
}
