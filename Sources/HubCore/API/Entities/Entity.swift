/// Something with a state, which dashboards and other plugins can watch and command.
public final class Entity {
    /// Such as `cover.main`.
    public let id: EntityID
    private unowned let hub: Hub
    private var commandHandler: ((String, Origin) -> Reply)?
    private var observers: [(Change) -> Void] = []
    private var undelivered: Change?
    private var hasBeenKnown = false
    /// Its last known state, across restarts. Nil unless someone has asked for that.
    private var remembered: Stored<String?>?

    /// Its name for people. Without one, dashboards show its id.
    public var title: String?
    /// Home Assistant's word for what it is, such as `garage_door` or `temperature`.
    public var deviceClass: String?
    /// The unit of its state, such as `°C`.
    public var unit: String?
    /// The least and the most that it can be set to: the value of a number, or the brightness of a light.
    public var range: ClosedRange<Double>?
    /// What an `event` entity can ``fire(_:)``.
    public var eventTypes = ["pressed"]
    /// The commands that it accepts from the broker, so that dashboards offer no other. Nil for all of them.
    public var commandsFromBroker: [String]?
    /// Brings about a state for `hubd test`, where setting `state` alone would not reach the hub's rules.
    package var pretend: ((_ state: String) throws(Failure) -> Void)?
    /// When its state last changed, and when its state or its attributes did.
    package private(set) var times: (changed: Duration, updated: Duration)

    /// One word or number. It starts as `unknown`, and is published when it changes.
    public var state = "unknown" {
        didSet {
            guard state != oldValue else { return }
            noteChange(from: Snapshot(state: oldValue, attributes: attributes, times: times))
            if hub.isRunning { publishState() }
        }
    }

    /// Further facts, published when they change.
    public var attributes: [String: JSON] = [:] {
        didSet {
            guard attributes != oldValue else { return }
            noteChange(from: Snapshot(state: state, attributes: oldValue, times: times))
            if hub.isRunning { publishAttributes() }
        }
    }

    init(_ id: EntityID, hub: Hub) {
        self.id = id
        self.hub = hub
        times = (hub.now.uptime, hub.now.uptime)
    }

    /// Takes the commands on the entity's `set` topic, trimmed and in upper case. Retained ones never arrive.
    public func onCommand(_ handler: @escaping (_ command: String, _ origin: Origin) -> Reply) {
        commandHandler = handler
    }

    /// Says that something has happened to an `event` entity. Its state becomes the time of that.
    public func fire(_ type: String = "pressed") {
        attributes["event_type"] = .string(type)
        state = hub.now.date.rfc3339
    }

    /// Publishes an event, keeps it in the journal and logs its reason.
    ///
    /// - Parameters:
    ///   - type: The last part of the event's topic.
    ///   - reason: A sentence for the householder.
    ///   - actor: Who acted, if anyone did.
    ///   - details: Further members of the event. They go to the broker, so leave out secrets and coordinates.
    public func record(_ type: String, _ reason: String, by actor: String? = nil, details: [String: JSON] = [:]) {
        hub.record(type, reason, entity: id, by: actor, details: details)
    }

    func publishState() {
        hub.publish(Message(hub.topics.of(id, "state"), state.utf8, retained: true))
    }

    func publishAttributes() {
        hub.publish(Message(hub.topics.of(id, "attributes"), JSON.object(attributes).text.utf8, retained: true))
    }
}

// For plugins that work on any entity.
extension Entity {
    package struct Snapshot {
        package let state: String
        package let attributes: [String: JSON]
        package let times: (changed: Duration, updated: Duration)

        package var isKnown: Bool { state != "unknown" && state != "unavailable" }
    }

    package final class Change {
        package let old: Snapshot
        package fileprivate(set) var new: Snapshot
        /// False for what the hub learns from a retained message or by reconnecting, and for the first reading after a
        /// start unless that differs from `stateBeforeStart`.
        package let isNews: Bool
        /// With the first reading after a start: the last state that was known before, if it was remembered.
        package let stateBeforeStart: String?

        /// `old`, with the state from before the start in place of `unknown`.
        package var lastKnown: Snapshot {
            Snapshot(state: stateBeforeStart ?? old.state, attributes: old.attributes, times: old.times)
        }

        fileprivate init(old: Snapshot, new: Snapshot, isNews: Bool, stateBeforeStart: String?) {
            (self.old, self.new, self.isNews, self.stateBeforeStart) = (old, new, isNews, stateBeforeStart)
        }
    }

    package var snapshot: Snapshot { Snapshot(state: state, attributes: attributes, times: times) }
    package var label: String {
        title ?? id.name.prefix(1).uppercased() + id.name.dropFirst().replacing("_", with: " ")
    }
    package var takesCommands: Bool { commandHandler != nil }

    /// Calls `handler` after each change. A state and attributes that are set together are one change.
    package func observe(_ handler: @escaping (Change) -> Void) { observers.append(handler) }

    /// Keeps its state across restarts, to tell whether the first reading after one is news.
    package func remember() {
        guard remembered == nil, id.domain != .event else { return }
        remembered = Stored(key: "hub.states.\(id)", initial: nil, store: hub.store)
        rememberState()
    }

    private func rememberState() {
        guard let remembered, snapshot.isKnown else { return }
        // A measurement changes all day, and is not worth a write of its own.
        if Double(state) == nil { remembered.setSoon(state) } else { remembered.setLazily(state) }
    }

    /// Carries out a command at once.
    package func obey(_ command: String, from origin: Origin) -> Reply {
        commandHandler?(command.trimmed.uppercased(), origin) ?? .refused("malformed", "\(id) takes no commands.")
    }

    private func noteChange(from old: Snapshot) {
        let now = hub.now.uptime
        times = (old.state == state ? times.changed : now, now)
        let before = !hasBeenKnown && snapshot.isKnown ? remembered?.value : nil
        let isNews = (hasBeenKnown || id.domain == .event || before ?? state != state) && !hub.bus.cause.isOldNews
        hasBeenKnown = hasBeenKnown || snapshot.isKnown
        rememberState()
        guard hub.isRunning, !observers.isEmpty else { return }
        if let change = undelivered, before == nil, old.state == state || change.old.state == change.new.state {
            change.new = snapshot
            return
        }
        let change = Change(old: old, new: snapshot, isNews: isNews, stateBeforeStart: before)
        undelivered = change
        hub.afterCommit { self.undelivered = nil }
        hub.bus.enqueue(about: id.description) { [self] in
            if undelivered === change { undelivered = nil }
            if id.domain != .event, !change.old.isKnown || !change.new.isKnown { hub.bus.cause.isDoubtful = true }
            for observer in observers { observer(change) }
        }
    }
}
