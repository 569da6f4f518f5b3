import HubCore

/// Whether a device behind the broker can be reached: the broker is there, and none of its topics has said `offline`.
package final class Availability {
    package private(set) var isOnline = false
    package var onChange: () -> Void = {}
    /// Kept through an outage, so that a dead device does not count as alive until its retained will arrives again.
    private var said: [String: Bool] = [:]
    private let topics: [String]
    private let hub: Context

    package init(topics: [String], hub: Context) {
        self.topics = topics
        self.hub = hub
        hub.onBrokerChange(update)
        for topic in topics {
            hub.subscribe(topic) { [self] message in
                switch ((try? message.json())?["state"].string ?? message.text).trimmed.lowercased() {
                case "offline", "false", "unavailable": said[topic] = false
                case "online", "true": said[topic] = true
                case "": return
                default: throw Failure("it says neither online nor offline")
                }
                update()
            }
        }
    }

    /// The device has just spoken, so it is there, whatever it said before.
    package func noteSignOfLife() {
        guard !isOnline else { return }
        said = said.mapValues { _ in true }
        update()
    }

    /// For `hubd doctor`.
    package func finding() throws(Failure) -> String {
        guard hub.isBrokerConnected else { throw Failure("It cannot be reached without the broker.") }
        if let topic = topics.first(where: { said[$0] == false }) {
            throw Failure("\(topic) says offline. Check the device's power and network.")
        }
        guard let first = topics.first else {
            return "It has no availability topic, so the hub cannot tell whether it is there."
        }
        guard !said.isEmpty else {
            throw Failure("Nothing has come on \(first). Check the device's topic and its broker.")
        }
        return "It is online."
    }

    private func update() {
        guard isOnline != (hub.isBrokerConnected && !said.values.contains(false)) else { return }
        isOnline.toggle()
        onChange()
    }
}
