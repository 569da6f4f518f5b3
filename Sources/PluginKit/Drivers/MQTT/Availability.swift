import HubCore

/// Whether a device behind the broker can be reached: the broker is there, and each of its topics says `online` or nothing.
package final class Availability {
    private static let onlineWords: Set = ["online", "true", "1", "on", "available", "connected", "ready"]
    private static let offlineWords: Set = ["offline", "false", "0", "off", "unavailable", "disconnected"]

    package private(set) var isOnline = false
    package var onChange: () -> Void = {}
    /// Called for each message on one of its topics, before `onChange`.
    package var onWord: (_ isOnline: Bool, _ message: Message) -> Void = { _, _ in }
    /// Kept through an outage, so that a dead device does not count as alive until its retained will arrives again.
    private var said: [String: Bool] = [:]
    private let topics: [String]
    private let hub: Context

    package init(topics: [String], hub: Context) {
        self.topics = topics
        self.hub = hub
        hub.onBrokerChange(update)
        for topic in topics {
            func take(isOnline: Bool, _ message: Message) {
                said[topic] = isOnline
                onWord(isOnline, message)
                update()
            }
            hub.subscribe(topic) { message in
                let word = ((try? message.json())?["state"].string ?? message.text).trimmed.lowercased()
                guard !word.isEmpty else { return }
                guard Self.onlineWords.contains(word) || Self.offlineWords.contains(word) else {
                    throw Failure("it says neither online nor offline, so the device counts as offline")
                }
                take(isOnline: Self.onlineWords.contains(word), message)
            } ifUnreadable: {
                take(isOnline: false, $0)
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
            throw Failure(
                "\(topic) says offline, or a word that the hub does not know. Check the device's power and network.")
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
