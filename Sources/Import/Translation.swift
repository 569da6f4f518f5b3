import HubCore

/// Turns a Home Assistant configuration into the pieces of one for hubd.
struct Translation {
    static let helpers = [
        "input_boolean", "input_number", "input_select", "input_text", "input_datetime", "input_button", "counter",
        "timer", "schedule",
    ]
    static let mqttDomains = [
        "alarm_control_panel", "binary_sensor", "button", "camera", "image", "climate", "cover", "device_tracker",
        "event", "fan",
        "humidifier", "light", "lock", "number", "scene",
        "select", "sensor", "siren", "switch", "text", "update", "vacuum", "valve", "water_heater",
    ]

    let root: YAMLNode
    let storage: HomeAssistantStorage
    var pieces: [Piece] = []
    /// The things that are not carried over at all, each with its reason.
    var leftOut: [(what: String, reason: String)] = []
    /// Sentences about what the owner must see to.
    var advice: [String] = []
    /// The ids that differ in hubd, by their ids in Home Assistant.
    var renamings: [String: String]
    /// The sections of the configuration and of its packages. A key may have a label, as in `automation old`.
    let sections: [(domain: String, node: YAMLNode)]
    /// Looks up a key of an entity under `customize`.
    let customized: (_ id: String, _ key: String) -> String?
    /// The domains in which a platform was left out, each with one such platform. Entities of no known origin may be theirs.
    var lostPlatforms: [String: String] = [:]
    private var taken: Set<String> = []

    init(_ written: YAMLNode, folder: String) {
        root = written.withOlderMeanings
        storage = HomeAssistantStorage(beside: folder, lists: Self.helpers + ["zone", "person", "energy"])
        renamings = storage.madeUpIDs
        leftOut = storage.unreadable.map { ($0, "it is no JSON") }
        let packages = root.value("homeassistant")?.value("packages")?.entries.map(\.value) ?? []
        sections = ([root] + packages).flatMap(\.entries).map {
            (domain: String($0.key.prefix { $0 != " " }), node: $0.value)
        }
        customized = Self.customizer(of: sections)
        takeHouse(mqtt: sections.first { $0.domain == "mqtt" && $0.node["broker"] != nil }?.node)
        for (domain, node) in sections { take(domain, node) }
        takeStorage()
        takeESPHome()
        takeShellies()
        takeMetersOfInterface()
        takeCalendarsAndWeather()
        takeEnergy()
        takeHistory()
        takeHomeKit()
        applyChoices()
        applyNotificationPriorities()
        applyRenamings()
        noteShortfalls()
    }

    /// Adds a piece that stands under its name.
    mutating func add(_ key: String, _ name: String, _ node: YAMLNode, domain: String? = nil) {
        guard taken.insert("\(key).\(name)").inserted else {
            return leftOut.append(("\(key).\(name)", "it is defined twice, and the first counts"))
        }
        pieces.append(Piece(key, name, node, id: "\(domain ?? key).\(name)"))
    }

    /// Returns a name made from `text`, with a number after it if the name is taken.
    mutating func freeName(_ text: String?, in domain: String) -> String {
        let stem = text?.abridged(to: 200).slug.flatMap { $0.isEmpty ? nil : $0 } ?? domain
        let name =
            (1...).lazy.map { $0 == 1 ? stem : "\(stem)_\($0)" }.first { [taken] in
                !taken.contains("id \(domain).\($0)")
            } ?? stem
        taken.insert("id \(domain).\(name)")
        return name
    }

    private mutating func take(_ domain: String, _ node: YAMLNode) {
        switch domain {
        case "homeassistant", "default_config", "sun", "history", "recorder", "homekit", "energy": break
        case "utility_meter": for entry in node.entries { takeUtilityMeter(entry.value, key: entry.key) }
        case "rest": for block in node.items { takeRest(block) }
        case "automation": for item in node.items { takeAutomation(item) }
        case _ where (Self.helpers + ["script", "rest_command", "shell_command"]).contains(domain):
            for entry in node.entries { takeNamed(domain, entry.key, entry.value) }
        case "group": for entry in node.entries { add(domain, entry.key.lowercased(), Self.group(entry.value)) }
        case "scene":
            for item in node.items {
                if item["platform"] == nil { takeScene(item) } else { takePlatform(domain, item) }
            }
        case "template": for block in node.items { takeTemplates(block) }
        case "zone": for item in node.items { takeZone(item) }
        case "person": for item in node.items { takePerson(item) }
        case "mqtt":
            for entry in node.items.flatMap(\.entries) where entry.value.text == nil {
                for item in entry.value.items { takeMQTT(entry.key, item) }
            }
        case _ where Self.mqttDomains.contains(domain): for item in node.items { takePlatform(domain, item) }
        case "notify": leftOut.append((domain, "the hub notifies through ntfy or a webhook"))
        default: leftOut.append((domain, "the hub has nothing like it"))
        }
    }

