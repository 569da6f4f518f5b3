import Drivers
import HubCore
import Templates

/// The working part of an entity whose state is kept by a device behind the broker. A ``Wiring`` sets it up.
final class MQTTEntity {
    typealias Handler = (MQTTEntity, Message) throws -> Void

    struct Inlet {
        let filter: String
        /// Whether this topic carries the entity's state itself.
        let isMain: Bool
        let handling: Handling
        var isAvailability = false
        /// Whether a message may be as large as a picture.
        var isLarge = false

        /// The only member of a JSON payload that the inlet looks at.
        var member: String? {
            if case .text(let reader, _, _) = handling { reader.template?.member?.name } else { nil }
        }
    }

    enum Handling {
        case message(Handler)
        /// With `onlySets` the handler does nothing but set values from the text, so it need not hear a repeat.
        case text(Wiring.Reader, onlySets: Bool, (MQTTEntity, String) throws -> Void)
    }

    /// How an entity lets someone into the house.
    struct Entrance {
        /// What the broker may do without the owner's trust.
        let harmlessActions: [String]
    }

    /// A report this soon after a command is taken as its effect, so that a loop through the device can be seen.
    private static let echo = Duration.seconds(1)

    let parts: SharedParts
    let isDiscovered: Bool
    /// Whether messages are read as Home Assistant reads them, which passes over one that it cannot use.
    var readsAsDiscovered = false
    /// The way to a device that another plugin speaks to, and that is not behind the broker.
    var link: Link?
    /// The entity that this serves, or nil for a trigger or a tag reader.
    private(set) var entity: Entity?

    // The handlers work on these values, and the entity gets them when the handlers return.
    var state = "unknown" { didSet { revision += 1 } }
    var attributes: [String: JSON] = [:] { didSet { revision += 1 } }
    /// The attributes that came from `json_attributes_topic`.
    var furtherAttributes: [String: JSON] = [:]
    /// The memory that a discovered entity's further attributes are counted as.
    var attributeBytes = 0
    /// A count that rises with each change or command, after which even a repeated report may be news.
    private(set) var revision = 0
    var presence = Presence()
    /// Whether the state is from before the start. If so, the next report may tell of a change that happened long ago.
    var isRestored = false

    // The platform sets these when it wires the entity.
    var inlets: [Inlet] = []
    var outlets: [Outlet] = []
    var actions: [String: (MQTTEntity, Command) throws -> Void] = [:]
    var describe: [(Entity) -> Void] = []
    var entrance: Entrance?
    var isGarageDoor = false
    /// Whether the owner has written `secret: false`.
    var isSaidToBeHarmless = false
    /// Whether the state that was last asked for is kept across restarts, because the device reports none.
    var remembersState = false
    /// Whether the state is a moment that has passed, such as a press, so that a retained report of it is never news.
    var isMomentary = false
    var sending = (retain: false, confirmed: false)
    /// Returns why a discovered entity may not send commands, since a stranger may have announced it.
    var objection: (MQTTEntity) -> String? = { _ in nil }
    var onAttributes: ((MQTTEntity) -> Void)?
    var onOnline: ((MQTTEntity) -> Void)?

    var isTrusted = false { didSet { limitBroker() } }

    /// The names of the attributes that the platform set, before any report.
    private var describingAttributes: Set<String> = []
    private var rows: [TopicPlan.Row] = []
    private var largeSubscriptions: [Subscription] = []
    private var timers: [String: HubTimer] = [:]
    /// What the entity's timers will do, and when.
    private(set) var pending: [String: (due: Duration, action: (MQTTEntity) -> Void)] = [:]
    private var stateBeforeAssuming = "unknown"
    private var outbox: [(topic: String, payload: String)] = []
    /// The state that the device last reported. Unlike `state`, it outlasts an outage.
    private var lastHeard: String?
    private var lastCommand: (cause: Cause, at: Duration)?
    private var hasComplained = false
    private var reportsState = false
    /// Who waits for confirmations, and the state that was last ordered. It is set once a door warns with this entity.
    private var warning: (entity: WarningEntity, state: String)?

    var hub: Context { parts.hub }
    /// When the device last reported on any of the entity's topics. Its gateway's word that it is online does not count.
    var heardAt: Duration? { rows.filter { !$0.inlet.isAvailability }.compactMap(\.plan.heardAt).max() }

