import HubCore
import Services

/// The page's list of devices, and the routes on which the master pairs, renames and removes them.
final class DeviceRoutes {
    private static let bridgePrefix = "zigbee2mqtt_bridge_"

    private unowned let inventory: Inventory
    private let hub: Context
    private var bridges: [String: ZigbeeBridge] = [:]

    init(inventory: Inventory, hub: Context) {
        self.inventory = inventory
        self.hub = hub
    }

    func register() {
        let routes = [
            WebRoute(slow: "GET", "/api/devices", for: .master) { [self] _, finish in list(then: finish) },
            WebRoute("GET", "/api/pairing", for: .master) { [self] _ in
                WebResponse(.ok(["bridges": .array(findBridges().map(\.json))]))
            },
            route("/api/pairing", pair), route("/api/devices/rename", rename), route("/api/devices/remove", remove),
        ]
        routes.forEach(hub.services.provide)
    }

    private func route(
        _ path: String, _ start: @escaping (JSON, _ user: String, @escaping (Reply) -> Void) throws -> Void
    )
        -> WebRoute
    {
        WebRoute(slow: "POST", path, for: .master) { request, finish in
            try start(request.json(), request.sender) { finish(WebResponse($0)) }
        }
    }

    // MARK: The list

    private func list(then finish: @escaping (WebResponse) -> Void) {
        let bridges = findBridges()
        var rows: [JSON] = []
        hub.longWork.forEach(of: inventory.deviceIDs, about: "the devices for a page") { [self] id in
            let items = inventory.items(ofDevice: id)
            if let device = items.first?.device { rows.append(describe(device, items, among: bridges)) }
        } then: { [self] in
            let refused = inventory.refusals.sorted(by: \.key).map {
                ["what": .string($0), "why": .string($1)] as JSON
            }
            let details: [String: JSON] = [
                "devices": .array(rows), "left_out": .array(refused), "bridges": .array(bridges.map(\.json)),
            ]
            hub.longWork.compute({ WebResponse(.ok(details)) }, then: finish)
        }
    }

    private func describe(_ device: Device, _ items: [Inventory.Item], among bridges: [ZigbeeBridge]) -> JSON {
        let list = DeviceList(inventory: inventory, hub: hub)
        let leftOut = items.compactMap { item -> JSON? in
            guard let note = list.note(on: item), note != "hidden" else { return nil }
            return ["what": .string(item.label), "why": .string(String(note.trimmingPrefix("left out: ")))]
        }
        let presses = items.filter { $0.wired != nil && $0.label.begins(with: Wiring.triggerLabel) }.map {
            item -> JSON in
            let words = item.label.dropFirst(Wiring.triggerLabel.count)
            return ["type": "\(words.prefix { $0 != " " })", "subtype": "\(words.drop { $0 != " " }.dropFirst())"]
        }
        let heard = items.compactMap(\.wired?.heardAt).max().map { hub.now.date(atUptime: $0).rfc3339 }
        return [
            "id": .string(device.id), "name": .string(device.label.isEmpty ? device.id : device.label),
            "manufacturer": JSON(device.manufacturer), "model": JSON(device.model), "last_heard": JSON(heard),
            "zigbee": .bool(bridge(of: device, among: bridges) != nil), "left_out": .array(leftOut),
            "presses": .array(presses),
        ]
    }

    // MARK: Zigbee2MQTT

    /// Each Zigbee2MQTT announces a switch that lets devices join, whose topic gives its base topic away.
    private func findBridges() -> [ZigbeeBridge] {
        let own = inventory.deviceIDs.filter { $0.begins(with: Self.bridgePrefix) }.flatMap(
            inventory.items(ofDevice:))
        let bases = own.flatMap { $0.wired?.outlets ?? [] }.compactMap { ZigbeeBridge.base(ofJoiningOn: $0.topic) }
        return Set(bases).filter { !hub.claims.isPrivate(topic: "\($0)/bridge") }.sorted().prefix(8).map { base in
            let bridge = bridges[base] ?? ZigbeeBridge(base: base, hub: hub)
            bridges[base] = bridge
            return bridge
        }
    }

    private func bridge(of device: Device, among bridges: [ZigbeeBridge]) -> ZigbeeBridge? {
        guard device.zigbeeAddress != nil else { return nil }
        let topics = topics(of: device)
        let fitting = bridges.last { bridge in topics.contains { $0.begins(with: "\(bridge.base)/") } }
        return fitting ?? (bridges.count == 1 ? bridges[0] : nil)
    }

    private func topics(of device: Device) -> [String] {
        inventory.items(ofDevice: device.id).compactMap(\.wired).flatMap { $0.readTopics + $0.outlets.map(\.topic) }
    }

    /// The names that the device goes by. Its owner may have Zigbee2MQTT announce another than the one in its topics.
    private func names(of device: Device, below base: String) -> Set<String> {
        let inTopics = topics(of: device).filter { $0.begins(with: "\(base)/") }.flatMap { $0.topicAncestors + [$0] }
        return Set(inTopics.map { String($0.dropFirst(base.count + 1)) } + [device.name, device.zigbeeAddress ?? ""])
            .subtracting([""])
    }

