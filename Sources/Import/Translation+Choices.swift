import Glibc
import HubCore

// This file carries over what the owner has chosen for single entities, in the interface or under `customize`.
extension Translation {
    var temperatureUnit: String {
        ["imperial", "us_customary"].contains((setting("unit_system") ?? setting("unit_system_v2"))?.text) ? "°F" : "°C"
    }

    private static func customizations(_ key: String, in sections: [(domain: String, node: YAMLNode)]) -> [YAMLNode
        .Entry]
    {
        sections.filter { $0.domain == "homeassistant" }.flatMap { $0.node.value(key)?.entries ?? [] }
    }

    /// Reads `customize`, which counts over `customize_glob`, which counts over `customize_domain`.
    static func customizer(of sections: [(domain: String, node: YAMLNode)]) -> (_ id: String, _ key: String) -> String?
    {
        let entries = { customizations($0, in: sections) }
        let byID = Dictionary(grouping: entries("customize"), by: \.key)
        let patterns =
            entries("customize_domain").map { ("\($0.key).*", $0.value) }
            + entries("customize_glob").map { ($0.key, $0.value) }
        return { id, key in
            (patterns.filter { fnmatch($0.0, id, 0) == 0 }.map(\.1) + (byID[id] ?? []).map(\.value)).compactMap {
                $0.value(key)?.text
            }.last
        }
    }

    /// The owner's choices for an entity, under the hub's keys.
    private func choices(for id: String) -> [String: JSON] {
        let entry = storage.entries[id] ?? .null
        let options = entry["options"]
        let units = [
            options["sensor"]["unit_of_measurement"], options["number"]["unit_of_measurement"],
            options["sensor.private"]["suggested_unit_of_measurement"],
        ]
        let all: [String: JSON] = [
            "name": JSON(customized(id, "friendly_name") ?? entry["name"].string),
            "hidden": entry["hidden_by"] == .null ? .null : true,
            "device_class": JSON(customized(id, "device_class") ?? entry["device_class"].string),
            "shown_unit": JSON(units.compactMap(\.string).first),
        ]
        return all.filter { $0.value != .null && $0.value != "" }
    }

    /// Returns a written entity with the owner's choices. A cover that was called a garage door must stay one, so that
    /// it is not opened with the blinds.
    func chosen(for id: String, _ node: YAMLNode) -> YAMLNode {
        var choices = choices(for: id)
        let unit = node.value("unit_of_measurement")?.text
        if (choices["device_class"]?.string ?? node.value("device_class")?.text) == "temperature",
            ["°C", "°F", "K"].contains(unit)
        {
            choices["shown_unit"] = choices["shown_unit"] ?? .string(temperatureUnit)
        }
        if choices["shown_unit"]?.string == unit { choices["shown_unit"] = nil }
        return node.setting(choices.sorted(by: \.key).map { ($0, node.making(json: $1)) })
    }

    /// Adds `discovery`, with the ids and the choices of the entities that gateways have announced.
    mutating func applyChoices() {
        let options = storage.configEntries(of: "mqtt").first?["options"] ?? .null
        let written = sections.lazy.filter { $0.domain == "mqtt" }.compactMap {
            $0.node.value("discovery_prefix")?.text
        }.first
        let discovery: JSON = [
            "temperature_unit": temperatureUnit == "°F" ? "F" : .null,
            "prefix": JSON(options["discovery_prefix"].string ?? written),
        ]
        pieces.append(Piece("discovery", nil, root.making(json: discovery)))
        let defined = Set(pieces.compactMap(\.id) + pieces.flatMap(\.furtherIDs))
        let unregistered = Self.customizations("customize", in: sections).map(\.key).filter {
            storage.entries[$0] == nil
        }
        let announced = storage.entities.filter {
            ["mqtt", "tasmota", "esphome"].contains($0["platform"]) || HomeAssistantStorage.shellyID(of: $0) != nil
        }.compactMap {
            $0["entity_id"].string
        }
        for id in Set(unregistered).sorted() + announced
        where !defined.contains(id) && Self.mqttDomains.contains(EntityID(id)?.domain.word ?? "") {
            let entry = storage.entries[id] ?? .null
            var members = choices(for: id)
            // An entity that its gateway has disabled stays so by itself. Large houses have thousands.
            guard entry["disabled_by"] != "integration" && entry != .null || members["device_class"] != nil else {
                continue
            }
            members["entity"] = .string(id)
            members["unique_id"] = Self.uniqueID(of: entry)
            members["enabled"] = entry == .null ? nil : .bool(entry["disabled_by"] == .null)
            members["precision"] = entry["options"]["sensor"]["display_precision"]
            var piece = Piece(Piece.discoveredEntity, nil, root.making(json: .object(members)))
            piece.id = "the settings of \(id)"
            pieces.append(piece)
        }
        let others = ["customize", "customize_glob", "customize_domain"].flatMap {
            Self.customizations($0, in: sections).flatMap(\.value.entries).map(\.key)
        }
        for key in Set(others).subtracting(["device_class", "friendly_name"]).sorted() {
            leftOut.append(("\(key) under customize", "only device_class and friendly_name are carried over"))
        }
    }
}