    /// The filters of the inlets that carry the state.
    var readTopics: [String] { (inlets + rows.map(\.inlet)).filter(\.isMain).map(\.filter) }

    init(parts: SharedParts, isDiscovered: Bool) {
        self.parts = parts
        self.isDiscovered = isDiscovered
    }

    func wholeTopic(_ topic: String) -> String { link?.wholeTopic(topic) ?? topic }

    // MARK: Coming and going

    /// `earlier` is what served the entity under its last announcement.
    func attach(to entity: Entity?, replacing earlier: MQTTEntity? = nil) {
        self.entity = entity
        attributes = parts.shared(attributes)
        describingAttributes = parts.shared(Set(attributes.lazy.filter { $0.value != .null }.map(\.key)))
        stateBeforeAssuming = state
        let earlierUnit = entity?.unit
        if let entity {
            (entity.isDiscovered, entity.isEntrance) = (isDiscovered, entrance != nil || isGarageDoor)
            entity.hasLateNews = !isMomentary
            for apply in exchange(&describe, with: []) { apply(entity) }
        }
        if let earlier {
            takeOver(from: earlier, unit: earlierUnit)
        } else if let entity {
            recallAssumedState()
            restoreReading(of: entity)
        }
        reportsState = inlets.contains(where: \.isMain)
        largeSubscriptions = inlets.filter(\.isLarge).map { inlet in
            hub.broker.subscribeToList(inlet.filter) { [self] in try hear($0, on: inlet) }
        }
        rows = exchange(&inlets, with: []).filter { !$0.isLarge }.map { inlet in
            // A message that the entity heard under its earlier announcement must not take effect a second time.
            let isNew = inlet.isAvailability || earlier?.rows.contains { $0.inlet.filter == inlet.filter } != true
            return parts.plan(for: inlet.filter).add(inlet, of: self, startingWithLast: isNew)
        }
        // The earlier entity is detached only now, so that the filters that both have stay subscribed.
        earlier?.detach()
        guard let entity else { return }
        parts.lastReadings.entities[entity.id] = self
        if entity.canLetIn { for outlet in outlets { hub.claims.noteOrders(on: outlet.topic, to: entity.id) } }
        // These topics stay off the disk, since a copy from before a power cut would show a lock as it once was.
        if entity.isSecret || entity.canLetIn { (readTopics + outlets.map(\.topic)).forEach(hub.claims.keepOffDisk) }
        if !actions.isEmpty || earlier != nil { entity.onAction(only: parts.shared(Set(actions.keys)), obey) }
        limitBroker()
        show()
    }

    func detach() {
        for row in exchange(&rows, with: []) { row.plan.remove(row) }
        for subscription in exchange(&largeSubscriptions, with: []) { subscription.cancel() }
        for timer in timers.values { timer.cancel() }
        parts.attributeBytes -= exchange(&attributeBytes, with: 0)
        if let id = entity?.id { parts.lastReadings.entities[id] = nil }
        entity = nil
    }

    func recallAssumedState() {
        if remembersState, let entity { state = parts.assumed.rows[entity.id.description] ?? stateBeforeAssuming }
    }

    /// Takes over an earlier state. A number in another unit than the entity's present one is converted, or else dropped.
    func take(_ earlier: String, in unit: String?) {
        guard let unit, unit != entity?.unit, Double(earlier) != nil else {
            state = earlier
            return
        }
        state = UnitConversion(from: unit, to: entity?.unit ?? "")?(state: earlier) ?? "unknown"
    }

    private func takeOver(from earlier: MQTTEntity, unit: String?) {
        take(earlier.state, in: unit)
        isRestored = earlier.isRestored
        attributeBytes = exchange(&earlier.attributeBytes, with: 0)
        if earlier.presence.reports.count == presence.reports.count { presence.reports = earlier.presence.reports }
        if earlier.attributes["temperature_unit"] == attributes["temperature_unit"] {
            takeReported(
                earlier.attributes.filter { !earlier.describingAttributes.contains($0.key) },
                further: earlier.furtherAttributes)
        }
        for (name, timer) in earlier.pending where name != "expiry" {
            after(timer.due - hub.now.uptime, as: name, timer.action)
        }
        if let (state, time) = earlier.presence.lastReport {
            startExpiry(of: state, reportedAt: time)
        } else if state != "unknown", !earlier.presence.isExpired {
            noteReport(isRetained: false)
        }
    }

