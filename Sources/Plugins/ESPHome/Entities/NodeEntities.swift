import ESPHomeAPI
import HubCore
import Services

/// Shows a device's entities in the hub, and carries their commands back.
final class NodeEntities {
    private let node: Node
    private let harmless: [String]
    private let link: (any DeviceLink)?
    private let camera: NodeCamera
    private let hub: Context
    private var partsByStem: [String: Part] = [:]

    var hasDoor: Bool { link?.hasDoor != false }

    init(_ node: Node, harmless: [String], config: Config, hub: Context) {
        self.node = node
        self.harmless = harmless
        self.hub = hub
        camera = NodeCamera(node, hub: hub)
        link = EntityHost.link(for: config.path, in: hub)
        if link == nil {
            config.fault(nil, "this program lacks the plugin discovery, which makes the entities", fix: "Add it")
        }
        link?.onOrders = obey
        link?.probe = node.probe
        node.onContents.append(describe)
        node.onChange.append(showPresence)
        node.onState.append { [link] part, state in
            for (topic, payload) in part.kind.report(state, part.listing) {
                link?.report(payload, on: "\(part.stem)/\(topic)")
            }
        }
    }

    private func describe() {
        guard let contents = node.contents else { return link?.describe([], movesDoor: false) ?? () }
        partsByStem = Dictionary(contents.parts.map { ($0.stem, $0) }) { first, _ in first }
        let claimed = node.claims.compactMap { claim in claim.part(contents).map { (part: $0, section: claim.section) }
        }
        let descriptions = contents.parts.map { part in
            var description = EntityDescription(
                part.stem, platform: part.kind.platform, members(of: part, in: contents))
            description.twinOf = claimed.first { $0.part === part }?.section
            description.isHarmless = harmless.contains(where: part.name.isSpelling)
            description.garageLines = part.isOne(of: .cover) ? garageLines(for: contents) : nil
            return description
        }
        link?.describe(descriptions, movesDoor: node.claims.contains(where: \.movesDoor))
        for part in contents.parts where part.isOne(of: .camera) {
            if let entity = link?.entity(named: part.stem) {
                Pictures.shared(in: hub).serve(entity, fetch: camera.fetch)
            }
        }
    }

    private func members(of part: Part, in contents: Contents) -> [String: JSON] {
        let members = EntityDescription.placing(part.kind.describe(part.listing), below: part.stem)
        return members.with([
            "name": part.name.isEmpty ? .null : .string(part.name), "unique_id": "\(ESPHome.key):\(part.uniqueID)",
            "device": device(of: part, in: contents), "enabled_by_default": .bool(!part.listing.flag("is_disabled")),
            "entity_category": [1: "config", 2: "diagnostic"][part.listing.whole("category")] ?? .null,
        ])
        .with(["device_class": part.listing["class"]], if: !part.listing.text("class").isEmpty)
        // A status sensor says whether the device is connected, so it must outlast the connection.
        .with(part.listing.flag("is_status") ? ["state_topic": "connected"] : ["availability_topic": "presence"])
    }

    private func device(of part: Part, in contents: Contents) -> JSON {
        let whole = contents.device
        let own = whole.records("devices").first { $0["device"] == part.listing["device"] && $0["device"] != 0 }
        let areas =
            own.map { own in whole.records("areas").filter { $0["area"] == own["area"] }.map { $0.text("name") } }
            ?? whole.records("area").map { $0.text("name") } + [whole.text("suggested_area")]
        let project = whole.text("project").split(separator: ".").map(String.init)
        // Home Assistant puts the whole device's name before that of a part which is not a device of its own.
        let names = [own?.flag("is_child") == true ? contents.title : "", own?.text("name") ?? ""].filter {
            !$0.isEmpty
        }
        return [
            "identifiers": .string(contents.deviceID + (own.map { "_\($0.whole("device"))" } ?? "")),
            "name": .string(names.isEmpty ? contents.title : names.joined(separator: " ")),
            "suggested_area": JSON(areas.first { !$0.isEmpty }),
            "manufacturer": .string(project.count == 2 ? project[0] : whole.text("manufacturer")),
            "model": .string(project.count == 2 ? project[1] : whole.text("model")),
        ]
    }

    private func garageLines(for contents: Contents) -> String {
        guard let maker = Maker(project: contents.device.text("project")) else {
            return
                "  # \(node.name) is no ratgdo and no Konnected. Give its door a relay and a sensor, as docs/esphome.md shows."
        }
        let remark = maker == .konnected ? "    # It warns by itself, so it needs no `warning`." : ""
        return "  \(node.name):\(remark)\n    relay:\n      \(maker.driver): {node: \(node.name)}"
    }

    /// A sleeper's entities keep their last readings.
    private func showPresence() {
        link?.report(node.isOnline || node.isAsleep ? "online" : "offline", on: "presence")
        link?.report(node.isOnline ? "ON" : "OFF", on: "connected")
    }

    private func obey(_ messages: [(topic: String, payload: String)]) throws {
        try node.requireOnline()
        let hasLostRelay = node.claims.contains { $0.movesDoor && node.contents.flatMap($0.part) == nil }
        var orders: [(part: Part, values: [String: JSON])] = []
        for (topic, payload) in messages {
            guard case let levels = topic.topicLevels, levels.count == 2, let part = partsByStem[levels[0]] else {
                continue
            }
            guard !hasLostRelay || harmless.contains(where: part.name.isSpelling) else {
                throw Reply.refused(
                    "not_allowed",
                    "\(node.name) no longer lists its door's relay, which may now be any of its entities.")
            }
            orders.append((part, try part.kind.order(levels[1], payload, part)))
        }
        // One order holds all of a command, so that a thermostat never sees half of a new range. A boiler's cannot be merged.
        guard let part = orders.first?.part, !part.isOne(of: .waterHeater) else {
            for (part, values) in orders { node.order(part, values) }
            return
        }
        node.order(part, orders.reduce([:]) { $0.with($1.values) })
    }
}
