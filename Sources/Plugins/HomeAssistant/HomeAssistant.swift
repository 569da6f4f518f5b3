import HubCore

/// Announces every entity to Home Assistant, through its MQTT discovery.
package final class HomeAssistant: Plugin {
    package static let key = "home_assistant"
    package static let help = Help(
        "Announces every entity to Home Assistant.",
        keys: ["discovery_prefix": "As it is set in Home Assistant."])
    package static let layout = Layout.single

    package init(_ config: Config, hub: Context) {
        let prefix = config.value("discovery_prefix", .topic, default: "homeassistant")
        config.claim(discoveryPrefix: prefix)
        let node = "hubd_" + String(hub.topics.prefix.map { $0.isASCII && ($0.isLetter || $0.isNumber) ? $0 : "-" })
        var announcements: [String: String] = [:]
        // The topics of this configuration, and of earlier ones until Home Assistant has surely heard that they are gone.
        let known = hub.stored("topics", default: Set<String>())
        func announce() {
            for topic in known.value.sorted() {
                hub.relay(topic, announcements[topic] ?? "", retain: true, from: .local(by: Self.key))
            }
        }

        hub.onStart {
            for entity in hub.entities {
                for component in Component.all(for: entity, topics: hub.topics) {
                    announcements["\(prefix)/\(component.platform)/\(node)/\(component.objectID)/config"] =
                        component.text(node: node)
                }
                guard entity.id.domain == .event else { continue }
                // Not the state's own topic, on which each reconnection would repeat the last event.
                entity.observe { change in
                    if change.isNews {
                        hub.publish(hub.topics.of(entity.id, "fired"), JSON.object(change.new.attributes).text)
                    }
                }
            }
            known.value.formUnion(announcements.keys)
        }
        hub.onBrokerChange { if hub.isBrokerConnected { hub.afterCommit(announce) } }
        hub.subscribe("\(prefix)/status") { message in
            guard message.text == "online", !message.isRetained else { return }
            announce()
            known.value = Set(announcements.keys)
        }
    }
}