    /// Takes over attributes that were reported earlier. Those that describe the entity now are not overwritten.
    func takeReported(_ reported: [String: JSON], further: [String: JSON]) {
        attributes.merge(reported.filter { !describingAttributes.contains($0.key) }) { $1 }
        furtherAttributes = further
    }

    private func limitBroker() {
        guard let entity else { return }
        guard let entrance, !isTrusted else { return entity.trustBroker() }
        entity.limitBroker(
            to: entrance.harmlessActions,
            otherwise: .refused("not_allowed", "\(entity.id) takes that from the broker only with trust_broker: true."))
    }

    // MARK: Reports

    func show() {
        guard let entity else { return }
        // A JSON state that names a code is secret: a lock's list of users holds their codes.
        if state.utf8.first == UInt8(ascii: "{"), !isSaidToBeHarmless, Codes.isName(state) { entity.isSecret = true }
        guard isAvailable else {
            // The attributes that describe the entity stay. Those that it has reported go, since they may be out of
            // date.
            entity.attributes =
                attributes.count == describingAttributes.count
                    && attributes.keys.allSatisfy(describingAttributes.contains)
                ? attributes : attributes.filter { describingAttributes.contains($0.key) }
            entity.state = "unavailable"
            return
        }
        entity.attributes = furtherAttributes.isEmpty ? attributes : furtherAttributes.merging(attributes) { $1 }
        entity.state = state
    }

    /// Sets the state. With `isForced`, observers also hear of a live report that only repeats it.
    func report(_ value: JSON, isForced: Bool) throws {
        let before = entity?.state
        try set(nil, to: value)
        if isForced, state == before, !hub.cause.isOldNews { entity?.repeatState() }
    }

    func pretend(_ state: String) {
        self.state = state
        show()
    }

    /// Runs `action` after `delay`, in place of the last timer of that name. A nil delay only cancels that timer.
    func after(_ delay: Duration?, as name: String, _ action: @escaping (MQTTEntity) -> Void) {
        guard delay != nil || !timers.isEmpty else { return }
        pending[name] = delay.map { (hub.now.uptime + $0, action) }
        guard let delay else { return timers[name]?.cancel() ?? () }
        timers[name] = timers[name] ?? hub.timer()
        timers[name]?.start(after: delay) { [self] in
            pending[name] = nil
            action(self)
            show()
        }
    }

    /// A written entity no longer knows its state once a report of it could not be read.
    func missed(_ inlet: Inlet) { if !readsAsDiscovered, inlet.isMain { pretend("unknown") } }

    /// Takes a message, given the JSON of the inlet's member where that is at hand. Returns whether the same member
    /// again would change nothing.
    @discardableResult
    func hear(_ message: Message, on inlet: Inlet, member: ArraySlice<UInt8>? = nil) throws -> Bool {
        if isDiscovered {
            if inlet.filter.hasWildcard, parts.guards.isPrivate(message.topic) { return false }
            if parts.guards.carriesCodes(message.topic, notFor: entity?.id) { return false }
            try parts.checkWork()
        }
        if inlet.isMain {
            if let (cause, time) = exchange(&lastCommand, with: nil), hub.now.uptime < time + Self.echo {
                (hub.cause.chain, hub.cause.isDoubtful) = (cause.chain, cause.isDoubtful)
            }
            if exchange(&isRestored, with: false) { hub.cause.isDoubtful = true }
        }
        var isSettled = false
        do { isSettled = try handle(message, on: inlet, member: member) } catch {
            guard readsAsDiscovered else {
                missed(inlet)
                throw error
            }
            // Gateways often send what an entity cannot use, and that must not crowd out the hub's other complaints.
            if !exchange(&hasComplained, with: true) {
                hub.complain(
                    "\(entity?.id.description ?? "A trigger") passed over a message on \(message.topic.abridged(to: 100).printable): \(error)."
                )
            }
        }
        if inlet.isMain { noteReport(isRetained: message.isRetained) }
        if inlet.isMain, let availability = presence.lenient, state != "unknown" {
            // A gateway repeats the state of a device that is away. Only a new state shows that `offline` is out of
            // date.
            if exchange(&lastHeard, with: state) ?? state != state, !message.isRetained {
                availability.noteSignOfLife()
            }
        }
        show()
        // A flashing lamp's reports lag behind its orders, so either state shows that it is reached.
        if let warning, inlet.isMain, !message.isRetained, state == warning.state || warning.entity.id.domain == .light
        {
            warning.entity.confirmations.arrive()
        }
        return isSettled && warning == nil && presence.expiry == nil
    }

