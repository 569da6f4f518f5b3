import HubCore
import Services
import WebServer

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
        /// Whether the page has been sent the whole state. Until then its news waits.
        var hasState = false
        /// Whether entities may have entered or left the page's rooms since its state was begun.
        var isStale = false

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
    private var pages: [Page] = [] { didSet { hasVerbosePage = pages.contains { !$0.isBrief } } }
    private var hasVerbosePage = false
    /// The event that is being written. It is kept for its room.
    private var event: [UInt8] = []
    /// New states that have not been put into words. Doing that for many at once costs far less than for each.
    private var newStates: [(entity: Entity, state: String)] = []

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
        preferences.onChoice = { [unowned self] in
            // A page with limited rights gets the whole state again, since the entity may have entered or left its
            // rooms.
            for page in pages where !page.request.rights.hasWholeHouse {
                page.isStale = true
                refreshIfStale(page)
            }
        }
    }

    /// Writes all that a page shows as a JSON object, with `further` members. A large house takes many parts.
    func state(for request: WebRequest, with further: [String: JSON] = [:], then finish: @escaping ([UInt8]) -> Void) {
        var bytes: [UInt8] = []
        JSON.object(surroundings(for: request).merging(further) { $1 }).write(to: &bytes)
        bytes.removeLast()
        bytes.append(text: #","entities":["#)
        let start = bytes.count
        hub.longWork.forEach(of: hub.entities.all, about: "the state for a page") { entity in
            guard entity.isPresent, request.rights.maySee(entity) else { return }
            if bytes.count > start { bytes.append(UInt8(ascii: ",")) }
            entity.json.write(to: &bytes)
        } then: {
            bytes.append(text: "]}")
            finish(exchange(&bytes, with: []))
        }
    }

    private func surroundings(for request: WebRequest) -> [String: JSON] {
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
            "look": .bool(rights.onlyLooks), "token": .bool(logins.isToken(request.sender)),
            "cards": preferences.cards(of: request.sender),
            "rooms": .array(rights.rooms.map(JSON.string)), "doors": .array(rights.doors.map(JSON.string)),
            "favourites": preferences.favourites(of: request.sender), "hub": status(withProblems: rights.hasWholeHouse),
            "domains": .object(Dictionary(domains) { $1 }),
            "routes": .array(
                ["history", "automations", "homekit", "devices", "energy"].filter { name in
                    hub.services.all(WebRoute.self).contains { $0.path == "/api/\(name)" }
                }.map(JSON.string)),
        ]
    }

    func open(_ exchange: Exchange, for request: WebRequest) throws(Reply) {
        pages.removeAll(where: \.exchange.isOver)
        guard pages.count < Self.mostPages else { throw .refused("busy", "\(Self.mostPages) pages are open already.") }
        if pages.isEmpty { beatLater() }
        putNewStatesIntoWords()
        let page = Page(exchange, request)
        pages.append(page)
        sendState(to: page) { event in
            var response = WebResponse(type: "text/event-stream", event)
            // Without this header, nginx would hold the events back.
            response.headers["X-Accel-Buffering"] = "no"
            exchange.respond(response, asStream: true)
        }
    }

    /// What changes while the state is being written follows it, so the page ends up right.
    private func sendState(to page: Page, with deliver: @escaping ([UInt8]) -> Void) {
        putNewStatesIntoWords()
        if !page.unsent.isEmpty { page.exchange.write(exchange(&page.unsent, with: [])) }
        page.hasState = false
        state(for: page.request) { [self] state in
            deliver(Array("event: state\ndata: ".utf8) + state + "\n\n".utf8)
            page.hasState = true
            refreshIfStale(page)
            if !page.unsent.isEmpty { flushSoon() }
        }
    }

    private func refreshIfStale(_ page: Page) {
        if page.hasState, exchange(&page.isStale, with: false) { sendState(to: page, with: page.exchange.write) }
    }

    private func tell(of entity: Entity, _ change: Entity.Change) {
        guard !pages.isEmpty else { return }
        guard change.old.isKnown && change.new.isKnown && change.old.attributes == change.new.attributes else {
            return send("entity", entity.json) { $0.request.rights.maySee(entity) }
        }
        newStates.append((entity, entity.shown(change.new.state)))
        if hasVerbosePage { send("entity", entity.json) { !$0.isBrief && $0.request.rights.maySee(entity) } }
        if newStates.count >= 200 { putNewStatesIntoWords() }
        flushSoon()
    }

    private func putNewStatesIntoWords() {
        guard !newStates.isEmpty else { return }
        for (entity, state) in exchange(&newStates, with: []) {
            add("change", [.string(entity.id.description), .string(state)]) {
                $0.isBrief && $0.request.rights.maySee(entity)
            }
        }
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
        putNewStatesIntoWords()
        if add(name, data(), to: isFor) { flushSoon() }
    }

    /// Returns whether the event is for any page.
    @discardableResult
    private func add(_ name: String, _ data: @autoclosure () -> JSON, to isFor: (Page) -> Bool) -> Bool {
        event.removeAll(keepingCapacity: event.count < 4096)
        for page in pages where isFor(page) {
            if event.isEmpty {
                for part in ["event: ", name, "\ndata: "] { event.append(text: part) }
                data().write(to: &event)
                event.append(text: "\n\n")
            }
            page.unsent.append(contentsOf: event)
        }
        return !event.isEmpty
    }

    private func flushSoon() { if !exchange(&isGathering, with: true) { hub.afterCommit(flush) } }

    private func flush() {
        putNewStatesIntoWords()
        isGathering = false
        for page in pages where page.hasState && !page.unsent.isEmpty {
            page.exchange.write(exchange(&page.unsent, with: []))
            isGathering = true
        }
        if isGathering { gathering.start(after: Self.pause) { [self] in hub.afterCommit(flush) } }
    }
}
