import HubCore

/// Turns a Home Assistant configuration into the pieces of one for hubd.
struct Translation {
    static let helpers = [
        "input_boolean", "input_number", "input_select", "input_text", "input_datetime", "input_button", "counter",
        "timer", "schedule",
    ]
    static let mqttDomains = [
        "alarm_control_panel", "binary_sensor", "button", "climate", "cover", "device_tracker", "event", "fan",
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
    private var taken: Set<String> = []

    init(_ root: YAMLNode, folder: String) {
        self.root = root
        storage = HomeAssistantStorage(beside: folder, lists: Self.helpers + ["zone", "person"])
        renamings = storage.madeUpIDs
        leftOut = storage.unreadable.map { ($0, "it is no JSON") }
        let packages = root.value("homeassistant")?.value("packages")?.entries.map(\.value) ?? []
        // A key may have a label, as in `automation old`.
        let sections = ([root] + packages).flatMap(\.entries).map {
            (domain: String($0.key.prefix { $0 != " " }), node: $0.value)
        }
        takeHouse(mqtt: sections.first { $0.domain == "mqtt" && $0.node["broker"] != nil }?.node)
        for (domain, node) in sections { take(domain, node) }
        takeStorage()
        applyDeviceClasses()
        applyRenamings()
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
        case "homeassistant", "default_config", "sun": break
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
        case "person": for item in node.items { takePerson(item.value("name")?.text) }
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
        if let theirs = storage.name(in: domain, platform: domain, uniqueID: name), theirs != name {
            renamings["\(domain).\(theirs)"] = "\(domain).\(name)"
        }
        if domain == "shell_command", node.text?.contains("/config/") == true {
            advice.append("shell_command.\(name) names /config, which is a folder inside Home Assistant.")
        }
        add(domain, name, node)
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
            piece.missing = "it was switched off in Home Assistant"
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

    /// Makes one piece for each template entity, so that one that fails does not take the others with it.
    mutating func takeTemplates(_ block: YAMLNode) {
        let shared = ["trigger", "triggers", "condition", "conditions", "action", "actions", "variables", "unique_id"]
        for entry in block.entries where !shared.contains(entry.key) {
            for item in entry.value.items {
                let known = storage.name(in: entry.key, platform: "template", uniqueID: item.value("unique_id")?.text)
                let wish =
                    known ?? item.value("default_entity_id")?.text.flatMap(EntityID.init)?.name
                    ?? item.value("name")?.text
                let name = freeName(wish, in: entry.key)
                let id = name == item.value("name")?.text?.slug ? nil : item.making("\(entry.key).\(name)")
                let own = item.renaming(["default_entity_id": nil], adding: [("default_entity_id", id)])
                var piece = Piece(
                    "template", nil, block.making(members: shared.map { ($0, block.value($0)) } + [(entry.key, own)]),
                    id: "\(entry.key).\(name)")
                if !["sensor", "binary_sensor"].contains(entry.key) {
                    piece.missing = "the hub has no template \(entry.key)"
                }
                if block["action"] != nil || block["actions"] != nil {
                    piece.missing = "the hub runs no actions for a template"
                }
                pieces.append(piece)
            }
        }
    }

    private mutating func takeMQTT(_ domain: String, _ node: YAMLNode) {
        guard Self.mqttDomains.contains(domain) else {
            return leftOut.append(("mqtt.\(domain)", "the hub has no such domain"))
        }
        let words = [node.value("device")?.value("name"), node.value("name")].compactMap { $0?.text }.joined(
            separator: " ")
        let asked = node.value("default_entity_id")?.text.flatMap(EntityID.init)?.name ?? node.value("object_id")?.text
        let name =
            storage.name(in: domain, platform: "mqtt", uniqueID: node.value("unique_id")?.text)
            ?? freeName(asked ?? words, in: domain)
        add(
            "mqtt_\(domain)", name, node.renaming(["platform": nil, "object_id": nil, "default_entity_id": nil]),
            domain: domain)
    }

    /// Translates Home Assistant's older form, such as `sensor: [{platform: template, …}]`.
    private mutating func takePlatform(_ domain: String, _ node: YAMLNode) {
        switch node.value("platform")?.text {
        case "mqtt": takeMQTT(domain, node)
        case "group" where domain != "sensor": takeGroup(of: domain, node, uniqueID: node.value("unique_id")?.text)
        case "template" where node["sensors"] != nil:
            let names = [
                "value_template": "state", "friendly_name": "name", "attribute_templates": "attributes",
                "availability_template": "availability", "icon_template": "icon", "entity_picture_template": "picture",
                "entity_id": nil, "friendly_name_template": nil,
            ]
            for entry in node.value("sensors")?.entries ?? [] {
                takeTemplates(
                    node.making(members: [
                        (
                            domain,
                            entry.value.renaming(
                                names, adding: [("default_entity_id", node.making("\(domain).\(entry.key)"))])
                        )
                    ]))
            }
        case let platform:
            leftOut.append(("\(domain), platform \(platform ?? "unknown")", "the hub has nothing like it"))
        }
    }

    /// In Home Assistant a group of lights is itself a light. In hubd it is a group, which still takes a light's
    /// actions.
    mutating func takeGroup(of domain: String, _ node: YAMLNode, uniqueID: String?) {
        let theirs =
            storage.name(in: domain, platform: "group", uniqueID: uniqueID) ?? node.value("name")?.text?.slug
            ?? "\(domain)_group"
        let name = "\(theirs)_\(domain)".abridged(to: 200)
        renamings["\(domain).\(theirs)"] = "group.\(name)"
        add("group", name, node.making(members: ["name", "entities", "all"].map { ($0, node.value($0)) }))
    }

    /// Translates a group, whose members may stand alone, as a list or with commas.
    private static func group(_ node: YAMLNode) -> YAMLNode {
        let members = node.entries.isEmpty ? node : node.value("entities") ?? node
        let ids = members.items.compactMap(\.text).flatMap { $0.split(separator: ",") }.map {
            node.making($0.trimmed.lowercased())
        }
        return node.making(members: ["name", "all"].map { ($0, node.value($0)) } + [("entities", node.making(ids))])
    }

    /// A cover that the owner has called a garage door must stay one, so that it is not opened with the blinds.
    private mutating func applyDeviceClasses() {
        let customized = root.value("homeassistant")?.value("customize")?.entries ?? []
        if !customized.isEmpty {
            leftOut.append(("homeassistant.customize", "only its device classes are carried over"))
        }
        let shownAs = storage.entities.map { ($0["entity_id"].string ?? "", $0["device_class"].string) }
        let given = shownAs + customized.map { ($0.key, $0.value.value("device_class")?.text) }
        var classes = Dictionary(given.compactMap { id, kind in kind.map { (id, $0) } }) { $1 }
        for (index, piece) in pieces.enumerated() where piece.key.hasPrefix("mqtt_") {
            guard let kind = classes.removeValue(forKey: piece.label) else { continue }
            pieces[index].node = piece.node.renaming(
                ["device_class": nil], adding: [("device_class", root.making(kind))])
        }
        takeDiscovery(coverClasses: classes.filter { $0.key.hasPrefix("cover.") })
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