    private func handle(_ message: Message, on inlet: Inlet, member: ArraySlice<UInt8>?) throws -> Bool {
        switch inlet.handling {
        case .message(let handle):
            try handle(self, message)
            return false
        case .text(let reader, let onlySets, let handle):
            let looks = parts.outsideLooks
            try handle(self, reader.text(of: message, for: self, member: member))
            return onlySets && parts.outsideLooks == looks
        }
    }

    // MARK: Commands

    /// Queues a message, which is sent once the whole command has been worded.
    func send(_ outlet: Outlet, _ value: Value, _ variables: [String: Value] = [:]) throws {
        send(text: try word(outlet, value, variables), to: outlet)
    }

    func send(text: String, to outlet: Outlet) { outbox.append((outlet.topic, text)) }

    func word(_ outlet: Outlet, _ value: Value, _ variables: [String: Value]) throws -> String {
        try outlet.template.map {
            try parts.render($0, variables.merging(["value": value]) { own, _ in own }, for: self)
        } ?? value.text
    }

    private func obey(_ command: Command) -> Reply {
        guard let entity else { return .refused("no_such_entity", "The hub has no such entity.") }
        if let objection = objection(self) {
            return .refused("not_allowed", "\(entity.id) takes no commands: \(objection).")
        }
        // A snapshot of a camera that is offline must go ahead and fail, so that the earlier one is removed.
        guard isAvailable || command.name == "snapshot" else {
            return .refused("unavailable", "\(entity.id) is offline.")
        }
        revision += 1
        let before = (state, attributes)
        defer { outbox = [] }
        do {
            try actions[command.name]?(self, command)
            // A gateway can say at any time that a relay has joined a group, so `check` cannot have seen it all.
            if let relay = outbox.lazy.compactMap({ self.hub.claims.device(reachedBy: $0.topic, payload: $0.payload) })
                .first
            {
                throw Reply.refused("not_allowed", "That would switch \(relay), and get round its door's rules.")
            }
            try link?.deliver(exchange(&outbox, with: []))
        } catch {
            (state, attributes) = before
            return error as? Reply ?? .refused("failed", "\(entity.id) could not word the command: \(error).")
        }
        let onDelivery = followWarning(command, to: entity.id, isOptimistic: state != before.0)
        if let onDelivery { link?.probe { onDelivery(.passedOn) } }
        for (topic, payload) in outbox {
            if isDiscovered {
                hub.broker.forwardUnheard(
                    topic, payload, retain: sending.retain, confirmed: sending.confirmed, then: onDelivery)
            } else {
                hub.broker.forward(
                    topic, payload, retain: sending.retain, confirmed: sending.confirmed, from: command.origin,
                    then: onDelivery)
            }
        }
        lastCommand = (hub.cause, hub.now.uptime)
        if remembersState { parts.assumed.setSoon(state, as: entity.id.description) }
        show()
        return .ok
    }

    /// If a door warns with the entity and its device will not report this order, returns what takes the broker's word instead.
    private func followWarning(_ command: Command, to id: EntityID, isOptimistic: Bool) -> ((Delivery) -> Void)? {
        guard let wanted = parts.warningEntities[id] else { return nil }
        wanted.isConfirmedByPlugin = true
        let ordered = command.name == "turn_on" ? "on" : "off"
        warning = (wanted, ordered)
        if isOptimistic { reportsState = false }
        // Many devices, ESPHome's among them, say nothing to an order that changes nothing.
        return reportsState && (state != ordered || wanted.isFlashing)
            ? nil : { if $0 == .passedOn { wanted.confirmations.arrive() } }
    }
}

/// A topic on which an entity sends commands.
struct Outlet {
    let key: String
    let topic: String
    var template: CachedTemplate?
}
