import HubCore
import Services

/// Keeps open pages up to date, through server-sent events. Each gets only what its login may see.
final class Feed {
    static let path = "/api/events"
    /// This limit on open pages leaves the server some connections for commands and phones.
    private static let mostPages = 128
    /// After sending news, the feed gathers for this long, since each sending wakes the server's thread and the phone.
    private static let pause = Duration.milliseconds(200)

    private final class Page {
        let exchange: Exchange
        let request: WebRequest
        /// Whether the page takes a `change` with only the state, where nothing else is new.
        let isBrief: Bool
        var unsent: [UInt8] = []

        init(_ exchange: Exchange, _ request: WebRequest) {
            (self.exchange, self.request, isBrief) = (exchange, request, request.query["brief"] != nil)
        }
    }

    private let hub: Context
    private let logins: Logins
    private let preferences: Preferences
    private let heartbeat: HubTimer
    private let gathering: HubTimer
    private var isGathering = false
    private var pages: [Page] = []

    init(logins: Logins, preferences: Preferences, hub: Context) {
        self.hub = hub
        self.logins = logins
        self.preferences = preferences
        heartbeat = hub.timer()
        gathering = hub.timer()
        hub.entities.observe(tell)
        hub.entities.onAdd { [self] entity in send("entity", entity.json) { $0.request.rights.maySee(entity) } }
        hub.entities.onRemove { [self] entity in
            send("gone", ["id": "\(entity.id)"]) { $0.request.rights.maySee(entity) }
        }
        hub.entities.onRename { [self] _ in
            for page in pages { send("favourites", preferences.favourites(of: page.request.sender)) { $0 === page } }
        }
        hub.journal.onEvent { [self] type, event in
            let entry = JSON.object(event.merging(["type": .string(type)]) { $1 })
            send("journal", entry) { $0.request.rights.maySee(entry: entry, in: hub) }
        }
        hub.onBrokerChange(sendStatus)
        logins.onChange = { [unowned self] in dismissStrangers() }
        preferences.onChoice = { [unowned self] entity in
            send("entity", entity.json) { $0.request.rights.hasWholeHouse }
            // A page with limited rights gets the whole state again, since the entity may have entered or left its
            // rooms.
            for page in pages where !page.request.rights.hasWholeHouse {
                send("state", .object(state(for: page.request))) { $0 === page }
            }
        }
    }

    func state(for request: WebRequest) -> [String: JSON] {
        let domains = hub.entities.domains.map { domain -> (String, JSON) in
            let buttons = domain.actions.filter { $0.fields?.contains(where: \.isRequired) != true }
            return (
                domain.name.word,
                [
                    "states": .array(domain.states.map(JSON.string)),
                    "rest": .array(domain.restStates.map(JSON.string)),
                    "buttons": .array(buttons.map { .string($0.name) }),
                ]
            )
        }
        let rights = request.rights
        return [
            "role": rights.isMaster ? "master" : "household", "name": .string(request.sender),
            "look": .bool(rights.onlyLooks),
            "rooms": .array(rights.rooms.map(JSON.string)), "doors": .array(rights.doors.map(JSON.string)),
            "favourites": preferences.favourites(of: request.sender), "hub": status(withProblems: rights.hasWholeHouse),
            "entities": .array(hub.entities.all.filter(rights.maySee).map(\.json)),
            "domains": .object(Dictionary(domains) { $1 }),
            "routes": .array(
                ["history", "automations", "homekit"].filter { name in
                    hub.services.all(WebRoute.self).contains { $0.path == "/api/\(name)" }
                }.map(JSON.string)),
        ]
    }

    func open(_ exchange: Exchange, for request: WebRequest) throws(Reply) {
        pages.removeAll(where: \.exchange.isOver)
        guard pages.count < Self.mostPages else { throw .refused("busy", "\(Self.mostPages) pages are open already.") }
        var response = WebResponse(type: "text/event-stream", Self.event("state", .object(state(for: request))))
        // Without this header, nginx would hold the events back.
        response.headers["X-Accel-Buffering"] = "no"
        exchange.respond(response, asStream: true)
        if pages.isEmpty { beatLater() }
        pages.append(Page(exchange, request))
    }

    private func tell(of entity: Entity, _ change: Entity.Change) {
        guard !pages.isEmpty else { return }
        let isOnlyState = change.old.isKnown && change.new.isKnown && change.old.attributes == change.new.attributes
        send("change", [.string(entity.id.description), .string(entity.shown(change.new.state))]) {
            isOnlyState && $0.isBrief && $0.request.rights.maySee(entity)
        }
        send("entity", entity.json) { !(isOnlyState && $0.isBrief) && $0.request.rights.maySee(entity) }
    }

    /// A page whose rights have changed is dismissed too, and comes back with the new ones.
    private func dismissStrangers() {
        for page in pages where !logins.isStillValid(page.request) { page.exchange.end() }
        pages.removeAll(where: \.exchange.isOver)
    }

    private func status(withProblems: Bool) -> JSON {
        [
            "time": .string(hub.now.date.rfc3339), "broker": .bool(hub.isBrokerConnected),
            "problems": .array(withProblems ? hub.status.vitals.sentences.map(JSON.string) : []),
        ]
    }

    private func sendStatus() {
        for isWhole in [true, false] {
            send("hub", status(withProblems: isWhole)) { $0.request.rights.hasWholeHouse == isWhole }
        }
    }

    /// Schedules the next heartbeat. Only a write shows the hub that a client has gone, and only a message shows the
    /// page that the hub is still there.
    private func beatLater() {
        heartbeat.start(after: .seconds(10)) { [self] in
            dismissStrangers()
            sendStatus()
            if !pages.isEmpty { beatLater() }
        }
    }

    private func send(_ name: String, _ data: @autoclosure () -> JSON, to isFor: (Page) -> Bool) {
        var bytes: [UInt8]?
        for page in pages where isFor(page) {
            bytes = bytes ?? Self.event(name, data())
            page.unsent += bytes ?? []
        }
        if bytes != nil, !exchange(&isGathering, with: true) { hub.afterCommit(flush) }
    }

    private func flush() {
        isGathering = pages.contains { !$0.unsent.isEmpty }
        for page in pages where !page.unsent.isEmpty { page.exchange.write(exchange(&page.unsent, with: [])) }
        if isGathering { gathering.start(after: Self.pause) { [self] in hub.afterCommit(flush) } }
    }

    private static func event(_ name: String, _ data: JSON) -> [UInt8] {
        Array("event: \(name)\ndata: \(data.text)\n\n".utf8)
    }
}
