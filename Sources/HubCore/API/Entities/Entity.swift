/// Something with a state, which dashboards and other plugins can watch and command.
///
///     let pump = hub.declare(.switch)
///     pump.state = "off"
///     pump.onAction { command in
///         pump.state = command.name == "turn_on" ? "on" : "off"
///         return .ok
///     }
public final class Entity {
    enum Presence {
        case absent
        /// Its plugin is still setting it up, so nothing is published yet.
        case added
        case shown
    }

    /// What the owner has chosen for it, which outranks what its plugin says.
    public struct Choices: Codable, Equatable {
        public var name: String?
        /// Empty for no room.
        public var area: String?
        public var isHidden: Bool?

        public init() {}
    }

    private static let usualEventTypes = ["pressed"]

    /// Such as `cover.main`.
    public let id: EntityID
    /// What kind of thing it is: its states, traits and actions.
    public let domain: DomainDescriptor
    /// Its plugin's name for it, which stays the same if the owner renames it.
    public private(set) var uniqueID = ""
    /// A number that is unique to the entity and survives restarts and renames. It is 0 until the entity is shown.
    public internal(set) var number = 0
    /// Its name for people. Without one, dashboards show its id.
    public var title: String?
    public var choices = Choices()
    /// The device that the entity is a part of.
    public var device: Device?
    /// The room that the entity is in. Unless this is set, it is the room of the entity's device.
    public var area: String? {
        get {
            let room = choices.area ?? device?.choices.area ?? ownArea ?? device?.area
            return room == "" ? nil : room.map { runtime.registry.rooms[$0] }
        }
        set { ownArea = newValue }
    }
    /// Home Assistant's word for what it is, such as `garage_door` or `temperature`.
    public var deviceClass: String? { didSet { if deviceClass != oldValue { noteNewKind() } } }
    /// The unit of its state, such as `°C`.
    public var unit: String?
    /// The decimals with which people are shown its state.
    public var precision: Int?
    /// Whether a retained report that differs from the remembered state tells of a change that the hub has missed.
    public var hasLateNews = false
    /// The least and the most that it can be set to: the value of a number, or the brightness of a light.
    public var range: ClosedRange<Double>?
    /// Which of its domain's ``DomainDescriptor/traits`` it has.
    public var traits: Set<String> = [] { didSet { if traits != oldValue { noteNewKind() } } }
    /// Whether it can let someone into the house, if its domain has such actions. Make it false for a blind.
    public var isEntrance = true { didSet { if isEntrance != oldValue { updateDependents() } } }
    /// The door that the entity can move, hold or arm without being a door itself. Commanding the entity takes the
    /// right to that door.
    public var affectedDoor: EntityID? { didSet { if affectedDoor != oldValue { updateDependents() } } }
    /// Whether its state follows from the time of day, so that reading it relies on the clock.
    public var isFromClock = false
    /// Whether the entity's plugin records each opening and each refusal itself, so that the hub does not.
    public var journalsItself = false
    /// Whether the state is a code or a password. Plugins and automations see it, but nothing that leaves the hub does.
    public var isSecret = false { didSet { if isSecret != oldValue { noteNewSecrecy() } } }
    /// Picks out by name the attributes, at any depth, that are hidden as a secret state is.
    public var isSecretAttribute: ((_ name: String) -> Bool)?
    /// `config` or `diagnostic`, if it is not among its device's main controls and readings. `all` then leaves it out.
    public var category: String?
    /// The ids of the labels that the owner has given it.
    public var labels: Set<String> = []
    /// Whether the page leaves the entity out. A hidden entity still works.
    public var isHidden: Bool {
        get { choices.isHidden ?? hidesItself }
        set { hidesItself = newValue }
    }
    /// Whether a device announced the entity on the broker. If so, all that it says of itself is a stranger's word.
    public var isDiscovered = false
    /// What an `event` entity can ``fire(_:)``.
    public var eventTypes = Entity.usualEventTypes
    /// Brings about a state for `hubd test`, where setting `state` alone would not reach the plugin's rules.
    public var onPretend: ((_ state: String) throws(Failure) -> Void)?

    /// The entity's state: one word or number. It starts as `unknown`, and is published when it changes.
    public var state = "unavailable" {
        didSet {
            guard state != oldValue else { return }
            changes.noteChange(of: self, from: changes.snapshot(state: oldValue, attributes: attributes))
            if presence == .shown { publishState() }
            if isEntrance, !domain.openStates.isEmpty { runtime.entrances.noteState(of: self) }
        }
    }

    /// Further facts, published when they change.
    public var attributes: [String: JSON] = [:] {
        didSet {
            guard attributes != oldValue else { return }
            changes.noteChange(of: self, from: changes.snapshot(state: state, attributes: oldValue))
            if presence == .shown { publishAttributes() }
        }
    }

    unowned let runtime: Hub
    let changes: EntityChanges
    var handler: ((Command) -> Reply)?
    /// The only actions that the entity takes, or nil if it takes all those for which it has the traits.
    var ownActions: Set<String>?
    var brokerLimit: BrokerLimit?
    private(set) var presence = Presence.absent
    private var ownArea: String?
    private var hidesItself = false
    var outlet = EntityOutlet()
    /// Where the entity stands in the order in which all were added.
    var serial = 0
    /// The instance of a plugin that has declared the entity, and may declare it anew.
    var owner: String?
    private var cleanUps: [() -> Void] = []

