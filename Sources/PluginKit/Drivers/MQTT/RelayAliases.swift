import HubCore

/// The other names under which a relay takes orders, as its firmware or its gateway tells them.
///
/// `RelayTopics` knows the topics below the relay's own name. This extends that guard to each of the others.
final class RelayAliases {
    private let topics: RelayTopics
    /// The levels of the relay's topic that name the device, such as `cmnd/opener`.
    private var root = ""
    /// What can stand in place of `root`.
    private var otherRoots: () -> [String] = { [] }
    /// What starts the topics of the Zigbee groups that hold the relay. Any order to a group may switch all its members.
    private var groupRoots: () -> [String] = { [] }

    init(_ dialect: OutputDialect, name: String, hub: Context) {
        topics = RelayTopics(dialect.on)
        let levels = dialect.on.topic.topicLevels
        if let base = dialect.zigbeeBase ?? levels.first.flatMap({ $0.hasPrefix("zigbee2mqtt") ? $0 : nil }),
            let set = levels.lastIndex(of: "set"), set > base.topicLevels.count
        {
            followZigbee(levels[base.topicLevels.count..<set].joined(separator: "/"), base: base, hub: hub)
        } else if levels.count >= 3, levels[0] == "cmnd" {
            root = levels.dropLast().joined(separator: "/")
            followTasmota(levels.dropFirst().dropLast().joined(separator: "/"), name: name, hub: hub)
        } else if let answers = dialect.answers {
            root = levels.dropLast().joined(separator: "/")
            // A Shelly signs each answer with its id, which is also its prefix until the owner sets one, and after a reset.
            let id = hub.stored("aliases.\(name)", default: [String]())
            otherRoots = { id.value }
            hub.subscribe(answers.topic) { if let source = try $0.json()["src"].string { id.setSoon([source]) } }
        }
    }

    /// Whether a message could switch the relay. Without `payload`, only topics other than the relay's own count.
    func isSwitched(on topic: String, by payload: String?) -> Bool {
        func rest(after root: String) -> String? {
            topic.utf8.starts(with: "\(root)/".utf8) ? String(topic.utf8.dropFirst(root.utf8.count)) : nil
        }
        return topics.isSwitched(on: topic, by: payload)
            || groupRoots().contains { rest(after: $0)?.topicLevels.contains("set") == true }
            || otherRoots().filter { $0 != root }.compactMap(rest).contains {
                topics.isSwitched(on: root + $0, by: payload) || payload == nil && topics.isOwn(root + $0)
            }
    }

    private func followZigbee(_ device: String, base: String, hub: Context) {
        let network = ZigbeeNetwork.shared(base: base, hub: hub)
        // The last level before `set` may be an endpoint, and then the levels before it name the device.
        let names = [device] + device.topicAncestors.dropLast().suffix(1)
        let listings = names.map(network.listing)
        root = "\(base)/\(device)"
        otherRoots = {
            zip(names, listings).flatMap { name, listing in
                [listing().address, listing().name].compactMap(\.self).map {
                    "\(base)/\($0)\(device.dropFirst(name.count))"
                }
            }
        }
        groupRoots = { listings.flatMap { $0().groups }.filter { $0 != device }.map { "\(base)/\($0)" } }
    }

    /// A Tasmota listens to up to four group topics, and to a fallback topic that is made of its client's name.
    private func followTasmota(_ topic: String, name: String, hub: Context) {
        let names = hub.stored("aliases.\(name)", default: [String: String]())
        otherRoots = { names.value.values.filter { !$0.isEmpty }.map { "cmnd/\($0)" } }
        for answer in ["RESULT", "GROUPTOPIC", "STATUS6"] {
            hub.subscribe("stat/\(topic)/\(answer)") { message in
                let json = (try? message.json()) ?? .null
                var known = names.value
                for key in ["", "1", "2", "3", "4"].map({ "GroupTopic\($0)" }) {
                    known[key] = json[key].string ?? known[key]
                }
                if let client = json["StatusMQT"]["MqttClient"].string { known["fallback"] = "\(client)_fb" }
                names.setSoon(known)
            }
        }
        // A change of either setting restarts the device, so the hub asks each time that it is online. The device says
        // that a moment before it listens.
        let asking = hub.timer()
        hub.subscribe("tele/\(topic)/LWT") { message in
            guard Availability.isOnline(word: message.text) == true else { return }
            asking.start(after: .seconds(message.isRetained ? 0 : 2)) {
                hub.publish("cmnd/\(topic)/GroupTopic", "")
                hub.publish("cmnd/\(topic)/STATUS", "6")
            }
        }
    }
}
