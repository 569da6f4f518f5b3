// Home Assistant's dotted triggers and conditions, as far as the hub has their domains.
extension Meaning {
    /// The meanings by their names, such as `light.turned_on`.
    static var all: (triggers: [String: Meaning], conditions: [String: Meaning]) {
        var table = Table()
        table.addSwitches()
        table.addSensors()
        table.addOpenings()
        table.addComfort()
        table.addHelpers()
        return (table.triggers, table.conditions)
    }
}

private struct Table {
    typealias Subject = Meaning.Subject
    typealias Row = (trigger: String?, condition: String?, test: Meaning.Test)

    var triggers: [String: Meaning] = [:]
    var conditions: [String: Meaning] = [:]

    private let power: [Row] = [
        ("turned_on", "is_on", .isNoneOf(["off"])), ("turned_off", "is_off", .isOneOf(["off"])),
    ]
    private let detection: [Row] = [
        ("detected", "is_detected", .isOneOf(["on"])), ("cleared", "is_not_detected", .isOneOf(["off"])),
    ]

    /// Adds kinds that start with `prefix`. Without `subjects` they are about the domain of that name.
    private mutating func add(_ prefix: String, about subjects: [Subject]? = nil, _ rows: [Row]) {
        for (trigger, condition, test) in rows {
            let meaning = Meaning(subjects: subjects ?? [Subject(domain: prefix)], test: test)
            if let trigger { triggers["\(prefix).\(trigger)"] = meaning }
            if let condition { conditions["\(prefix).\(condition)"] = meaning }
        }
    }

    private func domains(_ words: String...) -> [Subject] { words.map { Subject(domain: $0) } }
    private func binary(_ kind: String) -> [Subject] { [Subject(domain: "binary_sensor", deviceClass: kind)] }
    private func sensor(_ kind: String) -> [Subject] { [Subject(domain: "sensor", deviceClass: kind)] }
    private func attribute(_ name: String, of words: String...) -> [Subject] {
        words.map { Subject(domain: $0, attribute: name) }
    }
    private func states(_ names: String...) -> [Row] { names.map { ($0, "is_\($0)", .isOneOf([$0])) } }
    private func doing(_ actions: String...) -> [Row] { actions.map { ("started_\($0)", "is_\($0)", .isOneOf([$0])) } }

    private func level(_ quantity: String? = nil, condition: String? = nil) -> [Row] {
        let stem = quantity.map { "\($0)_" } ?? ""
        return [
            ("\(stem)changed", nil, .changesWithinThreshold),
            ("\(stem)crossed_threshold", condition ?? "is_\(quantity ?? "value")", .isWithinThreshold),
        ]
    }

    private func opening(_ stem: String = "") -> [Row] {
        [
            ("\(stem)opened", "\(stem)is_open", .isNoneOf(["closed", "off"])),
            ("\(stem)closed", "\(stem)is_closed", .isOneOf(["closed", "off"])),
        ]
    }

    mutating func addSwitches() {
        for domain in ["light", "fan", "siren", "climate", "humidifier", "water_heater"] { add(domain, power) }
        add("switch", about: domains("switch", "input_boolean"), power)
        add("light", about: attribute("brightness_255", of: "light"), level("brightness"))
        add(
            "update",
            [("became_available", "is_available", .isOneOf(["on"])), (nil, "is_not_available", .isOneOf(["off"]))])
        add(
            "vacuum",
            doing("cleaning", "returning") + [
                ("returned_to_dock", "is_docked", .isOneOf(["docked"])),
                ("paused_cleaning", "is_paused", .isOneOf(["paused"])),
                ("errored", "is_encountering_an_error", .isOneOf(["error"])),
            ])
    }