    init(_ id: EntityID, domain: DomainDescriptor, runtime: Hub) {
        self.id = id
        self.domain = domain
        self.runtime = runtime
        changes = EntityChanges(at: runtime.now.uptime)
    }

    /// Its ``title``, or else its name in words.
    public var label: String {
        chosenTitle ?? id.name.prefix(1).uppercased() + id.name.dropFirst().replacing("_", with: " ")
    }

    /// Its ``title``, after the owner's choices. One that starts with the name of its device follows a new name for that.
    public var chosenTitle: String? {
        guard choices.name == nil, let title, let device, let name = device.choices.name, !device.name.isEmpty,
            title == device.name || title.begins(with: "\(device.name) ")
        else { return choices.name ?? title }
        return name + title.dropFirst(device.name.count)
    }

    /// All that the web API and `hubd states` say of it.
    public var json: JSON {
        [
            "id": "\(id)", "name": .string(label), "state": .string(shown(state)), "attributes": shown(attributes),
            "device_class": JSON(deviceClass), "unit": JSON(unit), "takes_commands": .bool(takesCommands),
            "range": range.map { [.number($0.lowerBound), .number($0.upperBound)] } ?? .null,
            "category": JSON(category), "hidden": .bool(isHidden), "discovered": .bool(isDiscovered),
            "unique_id": .string(uniqueID), "device": JSON(device?.label), "device_id": JSON(device?.id),
            "lets_in": .bool(canLetIn),
            "precision": precision.map { .number(Double($0)) } ?? .null, "area": JSON(area), "secret": .bool(isSecret),
            "actions": .array(actions.map { .string($0.name) }), "traits": .array(traits.sorted().map(JSON.string)),
        ]
    }

    /// Its state as a number, if that is a finite one.
    public var reading: Double? { Double(state).flatMap { $0.isFinite ? $0 : nil } }

    /// Whether a command to it can let someone into the house, as one to a door or a lock can.
    public var canLetIn: Bool { isEntrance && domain.actions.contains(where: \.letsIn) }

    /// Says that something has happened to an `event` entity. Its state becomes the time of that.
    public func fire(_ type: String = "pressed") {
        attributes["event_type"] = .string(type)
        state = runtime.now.date.stamp(after: state)
    }

    /// Publishes an event, keeps it in the journal and logs its reason.
    ///
    /// - Parameters:
    ///   - type: The last part of the event's topic.
    ///   - reason: A sentence for the householder.
    ///   - actor: Who acted, if anyone did.
    ///   - details: Further members of the event. They go to the broker, so leave out secrets and coordinates.
    public func record(_ type: String, _ reason: String, by actor: String? = nil, details: [String: JSON] = [:]) {
        runtime.record(type, reason, entity: id, by: actor, details: details)
    }

    // MARK: Coming and going

    /// Whether the hub has the entity now. False once it is removed, and for one that is only expected.
    public var isPresent: Bool { presence != .absent }

    /// Takes it out of the hub, with its subscriptions and its retained topics.
    public func remove() { runtime.registry.remove(self) }

    /// Calls the `onAdd` handlers again, to tell them that the entity's name, room or device has changed.
    public func showAgain() { if presence == .shown { for handler in runtime.registry.onAdd { handler(self) } } }

    /// Runs `cleanUp` when it is removed, for instance to cancel a timer.
    public func onRemove(_ cleanUp: @escaping () -> Void) { cleanUps.append(cleanUp) }

    func arrive(uniqueID: String) {
        self.uniqueID = uniqueID
        presence = .added
        // The same object comes back if the configuration names it.
        title = nil
        device = nil
        ownArea = nil
        deviceClass = nil
        unit = nil
        precision = nil
        hasLateNews = false
        range = nil
        traits = []
        isEntrance = true
        affectedDoor = nil
        isHidden = false
        isDiscovered = false
        labels = []
        category = nil
        eventTypes = Self.usualEventTypes
        number = 0
        isSecretAttribute = nil
        journalsItself = false
        isFromClock = false
        state = "unknown"
    }

    /// Resets the entity for a new instance of its plugin, without telling observers. Returns how it was before.
    func beginAnew(uniqueID: String) -> Snapshot {
        let before = snapshot
        changes.isMuted = true
        depart()
        arrive(uniqueID: uniqueID)
        return before
    }

    /// Ends what ``beginAnew(uniqueID:)`` began.
    func tellOfChange(since before: Snapshot) {
        changes.isMuted = false
        if attributes.isEmpty, !before.attributes.isEmpty { publishAttributes() }
        if state != before.state || attributes != before.attributes { changes.noteChange(of: self, from: before) }
    }

    func show() {
        presence = .shown
        outlet.stateTopic = runtime.topics.of(id, "state")
        publishState()
        if !attributes.isEmpty { publishAttributes() }
    }

    func depart() {
        presence = .absent
        for cleanUp in exchange(&cleanUps, with: []) { cleanUp() }
        handler = nil
        ownActions = nil
        brokerLimit = nil
        onPretend = nil
        state = "unavailable"
        attributes = [:]
        isSecret = false
    }

    func noteNewKind() { if presence == .shown { for handler in runtime.registry.onNewKind { handler(self) } } }

    private func noteNewSecrecy() {
        runtime.registry.secret[id] = isSecret ? self : nil
        if presence == .shown { publishState() }
    }
}
