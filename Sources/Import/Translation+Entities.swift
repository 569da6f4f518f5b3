import HubCore

// This file translates the entities that Home Assistant makes by itself: of templates, groups, MQTT topics and the clock.
extension Translation {
    private static let templateDomains = [
        "sensor", "binary_sensor", "switch", "light", "fan", "cover", "lock", "number", "select", "button",
    ]
    private static let groupDomains = [
        "sensor", "binary_sensor", "switch", "light", "fan", "cover", "lock", "valve", "button",
    ]

    /// Makes one piece for each template entity, so that one that fails does not take the others with it. Only a block
    /// with steps stays whole, since those must run once.
    mutating func takeTemplates(_ block: YAMLNode) {
        let sharedKeys = ["trigger", "triggers", "condition", "conditions", "action", "actions", "variables"]
        let shared = sharedKeys.map { ($0, block.value($0)) }
        var together: [(domain: String, id: String, node: YAMLNode)] = []
        for entry in block.entries where !sharedKeys.contains(entry.key) && entry.key != "unique_id" {
            for item in entry.value.items {
                let uniqueID = item.value("unique_id")?.text.map { own in
                    block.value("unique_id")?.text.map { "\($0)-\(own)" } ?? own
                }
                let known = storage.name(in: entry.key, platform: "template", uniqueID: uniqueID)
                let name = freeName(
                    known ?? item.value("default_entity_id")?.text.flatMap(EntityID.init)?.name
                        ?? item.value("name")?.text, in: entry.key)
                let id = "\(entry.key).\(name)"
                if entry.key == "image", let url = item.value("url"), url.text?.contains("{") == false {
                    add("image", name, item.making(members: [("name", item.value("name")), ("url", url)]))
                    continue
                }
                // Only these take their state from before a start. The others work it out at once.
                let remembers =
                    ["trigger", "triggers"].contains { block[$0] != nil }
                    || ["delay_on", "delay_off"].contains { item[$0] != nil }
                let own = chosen(for: id, item).setting([
                    ("first_state", remembers && entry.key.hasSuffix("sensor") ? lastState(of: id) : nil),
                    ("default_entity_id", item.making(id)), ("unique_id", uniqueID.map(item.making)),
                    ("door", Self.lockOpened(by: item)),
                ])
                guard block["action"] == nil && block["actions"] == nil || !Self.templateDomains.contains(entry.key)
                else {
                    together.append((entry.key, id, own))
                    continue
                }
                var piece = Piece("template", nil, block.making(members: shared + [(entry.key, own)]), id: id)
                if !Self.templateDomains.contains(entry.key) {
                    piece.obstacles = [Obstacle("the hub has no template \(entry.key)")]
                }
                pieces.append(piece)
            }
        }
        guard let first = together.first else { return }
        let lists = Self.templateDomains.map { domain in (domain, together.filter { $0.domain == domain }.map(\.node)) }
        var piece = Piece(
            "template", nil, block.making(members: shared + lists.map { ($0, $1.isEmpty ? nil : block.making($1)) }),
            id: first.id)
        piece.furtherIDs = together.dropFirst().map(\.id)
        pieces.append(piece)
    }

    /// The one lock or alarm that a template entity's steps open. The hub must be told of it.
    private static func lockOpened(by item: YAMLNode) -> YAMLNode? {
        var opened: Set<String> = []
        item.visit { step in
            guard
                ["lock.unlock", "lock.open", "alarm_control_panel.alarm_disarm"].contains(
                    (step.value("action") ?? step.value("service"))?.text)
            else { return }
            step.visit { opened.formUnion($0.value("entity_id")?.items.compactMap(\.text) ?? []) }
        }
        return opened.count == 1 ? opened.first.map(item.making) : nil
    }

    mutating func takeMQTT(_ domain: String, _ node: YAMLNode) {
        guard Self.mqttDomains.contains(domain) else {
            lostPlatforms[domain] = "mqtt"
            return leftOut.append(("mqtt.\(domain)", "the hub has no such domain"))
        }
        let words = [node.value("device")?.value("name"), node.value("name")].compactMap { $0?.text }.joined(
            separator: " ")
        let asked = node.value("default_entity_id")?.text.flatMap(EntityID.init)?.name ?? node.value("object_id")?.text
        let name =
            storage.name(in: domain, platform: "mqtt", uniqueID: node.value("unique_id")?.text)
            ?? freeName(asked ?? words, in: domain)
        var own = chosen(for: "\(domain).\(name)", node).renaming([
            "platform": nil, "object_id": nil, "default_entity_id": nil, "unique_id": nil,
        ])
        .setting([("read_as_discovered", node.making("true"))])
        if domain == "climate" || domain == "water_heater" {
            own = own.setting([
                ("temperature_unit", own.value("temperature_unit") ?? node.making(String(temperatureUnit.dropFirst()))),
                ("shown_unit", node.making(temperatureUnit)),
            ])
        }
        add("mqtt_\(domain)", name, own, domain: domain)
    }