    mutating func addSensors() {
        for kind in ["motion", "occupancy", "vibration", "moisture"] { add(kind, about: binary(kind), detection) }
        add("illuminance", about: binary("light"), detection)
        for kind in ["illuminance", "moisture", "power"] { add(kind, about: sensor(kind), level()) }
        add(
            "temperature",
            about: sensor("temperature") + attribute("current_temperature", of: "climate", "water_heater"), level())
        add("humidity", about: sensor("humidity") + attribute("current_humidity", of: "climate", "humidifier"), level())
        add("battery", about: sensor("battery"), level("level"))
        add(
            "battery", about: binary("battery"),
            [("became_low", "is_low", .isOneOf(["on"])), ("no_longer_low", "is_not_low", .isOneOf(["off"]))])
        add(
            "battery", about: binary("battery_charging"),
            [
                ("started_charging", "is_charging", .isOneOf(["on"])),
                ("stopped_charging", "is_not_charging", .isOneOf(["off"])),
            ])
        for (word, kind) in [("gas", "gas"), ("smoke", "smoke"), ("co", "carbon_monoxide")] {
            add(
                "air_quality", about: binary(kind),
                [("detected", "on"), ("cleared", "off")].map { ("\(word)_\($0)", "is_\(word)_\($0)", .isOneOf([$1])) })
        }
        for (word, kind) in [
            ("co2", "carbon_dioxide"), ("pm1", "pm1"), ("pm25", "pm25"), ("pm4", "pm4"), ("pm10", "pm10"),
        ] {
            add("air_quality", about: sensor(kind), level(word, condition: "is_\(word)_value"))
        }
        add("sun", [(nil, "is_up", .isOneOf(["above_horizon"])), (nil, "is_set", .isOneOf(["below_horizon"]))])
        add("sun", about: attribute("elevation", of: "sun"), level("elevation", condition: "elevation"))
        add(
            "zone", about: domains("person", "device_tracker"),
            [("entered", "in_zone", .isInZone(true)), ("left", "not_in_zone", .isInZone(false))])
    }

    mutating func addOpenings() {
        for kind in ["awning", "blind", "curtain", "shade", "shutter"] {
            add("cover", about: [Subject(domain: "cover", deviceClass: kind)], opening("\(kind)_"))
        }
        for (word, kind) in [("door", "door"), ("window", "window"), ("garage_door", "garage"), ("gate", "gate")] {
            add(word, about: binary(word) + [Subject(domain: "cover", deviceClass: kind)], opening())
        }
        add("valve", opening())
        add("lock", states("locked", "unlocked", "jammed") + [("opened", "is_open", .isOneOf(["open"]))])
        let armed = ["away", "home", "night", "vacation", "custom_bypass"].map { "armed_\($0)" }
        add(
            "alarm_control_panel",
            states("disarmed", "triggered", "armed_away", "armed_home", "armed_night", "armed_vacation") + [
                ("armed", "is_armed", .isOneOf(armed))
            ])
    }

    mutating func addComfort() {
        add("climate", [("hvac_mode_changed", "is_hvac_mode", .isListed(option: "hvac_mode"))])
        add("climate", about: attribute("hvac_action", of: "climate"), doing("heating", "cooling", "drying"))
        add("humidifier", about: attribute("action", of: "humidifier"), doing("humidifying", "drying"))
        add(
            "humidifier", about: attribute("mode", of: "humidifier"),
            [("mode_changed", "is_mode", .isListed(option: "mode"))])
        add("water_heater", [("operation_mode_changed", "is_operation_mode", .isListed(option: "operation_mode"))])
        for domain in ["climate", "water_heater"] {
            add(domain, about: attribute("temperature", of: domain), level("target_temperature"))
        }
        for domain in ["climate", "humidifier"] {
            add(domain, about: attribute("humidity", of: domain), level("target_humidity"))
        }
    }

    mutating func addHelpers() {
        add(
            "select", about: domains("select", "input_select"),
            [("selection_changed", nil, .changes), (nil, "is_option_selected", .isListed(option: "option"))])
        add(
            "text", about: domains("text", "input_text"),
            [("changed", nil, .changes), (nil, "is_equal_to", .isListed(option: "value"))])
        add(
            "counter",
            [
                ("incremented", nil, .rises), ("decremented", nil, .falls),
                ("maximum_reached", nil, .equals(attribute: "maximum")),
                ("minimum_reached", nil, .equals(attribute: "minimum")), ("reset", nil, .equals(attribute: "initial")),
                (nil, "is_value", .isWithinThreshold),
            ])
        add("timer", ["active", "paused", "idle"].map { (nil, "is_\($0)", .isOneOf([$0])) })
        add(
            "timer", about: attribute("last_transition", of: "timer"),
            ["started", "restarted", "paused", "cancelled", "finished"].map { ($0, nil, .isOneOf([$0])) })
        add("schedule", [("block_started", "is_on", .isOneOf(["on"])), ("block_ended", "is_off", .isOneOf(["off"]))])
        add(
            "button", about: domains("button", "input_button") + [Subject(domain: "event", deviceClass: "button")],
            [
                ("pressed", nil, .happens(types: ["single_press", "press_end", "press_start", "pressed"]))
            ])
        add(
            "doorbell", about: [Subject(domain: "event", deviceClass: "doorbell")],
            [("rang", nil, .happens(types: ["ring"]))])
        add("event", [("received", nil, .happens(types: nil))])
        add("scene", [("activated", nil, .happens(types: []))])
    }
}