    private func pair(_ body: JSON, by user: String, then finish: @escaping (Reply) -> Void) throws {
        guard let seconds = body["seconds"].number.flatMap({ Int(exactly: $0) }), (0...254).contains(seconds) else {
            throw UsageError("seconds is a whole number from 0 to 254.")
        }
        guard let bridge = findBridges().first(where: { body["base"].string ?? $0.base == $0.base }) else {
            throw Reply.refused("not_found", "No Zigbee2MQTT has announced itself to the hub.")
        }
        bridge.permitJoining(for: seconds, by: user, then: finish)
    }

    private func rename(_ body: JSON, by user: String, then finish: @escaping (Reply) -> Void) throws {
        let device = try device(in: body)
        guard let address = device.zigbeeAddress, let bridge = bridge(of: device, among: findBridges()) else {
            throw Reply.refused("not_allowed", "Only a device of Zigbee2MQTT is renamed at its gateway.")
        }
        let name = body["name"].string?.trimmed ?? ""
        guard name != device.name else { return finish(.ok) }
        guard (1...100).contains(name.count), name == name.printable, !name.contains(where: "+#/".contains) else {
            throw Reply.refused("in_use", "Zigbee2MQTT makes a topic of the name, so it cannot hold +, # or /.")
        }
        // The name is the device's topic, so a new one would cut off whatever reads the old, or feed whatever reads the new.
        for taken in names(of: device, below: bridge.base).subtracting([address]).sorted() + [name]
        where isNamedInConfiguration(taken, below: bridge.base) {
            throw Reply.refused("in_use", "The configuration knows a device by the name \(taken).")
        }
        let old = device.name
        SharedParts.shared(in: hub).expectRepeats(for: .seconds(5))
        bridge.ask("device/rename", ["from": .string(address), "to": .string(name)]) { [hub] reply in
            if reply.error == nil {
                hub.journal.record(
                    "setting", "\(user) renamed the device \(old) to \(name).", by: user, details: ["via": "web"])
            }
            finish(
                reply.message?.includes("already in use") == true
                    ? .refused("in_use", "Another device has that name there.") : reply)
        }
    }

    private func remove(_ body: JSON, by user: String, then finish: @escaping (Reply) -> Void) throws {
        let device = try device(in: body)
        let isRunning = inventory.items(ofDevice: device.id).contains {
            $0.wired?.outlets.isEmpty == false && $0.wired?.entity?.state != "unavailable"
        }
        guard !device.id.begins(with: Self.bridgePrefix) || !isRunning else {
            throw Reply.refused("in_use", "Zigbee devices are paired through this one, so it stays while it runs.")
        }
        guard let address = device.zigbeeAddress, let bridge = bridge(of: device, among: findBridges()) else {
            return finish(forget(device, by: user))
        }
        guard !names(of: device, below: bridge.base).contains(where: { isPartOfDoor("\(bridge.base)/\($0)") }) else {
            throw Reply.refused(
                "in_use", "The configuration relies on \(device.label), for a door or a light. Take it out there first."
            )
        }
        bridge.ask("device/remove", ["id": .string(address), "force": .bool(body["force"] == true)]) { [self] reply in
            let isGone = reply.error == nil || reply.message?.includes("does not exist") == true
            finish(isGone ? forget(device, by: user) : reply)
        }
    }

    /// Forgets a device, and clears its announcements at the broker, which would otherwise bring it back.
    private func forget(_ device: Device, by user: String) -> Reply {
        let items = inventory.items(ofDevice: device.id)
        let announcements = Set(items.map(\.topic)).filter { inventory.links[$0] == nil }
        let reply = items.isEmpty ? .ok : DeviceList(inventory: inventory, hub: hub).forget(device.id)
        guard reply.error == nil else { return reply }
        for topic in announcements.flatMap({ Tasmota.topics(ofDeviceOn: $0) ?? [$0] }) {
            hub.broker.forwardUnheard(topic, "", retain: true, confirmed: true)
        }
        hub.journal.record("setting", "\(user) removed the device \(device.label).", by: user, details: ["via": "web"])
        return .ok
    }

    private func device(in body: JSON) throws(Reply) -> Device {
        guard let device = body["device"].string.flatMap({ inventory.items(ofDevice: $0).first?.device }) else {
            throw .refused("not_found", "The hub has no such device.")
        }
        return device
    }

    private func isPartOfDoor(_ topic: String) -> Bool {
        [topic, "\(topic)/set"].contains(where: hub.claims.isOffLimitsToStrangers)
    }

    private func isNamedInConfiguration(_ name: String, below base: String) -> Bool {
        let topic = "\(base)/\(name)"
        return isPartOfDoor(topic)
            || hub.edits.hasValue(under: ["device", "devices", "device_id", "zigbee2mqtt"]) { $0 == name }
            || hub.edits.hasValue { $0 == topic || $0.begins(with: "\(topic)/") }
    }
}

extension Device {
    /// The IEEE address of a device of Zigbee2MQTT. Its groups and the bridge itself have none.
    fileprivate var zigbeeAddress: String? {
        id.begins(with: "zigbee2mqtt_0x") && id.count == 30 ? String(id.suffix(18)) : nil
    }
}
