import HubCore
import Services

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
        hub.entities.observe { [self] entity, _ in send("entity", entity.json) }
        hub.entities.onAdd { [self] in send("entity", $0.json) }
        hub.entities.onRemove { [self] in send("gone", ["id": "\($0.id)"]) }
        hub.journal.onEvent { [self] type, event in
            send("journal", .object(event.merging(["type": .string(type)]) { $1 }))
        }
        hub.onBrokerChange { [self] in send("hub", status) }
    }

    func state(for role: String) -> [String: JSON] {
        let domains = hub.entities.domains.map { domain -> (String, JSON) in
            let buttons = domain.actions.filter { $0.fields?.contains(where: \.isRequired) != true }
            return (
                domain.name.word,
                ["states": .array(domain.states.map(JSON.string)), "buttons": .array(buttons.map { .string($0.name) })]
            )
        }
        return [
            "role": .string(role), "hub": status, "entities": .array(hub.entities.all.map(\.json)),
            "domains": .object(Dictionary(domains) { $1 }),
        ]
    }

    func open(_ exchange: Exchange, role: String, isStillLoggedIn: @escaping () -> Bool) throws(Reply) {
        pages.removeAll(where: \.exchange.isOver)
        guard pages.count < Self.mostPages else { throw .refused("busy", "\(Self.mostPages) pages are open already.") }
        var response = WebResponse(type: "text/event-stream", Self.event("state", .object(state(for: role))))
        // Or nginx would hold the events back.
        response.headers["X-Accel-Buffering"] = "no"
        exchange.respond(response, asStream: true)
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
            "problems": .array(hub.status.vitals.sentences.map(JSON.string)),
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
}
