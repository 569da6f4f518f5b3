import HubCore
import Services
import Templates

/// All that happens in the hub, as Home Assistant's events.
final class Events {
    /// One event. Its text is written once, and only if a client wants it.
    final class Event {
        let type: String
        /// The entity whose viewers may hear of it. Without one it is for those who have the whole house.
        let subject: Entity?
        /// Whether it may hold a key, as a tag's id or an automation's own data may. Only a token without limits hears it.
        var isPrivate = false
        private(set) lazy var bytes = write()
        private let write: () -> [UInt8]

        init(type: String, subject: Entity?, write: @escaping () -> [UInt8]) {
            self.type = type
            self.subject = subject
            self.write = write
        }
    }

    /// The events on which an automation may act as on the hub's own word. Those of the journal are added as they come.
    private var ownTypes = Set(
        """
        state_changed state_reported call_service tag_scanned automation_triggered script_started core_config_updated
        component_loaded mobile_app_notification_action service_registered service_removed arrival automation button
        button_refused check_in client door door_problem engine entrance homekit left_open lockout login note pin problem
        refusal setting wrong_pin
        """.split(whereSeparator: \.isWhitespace).map(String.init))
    private static let ownPrefixes = ["timer.", "esphome.", "shelly.", "homeassistant_"]

    var onEvent: (Event) -> Void = { _ in }

    private let hub: Context
    private let states: States
    private let engine: any AutomationEngine
    private let registryTimer: HubTimer
    private var actionNames: Set<String> = []
    private var isFromClient = false

    init(states: States, engine: any AutomationEngine, hub: Context) {
        self.hub = hub
        self.states = states
        self.engine = engine
        registryTimer = hub.timer()
        states.onEntry = noteEntry
        hub.commands.observe(noteCommand)
        engine.onEvent { [self] type, data in
            // The engine fires this one only while an automation listens for it.
            guard states.hasListeners || type == "automation_triggered", type != "call_service" else { return }
            let shown = states.json(data())
            guard ["automation_triggered", "script_started"].contains(type) || type.hasPrefix("timer.") else {
                return tell(type, shown, isPrivate: true)
            }
            let subject = subject(of: shown)
            tell(type, shown, about: subject)
            if type == "automation_triggered", let subject {
                hub.later(about: type) { states.refresh(subject) }
            }
        }
        hub.journal.onEntryAsEvent { [self] type, data in
            ownTypes.insert(type)
            guard states.hasListeners else { return }
            let shown = data()
            tell(type, shown, about: subject(of: shown))
        }
        hub.onStart { [self] in actionNames = Set(hub.commands.names) }
        hub.lifecycle.onReloadInPlace { [self] in hub.later(about: "the actions", noteActions) }
    }

    /// Fires a client's event, for the automations and for other clients.
    func fire(_ type: String, data: [String: JSON], for caller: Caller) throws(Reply) {
        try caller.requireNoLimits()
        guard (1...64).contains(type.utf8.count), type == type.printable else {
            throw .refused("malformed", "An event's type has 1 to 64 characters.")
        }
        guard !ownTypes.contains(type), !type.hasSuffix("_registry_updated"),
            !Self.ownPrefixes.contains(where: type.hasPrefix)
        else { throw .refused("not_allowed", "Only the hub fires \(type).") }
        isFromClient = true
        defer { isFromClient = false }
        engine.fire(event: type, data: Value(.object(data)))
    }

    func event(for news: States.News) -> Event {
        event("state_changed", about: news.entity) { bytes in
            bytes.append(text: #"{"entity_id":"\#(news.entity.id)","old_state":"#)
            bytes.append(contentsOf: news.old?.bytes ?? JSON.null.bytes)
            bytes.append(text: #","new_state":"#)
            bytes.append(contentsOf: news.new?.bytes ?? JSON.null.bytes)
            bytes.append(text: "}")
        }
    }

    private func subject(of data: JSON) -> Entity? {
        data["entity_id"].string.flatMap(EntityID.init).flatMap { hub.entities[$0] }
    }

    private func tell(
        _ type: String, _ data: @autoclosure () -> JSON, about subject: Entity? = nil, isPrivate: Bool = false
    ) {
        guard states.hasListeners else { return }
        let made = event(type, about: subject, JSON.object(data().object ?? [:]).write)
        made.isPrivate = isPrivate
        onEvent(made)
    }

    private func event(_ type: String, about subject: Entity?, _ writeData: @escaping (inout [UInt8]) -> Void) -> Event
    {
        Event(type: type, subject: subject) { [self] in
            let rest: JSON = [
                "event_type": .string(type), "origin": isFromClient ? "REMOTE" : "LOCAL",
                "time_fired": hub.now.date.stamp, "context": hub.commands.provenance.json,
            ]
            var bytes = Array(rest.bytes.dropLast())
            bytes.append(text: #","data":"#)
            writeData(&bytes)
            bytes.append(text: "}")
            return bytes
        }
    }

    /// What a code, a script or a notification is given stays out, since any token that looks can hear this.
    private func noteCommand(_ action: String, _ command: Command, _ entity: Entity?) {
        guard states.hasListeners, let action = EntityID(action) else { return }
        var data = entity?.isSecret == false ? command.data.filter { !["code", "variables"].contains($0.key) } : [:]
        data["entity_id"] = entity.map { ["\($0.id)"] }
        tell(
            "call_service",
            ["domain": .string(action.domain.word), "service": .string(action.name), "service_data": .object(data)],
            about: entity)
    }

    /// A client reads a whole registry again after any of its events, so one stands for all changes of devices and rooms.
    private func noteEntry(_ action: String, _ entity: Entity) {
        tell("entity_registry_updated", ["action": .string(action), "entity_id": "\(entity.id)"], about: entity)
        guard entity.device != nil || entity.area != nil else { return }
        registryTimer.start(after: .seconds(1)) { [self] in
            tell("device_registry_updated", ["action": "update", "device_id": JSON(entity.device?.id)], about: entity)
            tell("area_registry_updated", ["action": "update", "area_id": JSON(entity.area?.slug)], about: entity)
        }
    }

    private func noteActions() {
        let before = exchange(&actionNames, with: Set(hub.commands.names))
        for action in before.symmetricDifference(actionNames).sorted().compactMap(EntityID.init) {
            tell(
                before.contains("\(action)") ? "service_removed" : "service_registered",
                ["domain": .string(action.domain.word), "service": .string(action.name)])
        }
    }
}
