import HubCore

/// Whether a device behind the broker can be reached: the broker is there, and each of its topics says `online` or nothing.
public final class Availability {
    private static let onlineWords: Set = ["online", "true", "1", "on", "available", "connected", "ready"]
    private static let offlineWords: Set = ["offline", "false", "0", "off", "unavailable", "disconnected"]

    /// What a message on one of the device's topics means.
    enum Word {
        case offline
        /// A retained `online`, of any age.
        case wasOnline
        /// The first live `online` since the device was offline or the broker was away.
        case hasConnected
        /// A further live `online`. Some devices repeat it, and others have reconnected without the broker noticing.
        case isStillOnline

        var isLive: Bool { self == .hasConnected || self == .isStillOnline }
    }

    /// The topics on which a device says whether it is there.
    struct Sources {
        /// With `latest` the last word on any topic counts, as in Home Assistant.
        enum Mode: String { case all, any, latest }

        var topics: [String]
        var mode = Mode.all
        /// Readers by topic, for a device with words of its own. Each gives nil for a message that says neither online
        /// nor offline.
        var readers: [String: (Message) throws -> Bool?] = [:]

        init(_ topics: [String]) { self.topics = topics }
    }

    public private(set) var isOnline = false
    /// Called when `isOnline` changes.
    public var onChange: () -> Void = {}
    /// Called for each message on one of the device's topics, before `onChange`.
    var onWord: (Word) -> Void = { _ in }
    private var heardLive: Set<String> = []
    /// Whether each topic last said online. This is kept through an outage, so that a dead device does not count as
    /// alive until its retained will arrives again.
    private var said: [String: Bool] = [:]
    private let topics: [String]
    private let mode: Sources.Mode
    private let hub: Context

    public convenience init(topics: [String], hub: Context) { self.init(Sources(topics), hub: hub) }

    init(_ sources: Sources, hub: Context) {
        topics = sources.topics
        mode = sources.mode
        self.hub = hub
        hub.onBrokerChange { [self] in
            heardLive = []
            update()
        }
        for topic in topics {
            func take(isOnline: Bool, _ message: Message) {
                if mode == .latest { said = [:] }
                said[topic] = isOnline
                if !isOnline { heardLive.remove(topic) }
                onWord(
                    !isOnline
                        ? .offline
                        : message.isRetained
                            ? .wasOnline : heardLive.insert(topic).inserted ? .hasConnected : .isStillOnline)
                update()
            }
            hub.broker.subscribe(topic) { message in
                guard !message.text.trimmed.isEmpty else { return }
                guard let isOnline = try (sources.readers[topic] ?? Self.isOnline)(message) else {
                    throw Failure("it says neither online nor offline, so the device counts as offline")
                }
                take(isOnline: isOnline, message)
            } ifUnreadable: {
                take(isOnline: false, $0)
            }
        }
    }

    /// Returns whether a word means online, or nil if it is a usual word for neither online nor offline.
    static func isOnline(word: String) -> Bool? {
        let word = word.trimmed.lowercased()
        return onlineWords.contains(word) ? true : offlineWords.contains(word) ? false : nil
    }

    private static func isOnline(_ message: Message) -> Bool? {
        isOnline(word: (try? message.json())?["state"].string ?? message.text)
    }

    /// The device has just spoken, so it is there, whatever it said before.
    public func noteSignOfLife() {
        guard !isOnline else { return }
        said = said.mapValues { _ in true }
        update()
    }

    /// Checks for `hubd doctor` that the device is online.
    public func finding() throws(Failure) -> String {
        guard hub.isBrokerConnected else { throw Failure("It cannot be reached without the broker.") }
        if !isOnline, let topic = topics.first(where: { said[$0] == false }) {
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
        let isThere = !said.values.contains(false) || mode == .any && said.values.contains(true)
        guard isOnline != (hub.isBrokerConnected && isThere) else { return }
        isOnline.toggle()
        onChange()
    }
}
