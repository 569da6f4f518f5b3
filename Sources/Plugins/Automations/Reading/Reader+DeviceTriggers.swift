import HubCore
import Signals
import Templates

// What Home Assistant's editor writes for a device: the triggers of remotes and tag readers, and those about an entity.
extension Reader {
    /// A device goes by its identifier or its name, as `hubd devices` shows them.
    func deviceTrigger(_ trigger: Trigger, _ config: Config) -> Arming {
        let device = config.value("device_id", .text)
        let type = config.value("type", .text)
        let subtype = config.value("subtype", .text)
        _ = (config.raw("domain"), config.raw("discovery_id"), config.raw("metadata"))
        if device.isHomeAssistantID {
            config.note(
                "device_id", "only Home Assistant knows this id", fix: "Write the device's name, from `hubd devices`")
        }
        trigger.platform = config.node["domain"]?.value.text == "mqtt" ? "mqtt" : nil
        return { [channel = engine.presses] watch in
            channel.listen(for: watch) { press in
                guard [press.deviceID, press.device].contains(device), press.type == type, press.subtype == subtype
                else { return }
                watch.fire(
                    Firing(trigger: trigger, detail: "\(press.device): \(type) \(subtype)") {
                        [
                            "device_id": .string(press.deviceID), "topic": .string(press.topic),
                            "payload": .string(press.payload),
                            "payload_json": Value(json: Array(press.payload.utf8)) ?? .undefined("payload_json"),
                        ]
                    })
            }
        }
    }

    static let deviceAdvice = "Use the device's entities, or a trigger that `hubd devices` lists"

    static func foreignDevice(_ config: Config) -> String {
        let words = ["domain", "type"].compactMap { config.node[$0]?.value.text?.abridged(to: 60) }
        return "the hub has nothing for this kind of device"
            + (words.isEmpty ? "" : " (\(words.joined(separator: ", ")))")
    }

    /// A device trigger about an entity is a state, numeric or zone trigger in other words.
    func entityTriggerOfDevice(_ trigger: Trigger, _ config: Config) -> Arming? {
        guard let test = DeviceTest(config, domains: hub.entities.domains) else { return nil }
        guard namesEntity(config) else { return { _ in } }
        let plain = config.standIn(test.keysOfTrigger)
        return plain.has("zone")
            ? zoneChange(trigger, plain) : test.isNumeric ? crossing(trigger, plain) : stateChange(trigger, plain)
    }

    func entityConditionOfDevice(_ config: Config) -> ((Scope) throws -> String?)? {
        guard let keys = DeviceTest(config, domains: hub.entities.domains)?.keysOfCondition else { return nil }
        return namesEntity(config)
            ? judged(config.standIn(keys)).judge : { _ in "only Home Assistant knows its entity" }
    }

    /// Turns a device action into the step that calls the same action. Returns nil for a device that is no entity.
    func actionOfDevice(_ config: Config) -> Config? {
        let node = config.node
        let own = [
            "device_id", "domain", "type", "entity_id", "metadata", "alias", "enabled", "continue_on_error", "note",
        ]
        guard let domain = node["domain"]?.value.text, let type = node["type"]?.value.text else { return nil }
        var data = node.entries.filter { !own.contains($0.key) }.map { ($0.key, Optional($0.value)) }
        let steps = ["brightness_increase": "10", "brightness_decrease": "-10"]
        if let step = steps[type] { data.append(("brightness_step_pct", node.making(step))) }
        if type == "flash", node["flash"] == nil { data.append(("flash", node.making("short"))) }
        let spellings = [
            type, "\(type)_\(domain)", "alarm_\(type)", type.replacing("set_", with: "set_\(domain)_"),
            type.replacing("_tilt", with: "_cover_tilt"),
        ]
        let known =
            spellings.first { engine.action(named: "\(domain).\($0)") != nil }
            ?? (steps[type] != nil || type == "flash" ? "turn_on" : nil)
        let notifier =
            domain == "mobile_app" ? node["device_id"]?.value.text?.slug.map { "notify.mobile_app_\($0)" } : nil
        guard let action = notifier ?? known.map({ "\(domain).\($0)" }) else { return nil }
        let common = ["entity_id", "alias", "enabled", "continue_on_error"].map { ($0, node[$0]?.value) }
        return config.standIn([("action", node.making(action)), ("data", node.making(members: data))] + common)
    }

    private func namesEntity(_ config: Config) -> Bool {
        guard config.node["entity_id"]?.value.text?.contains(".") == false else { return true }
        config.report(
            "entity_id", "only Home Assistant knows this id",
            fix: "Write the entity's id. `hubd import home-assistant` does that, given the folder .storage")
        _ = config.standIn([])
        return false
    }

    func tagScan(_ trigger: Trigger, _ config: Config) -> Arming {
        config.require("tag_id", example: "04-A3-5F-12")
        let tags = words(config, "tag_id") ?? []
        let readers = words(config, "device_id")
        return { [channel = engine.scans] watch in
            channel.listen(for: watch) { scan, reader in
                guard tags.contains(scan.tagID),
                    readers?.contains(where: { $0 == scan.deviceID || $0.slug == reader }) != false
                else { return }
                watch.fire(
                    Firing(trigger: trigger, detail: "a tag") {
                        [
                            "event": ["event_type": .string(scan.eventType), "data": scan.eventData],
                            "tag_id": .string(scan.tagID),
                        ]
                    })
            }
        }
    }
}

extension String {
    /// Whether this looks like the ids that Home Assistant makes up for each device and entity.
    var isHomeAssistantID: Bool { utf8.count == 32 && allSatisfy(\.isHexDigit) }
}
