import HubCore

/// One thing that a discovery message describes: an entity, a device trigger or a tag reader.
struct Component {
    /// The name that tells this component from the others in its message.
    let name: String
    let platform: String
    let members: [String: JSON]
    /// The message to send when the component's device comes online, to learn its state.
    var question: (topic: String, payload: String)?

    var hints = Hints()

    /// What the plugin behind a ``Link`` knows of a component and a garage door.
    struct Hints {
        var twinOf: String?
        var marksDoor = false
        var isHarmless = false
        var garageLines: String?
    }

    subscript(key: String) -> JSON { members[key] ?? .null }

    /// A hash that changes with any member that decides what the component sends.
    var fingerprintOfCommands: String {
        let words = members.filter { key, _ in
            key.hasPrefix("payload_") || key.hasPrefix("set_") || key.includes("command")
        }
        return String(JSON.object(words).text.utf8.stableHash, radix: 36)
    }
}

/// A message of discovery, taken apart. That needs nothing of the hub, so any thread can do it.
enum Announcement {
    /// Home Assistant's MQTT discovery, in either of its forms.
    case components([Component])
    /// The same entities are about to come in the other form.
    case migration
    /// One of the two messages that describe a Tasmota device, with the topics of both.
    case tasmota(JSON, topics: [String])

    /// The members that the components of a device take from the device, unless they have their own.
    private static let shared: Set = [
        "availability", "availability_mode", "availability_template", "availability_topic", "command_topic",
        "payload_available", "payload_not_available", "state_topic", "qos",
    ]

    /// `text` is nil for an empty message, which withdraws what was there.
    init(_ text: String?, on topic: String, below prefix: String) throws(Failure) {
        let json = try Self.parse(text)
        if let pair = Tasmota.topics(ofDeviceOn: topic) {
            self = .tasmota(json, topics: pair)
        } else if json["migrate_discovery"] == true || json["migr_discvry"] == true {
            self = .migration
        } else {
            let platform = topic.topicLevels.dropFirst(prefix.topicLevels.count).first ?? ""
            self = .components(try Self.components(of: json, platform: platform))
        }
    }

    static func parse(_ text: String?) throws(Failure) -> JSON {
        guard let text else { return [:] }
        return try JSON(parsing: Array(text.utf8))
    }

    /// `platform` is the level of the topic that follows the prefix.
    private static func components(of json: JSON, platform: String) throws(Failure) -> [Component] {
        guard let whole = json.object.map(Abbreviations.expand) else { throw Failure("it is no JSON object") }
        guard !whole.isEmpty else { return [] }
        let device = Abbreviations.expandDevice(whole["device"])
        guard platform == "device" else { return [component("", platform: platform, whole, device: device)] }
        guard device != nil, whole["components"] != nil || whole["child_devices"] != nil else {
            throw Failure("it needs device and components")
        }
        let children = (whole["child_devices"]?.array ?? []).compactMap(\.object).map { child in
            let own = Abbreviations.expandDevice(.object(child.filter { !["cmps", "components"].contains($0.key) }))
            return (
                Abbreviations.expand(child)["components"],
                device.map { $0.merging(["child_device": .object(own ?? [:])]) { $1 } }
            )
        }
        let common = whole.filter { shared.contains($0.key) }
        let groups = [(whole["components"], device)] + children
        let sharedBytes = JSON.object(common).text.utf8.count + (whole["device"]?.text.utf8.count ?? 0)
        guard sharedBytes * groups.reduce(0, { $0 + ($1.0?.object?.count ?? 0) }) <= DiscoveryLimit.sharedBytes else {
            throw Failure("what its components share comes to over \(DiscoveryLimit.sharedBytes / 1024) KiB")
        }
        return groups.flatMap { components, device in
            (components?.object ?? [:]).sorted(by: \.key).compactMap { name, json in
                var members = Abbreviations.expand(json.object ?? [:])
                let platform = members.removeValue(forKey: "platform")?.string ?? ""
                // A component that has nothing but its platform is withdrawn.
                return members.isEmpty
                    ? nil
                    : component(name, platform: platform, members.merging(common) { own, _ in own }, device: device)
            }
        }
    }

    private static func component(_ name: String, platform: String, _ given: [String: JSON], device: [String: JSON]?)
        -> Component
    {
        let base = given["~"]?.string?.abridged(to: 1000)
        var members = resolving(base, in: given)
        members["device"] = device.map(JSON.object)
        members["availability"] = given["availability"].flatMap { sources in
            sources == .null
                ? nil
                : .array(
                    (sources.array ?? [sources]).prefix(DiscoveryLimit.topicsPerEntity + 1).map {
                        .object(resolving(base, in: Abbreviations.expand($0.object ?? [:])))
                    })
        }
        return Component(name: name, platform: platform, members: members)
    }

    /// Puts `base` in place of a `~` at either end of each topic.
    private static func resolving(_ base: String?, in members: [String: JSON]) -> [String: JSON] {
        guard let base else { return members }
        var resolved = members
        for case (let key, .string(let topic)) in members where key.hasSuffix("topic") {
            if topic.hasPrefix("~") { resolved[key] = .string(base + topic.dropFirst()) }
            if topic.hasSuffix("~") { resolved[key] = .string(topic.dropLast() + base) }
        }
        return resolved
    }
}