    /// Translates a device that was described in the interface. No gateway announces it.
    mutating func takeSubentry(_ subentry: JSON) {
        let data = subentry["data"]
        let id = subentry["subentry_id"].string ?? ""
        let device: JSON = ["identifiers": .string(id), "name": data["device"]["name"]]
        for (key, component) in (data["components"].object ?? [:]).sorted(by: \.key) {
            let members = [
                data["device"]["mqtt_settings"], data["availability"], component,
                ["unique_id": "\(id)_\(key)", "device": device],
            ]
            .compactMap(\.object).reduce([:]) { $0.merging($1) { $1 } }
            takeMQTT(component["platform"].string ?? "", root.making(json: .object(members)))
        }
    }

    /// Translates Home Assistant's older form, such as `sensor: [{platform: template, …}]`.
    mutating func takePlatform(_ domain: String, _ node: YAMLNode) {
        switch node.value("platform")?.text {
        case "mqtt": takeMQTT(domain, node)
        case "group": takeGroup(of: domain, node, uniqueID: node.value("unique_id")?.text)
        case "time_date": takeClocks(node.value("display_options")?.items.compactMap(\.text) ?? ["time"])
        case "generic" where domain == "camera", "mjpeg": takeCamera(node, name: nil)
        case let platform? where Self.meters[platform] == domain: takeMeter(platform, node)
        case "rest" where domain.hasSuffix("sensor"): takeRest(node, of: domain)
        case "template":
            let named = node.entries.first { ["sensors", "switches", "covers", "lights", "fans"].contains($0.key) }?
                .value.entries
            for (name, item) in named?.map({ ($0.key, $0.value) }) ?? [(node.value("name")?.text?.slug ?? domain, node)]
            {
                var names: [String: String?] = Dictionary(
                    item.entries.map { ($0.key, $0.key.replacing("_template", with: "")) }
                ) { $1 }
                let irregular = [
                    "value_template": "state", "friendly_name": "name", "attribute_templates": "attributes",
                    "entity_picture_template": "picture",
                    "entity_id": nil, "friendly_name_template": item["friendly_name"] == nil ? "name" : nil,
                    "platform": nil,
                ]
                names.merge(irregular) { $1 }
                takeTemplates(
                    node.making(members: [
                        (
                            domain,
                            item.renaming(names, adding: [("default_entity_id", node.making("\(domain).\(name)"))])
                        )
                    ]))
            }
        case let platform:
            lostPlatforms[domain] = platform ?? "unknown"
            leftOut.append(("\(domain), platform \(platform ?? "unknown")", "the hub has nothing like it"))
        }
    }

    mutating func takeGroup(of domain: String, _ node: YAMLNode, uniqueID: String?) {
        let name =
            storage.name(in: domain, platform: "group", uniqueID: uniqueID)
            ?? freeName(node.value("name")?.text ?? "\(domain)_group", in: domain)
        let own = chosen(for: "\(domain).\(name)", node)
        let keys = [
            "name", "entities", "all", "type", "ignore_non_numeric", "unit_of_measurement", "device_class", "hidden",
        ]
        let isTemperature = storage.entries["\(domain).\(name)"]?["original_device_class"] == "temperature"
        let group = node.making(members: keys.map { ($0, own.value($0)) }).setting([
            ("unit_of_measurement", own.value("shown_unit") ?? (isTemperature ? node.making(temperatureUnit) : nil))
        ])
        var piece = Piece("\(domain)_group", name, group, id: "\(domain).\(name)")
        if !Self.groupDomains.contains(domain) {
            piece.obstacles = [Obstacle("the hub has no group of the domain \(domain)")]
        }
        pieces.append(piece)
    }

    mutating func takeClocks(_ options: [String]) {
        let place = pieces.firstIndex { $0.key == "time_date" }
        let earlier =
            place.flatMap { pieces.remove(at: $0).node.value("display_options") }?.items.compactMap(\.text) ?? []
        let all = Set(earlier + options).subtracting(["beat"]).sorted()
        pieces.append(Piece("time_date", nil, root.making(json: ["display_options": .array(all.map(JSON.string))])))
    }

    mutating func takeCamera(_ node: YAMLNode, name known: String?) {
        let keys = ["name", "still_image_url", "username", "password", "verify_ssl"]
        add(
            "camera", known ?? freeName(node.value("name")?.text, in: "camera"),
            node.making(members: keys.map { ($0, node.value($0)) }))
    }
}
