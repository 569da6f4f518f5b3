import HubCore

// This file translates the helpers that follow a sensor, and the thermostats.
extension Translation {
    /// The platforms that stand under their own name here, with the domains of their entities.
    static let meters = [
        "integration": "sensor", "derivative": "sensor", "statistics": "sensor", "min_max": "sensor",
        "history_stats": "sensor",
        "threshold": "binary_sensor", "generic_thermostat": "climate",
    ]

    mutating func takeMetersOfInterface() {
        for platform in Self.meters.keys.sorted() + ["utility_meter"] {
            for entry in storage.configEntries(of: platform) {
                var options = entry["options"].object ?? [:]
                options.merge(options.removeValue(forKey: "additional_settings")?.object ?? [:]) { $1 }
                (options["name"], options["unique_id"]) = (entry["title"], entry["entry_id"])
                for key in ["cycle", "unit_prefix"] where options[key] == "none" { options[key] = nil }
                if platform == "integration" { options["round"] = options["round"] ?? 0 }
                guard platform == "utility_meter" else {
                    takeMeter(platform, root.making(json: .object(options)))
                    continue
                }
                options["offset"] = options["offset"]?.number.flatMap { $0 == 0 ? nil : ["days": .number($0)] }
                takeUtilityMeter(root.making(json: .object(options)), key: nil)
            }
        }
    }

    mutating func takeMeter(_ platform: String, _ node: YAMLNode) {
        let domain = Self.meters[platform] ?? "sensor"
        let source = node.value("source")?.text ?? ""
        let usual = [
            "integration": "\(source) integral", "derivative": "\(source) derivative",
            "statistics": "Statistical characteristic",
            "min_max": "\(node.value("type")?.text ?? "max") sensor", "history_stats": "unnamed statistics",
        ]
        let name =
            storage.name(in: domain, platform: platform, uniqueID: node.value("unique_id")?.text)
            ?? freeName(node.value("name")?.text ?? usual[platform] ?? platform, in: domain)
        let id = "\(domain).\(name)"
        let last = storage.restored[id] ?? .null
        let chosen = chosen(for: id, node)
        var more: [String: JSON] = [:]
        if platform == "integration" {
            more["first_state"] = JSON(
                last["extra_data"]["last_valid_state"].string.flatMap { Double($0) == nil ? nil : $0 })
        }
        if platform == "generic_thermostat" {
            more["temperature_unit"] = .string(String(temperatureUnit.dropFirst()))
            let preset = last["state"]["attributes"]["preset_mode"].string
            more["first_preset"] = JSON(preset.flatMap { node["\($0)_temp"] == nil ? nil : $0 })
            more["first_temp"] = last["state"]["attributes"]["temperature"]
            more["first_hvac_mode"] =
                ["heat", "cool", "off"].contains(last["state"]["state"]) ? last["state"]["state"] : .null
        }
        let own = node.renaming(["platform": nil, "unique_id": nil, "scan_interval": nil])
            .setting(
                ["name", "hidden", "shown_unit"].map { ($0, chosen.value($0)) }
                    + root.making(json: .object(more)).entries.map { ($0.key, $0.value) })
        add(platform, name, own, domain: domain)
    }

    /// `key` is the meter's in YAML. One that was made in the interface has none.
    mutating func takeUtilityMeter(_ node: YAMLNode, key: String?) {
        let tariffs = node.value("tariffs")?.items.compactMap(\.text) ?? []
        let uniqueID = node.value("unique_id")?.text
        func known(_ domain: String, _ suffix: String?) -> String? {
            storage.name(
                in: domain, platform: "utility_meter",
                uniqueID: uniqueID.map { [$0, suffix].compactMap(\.self).joined(separator: "_") })
        }
        let title = node.value("name")?.text ?? key
        let name =
            tariffs.isEmpty
            ? known("sensor", key == nil ? nil : "single_tariff") ?? freeName(title, in: "sensor")
            : known("select", nil) ?? key ?? freeName(title, in: "select")
        let ours =
            tariffs.isEmpty
            ? ["sensor.\(name)"] : tariffs.enumerated().map { "sensor.\(name)_\($1.slug ?? "\($0 + 1)")" }
        let theirs =
            tariffs.isEmpty
            ? ours : zip(tariffs, ours).map { tariff, id in known("sensor", tariff).map { "sensor.\($0)" } ?? id }
        for (their, our) in zip(theirs, ours) where their != our { renamings[their] = our }
        let last = theirs.map { storage.restored[$0]?["extra_data"] ?? .null }
        let totals = last.map { $0["native_value"]["decimal_str"].scalarText ?? $0["native_value"].scalarText }
        let hasTotals = totals.contains { $0 != nil }
        let first: JSON = [
            "first_states": hasTotals ? .array(totals.map { .string($0 ?? "0") }) : .null,
            "first_reset": hasTotals ? last[0]["last_reset"] : .null,
            "first_tariff": JSON(storage.lastStates["select.\(name)"].flatMap { tariffs.contains($0) ? $0 : nil }),
        ]
        let own = node.renaming(["unique_id": nil]).setting(root.making(json: first).entries.map { ($0.key, $0.value) })
        var piece = Piece("utility_meter", name, own, id: ours[0])
        piece.furtherIDs = ours.dropFirst() + (tariffs.isEmpty ? [] : ["select.\(name)"])
        pieces.append(piece)
    }
}
