import HubCore

/// Keeps open pages up to date, through server-sent events.
final class Feed {
    /// It leaves the server connections for commands and phones.
    private static let mostPages = 128

    private let hub: Context
    private let heartbeat: HubTimer
    private var pages: [(exchange: Exchange, isStillLoggedIn: () -> Bool)] = []

    init(hub: Context) {
        self.hub = hub
        heartbeat = hub.timer()
        hub.onStart { [self] in
            for entity in hub.entities { entity.observe { [self] _ in send("entity", Self.json(entity)) } }
        }
        hub.subscribe(hub.topics.event("+")) { [self] message in
            guard !pages.isEmpty, case .object(var members) = try message.json() else { return }
            members["type"] = JSON(message.topic.topicLevels.last)
            send("journal", .object(members))
        }
        hub.onBrokerChange { [self] in send("hub", status) }
    }

    func state(for role: Logins.Role) -> [String: JSON] {
        ["role": .string(role.rawValue), "hub": status, "entities": .array(hub.entities.map(Self.json))]
    }

    func open(_ exchange: Exchange, role: Logins.Role, isStillLoggedIn: @escaping () -> Bool) throws(Reply) {
        pages.removeAll(where: \.exchange.isOver)
        guard pages.count < Self.mostPages else { throw .refused("busy", "\(Self.mostPages) pages are open already.") }
        var response = Response(type: "text/event-stream", Self.event("state", .object(state(for: role))))
        response.isStream = true
        // Or nginx would hold the events back.
        response.headers["X-Accel-Buffering"] = "no"
        exchange.respond(response)
        if pages.isEmpty { beatLater() }
        // A secret, unlike a session, cannot lapse while the hub runs.
        pages.append((exchange, exchange.request.credentials("bearer") == nil ? isStillLoggedIn : { true }))
    }

    func dismissStrangers() {
        for page in pages where !page.isStillLoggedIn() { page.exchange.end() }
        pages.removeAll(where: \.exchange.isOver)
    }

    private var status: JSON {
        [
            "time": .string(hub.now.date.rfc3339), "broker": .bool(hub.isBrokerConnected),
            "problems": .array(hub.vitals.sentences.map(JSON.string)),
        ]
    }

    /// Only writing shows that a client has gone, and only hearing shows the page that the hub has not.
    private func beatLater() {
        heartbeat.start(after: .seconds(10)) { [self] in
            dismissStrangers()
            send("hub", status)
            if !pages.isEmpty { beatLater() }
        }
    }

    private func send(_ name: String, _ data: @autoclosure () -> JSON) {
        guard !pages.isEmpty else { return }
        let bytes = Self.event(name, data())
        hub.afterCommit { [pages] in for page in pages { page.exchange.write(bytes) } }
    }

    private static func event(_ name: String, _ data: JSON) -> [UInt8] {
        Array("event: \(name)\ndata: \(data.text)\n\n".utf8)
    }

    private static func json(_ entity: Entity) -> JSON {
        [
            "id": "\(entity.id)", "name": .string(entity.label), "state": .string(entity.state),
            "attributes": .object(entity.attributes),
            "device_class": JSON(entity.deviceClass), "unit": JSON(entity.unit),
            "takes_commands": .bool(entity.takesCommands),
            "range": entity.range.map { [.number($0.lowerBound), .number($0.upperBound)] } ?? .null,
        ]
    }
}