    private mutating func takeNamed(_ domain: String, _ name: String, _ node: YAMLNode) {
        let theirs = storage.name(in: domain, platform: domain, uniqueID: name) ?? name
        if theirs != name { renamings["\(domain).\(theirs)"] = "\(domain).\(name)" }
        add(domain, name, Self.helpers.contains(domain) ? helper("\(domain).\(theirs)", node) : node)
    }

    /// Returns a helper with the owner's choices, and with the value that it had when Home Assistant last stored it.
    func helper(_ id: String, _ node: YAMLNode) -> YAMLNode {
        chosen(for: id, node).setting([
            ("first_state", id.hasPrefix("input_") || id.hasPrefix("counter.") ? lastState(of: id) : nil)
        ])
    }

    func lastState(of id: String) -> YAMLNode? {
        storage.lastStates[id].flatMap { ["unknown", "unavailable", ""].contains($0) ? nil : root.making($0) }
    }

    private mutating func takeAutomation(_ node: YAMLNode) {
        let alias = node.value("alias")?.text
        let id = node.value("id")?.text
        let name = freeName([alias, id].compactMap(\.self).first { $0.slug?.isEmpty == false }, in: "automation")
        let theirs = storage.name(in: "automation", platform: "automation", uniqueID: id) ?? name
        if theirs != name { renamings["automation.\(theirs)"] = "automation.\(name)" }
        var piece = Piece("automations", nil, node, id: "automation.\(name)")
        // Someone who has retired a rule does not want it back.
        if storage.switchedOff.contains("automation.\(theirs)"), node["initial_state"] == nil {
            piece.obstacles = [
                Obstacle(
                    "it was switched off in Home Assistant", change: "remove `disabled` from what you had switched off")
            ]
        }
        pieces.append(piece)
    }

    private mutating func takeScene(_ node: YAMLNode) {
        let name = freeName(
            storage.name(in: "scene", platform: "homeassistant", uniqueID: node.value("id")?.text)
                ?? node.value("name")?.text, in: "scene")
        let id = name == node.value("name")?.text?.slug ? nil : node.making("scene.\(name)")
        pieces.append(Piece("scene", nil, node.renaming([:], adding: [("default_entity_id", id)]), id: "scene.\(name)"))
    }

    /// Translates a group, whose members may stand alone, as a list or with commas.
    private static func group(_ node: YAMLNode) -> YAMLNode {
        let members = node.entries.isEmpty ? node : node.value("entities") ?? node
        let ids = members.items.compactMap(\.text).flatMap { $0.split(separator: ",") }.map {
            node.making($0.trimmed.lowercased())
        }
        return node.making(members: ["name", "all"].map { ($0, node.value($0)) } + [("entities", node.making(ids))])
    }

    /// Pushover counts priorities from -2 to 2, where ntfy would take its emergency for a low one.
    private mutating func applyNotificationPriorities() {
        let words = ["-2": "min", "-1": "low", "0": "default", "1": "high", "2": "max"]
        func translate(_ node: YAMLNode) -> YAMLNode? {
            guard let action = (node.value("action") ?? node.value("service"))?.text, action.hasPrefix("notify."),
                !action.contains("ntfy")
            else { return nil }
            return node.replacing { part in
                part.value("priority")?.text.flatMap { words[$0] }.map { part.setting([("priority", part.making($0))]) }
            }
        }
        for index in pieces.indices { pieces[index].node = pieces[index].node.replacing(translate) }
    }

    private mutating func applyRenamings() {
        guard !renamings.isEmpty else { return }
        func rename(_ node: YAMLNode) -> YAMLNode? {
            if node.reference != nil { return node }
            if let text = node.text {
                return renamings[text].map(node.making)
                    ?? node.with(
                        .scalar(
                            text.replacingIDs {
                                $0.contains(".") ? renamings[$0] : renamings[$0].flatMap(Self.fitForTemplate)
                            }))
            }
            guard node.entries.contains(where: { renamings[$0.key] != nil }) else { return nil }
            return node.making(members: node.entries.map { (renamings[$0.key] ?? $0.key, $0.value.replacing(rename)) })
        }
        let renamed = pieces.map { $0.node.replacing(rename) }
        for (index, node) in renamed.enumerated() { pieces[index].node = node }
    }

    /// Returns nil for a name with a quote, backslash or brace, which would break the template text that it stands in.
    private static func fitForTemplate(_ name: String) -> String? {
        name.contains(where: "'\"\\{}".contains) ? nil : name
    }
}
