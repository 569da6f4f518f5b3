import FoundationEssentials
import HubCore
import WebServer

/// One client that has logged in on the WebSocket: its commands' ids, its subscriptions and what it is sent.
final class Session {
    enum Subscription {
        /// Nil stands for all types.
        case events(type: String?)
        case entities(EntityFilter)
        case template(LiveTemplate)
        case trigger(cancel: () -> Void)
    }

    private static let most = (subscriptions: 250, slowCommands: 100)
    /// What a client's templates and filters may weigh together. A byte of a template takes some forty in memory.
    private static let mostWeight = 128 << 10
    /// Some ten thousand changes. A client that is further behind starts afresh when it reconnects.
    private static let longestBacklog = 8 << 20
    /// Home Assistant's word for each of the hub's refusals. Any other is `home_assistant_error`.
    private static let codes = [
        "malformed": "invalid_format", "not_allowed": "unauthorized", "no_such_action": "not_found",
        "not_found": "not_found",
        "no_such_entity": "service_validation_error", "template_error": "template_error", "id_reuse": "id_reuse",
        "unknown_command": "unknown_command",
    ]

    let socket: WebSocket
    let caller: Caller
    let house: House

    private let token: String
    private var lastID = 0
    private var subscriptions: [(id: Int, kind: Subscription, weight: Int)] = []
    private var slowCommands = 0
    /// The events that wait while a list is being written. They follow it, so that the client ends up right.
    private var held: [(id: Int, event: [UInt8])]?
    private var heldBytes = 0

    var isStillValid: Bool { (try? house.caller(with: token)) == caller }

    init(_ socket: WebSocket, token: String, caller: Caller, house: House) {
        self.socket = socket
        self.token = token
        self.caller = caller
        self.house = house
        socket.longestBacklog = Self.longestBacklog
    }

    func take(_ bytes: [UInt8]) {
        guard let message = try? JSON(parsing: bytes) else { return socket.drop(because: "it sent what is no JSON") }
        guard house.accounts.lapse(of: caller.name) == nil else {
            return socket.drop(because: "its token works no more")
        }
        guard case .number(let number) = message["id"], let id = Int(exactly: number), id > 0,
            let type = message["type"].string
        else {
            return refuse(
                message["id"].number == nil ? .null : message["id"],
                .refused("malformed", "Message incorrectly formatted."))
        }
        do {
            guard id > lastID else { throw Reply.refused("id_reuse", "Identifier values have to increase.") }
            lastID = id
            try house.acting(for: caller) { try perform(type, message, id: id, in: $0) }
        } catch { refuse(JSON(id), Reply(catching: { throw error })) }
    }

    func end() { for subscription in subscriptions { _ = unsubscribe(subscription.id) } }

    // MARK: Answering

    func answer(_ id: Int, with result: JSON = .null) { answer(id, bytes: result.bytes) }

    func answer(_ id: Int, bytes: [UInt8]) { socket.send(Self.resultStart, bytes, Self.end(with: id)) }

    func refuse(_ id: JSON, _ refusal: Reply) {
        let code = Self.codes[refusal.error ?? ""] ?? "home_assistant_error"
        let error: JSON = ["code": .string(code), "message": JSON(refusal.message)]
        socket.send(JSON.object(["id": id, "type": "result", "success": false, "error": error]).bytes)
    }

    /// Keeps the client's events and commands back until `work` calls what it is given, and then sends the events.
    func holdingBack(_ work: (_ done: @escaping () -> Void) throws -> Void) rethrows {
        func done() {
            socket.isPaused = false
            heldBytes = 0
            for (id, event) in exchange(&held, with: nil) ?? [] { tell(id, event) }
        }
        socket.isPaused = true
        held = []
        do { try work(done) } catch {
            done()
            throw error
        }
    }

    /// Counts a command that others may overtake. Returns what to call with its outcome.
    func beginSlowCommand(_ id: Int) throws(Reply) -> (Result<[UInt8], Reply>) -> Void {
        guard slowCommands < Self.most.slowCommands else {
            throw .refused("busy", "\(Self.most.slowCommands) commands of this client are still under way.")
        }
        slowCommands += 1
        return { [self] outcome in
            slowCommands -= 1
            switch outcome {
            case .success(let bytes): answer(id, bytes: bytes)
            case .failure(let refusal): refuse(JSON(id), refusal)
            }
        }
    }

    // MARK: Subscriptions

    func subscribe(_ id: Int, weighing weight: Int = 0, to make: () throws -> Subscription) throws {
        guard subscriptions.count < Self.most.subscriptions else {
            throw Reply.refused("full", "A client may have \(Self.most.subscriptions) subscriptions.")
        }
        guard subscriptions.reduce(weight, { $0 + $1.weight }) <= Self.mostWeight else {
            throw Reply.refused("full", "This client's templates, triggers and globs are too large together.")
        }
        subscriptions.append((id, try make(), weight))
        answer(id)
    }

    /// Returns false if there is no such subscription.
    func unsubscribe(_ id: Int) -> Bool {
        guard let index = subscriptions.firstIndex(where: { $0.id == id }) else { return false }
        switch subscriptions.remove(at: index).kind {
        case .template(let template): template.cancel()
        case .trigger(let cancel): cancel()
        case .events, .entities: break
        }
        return true
    }

    /// The type of event that each subscription listens for, with `*` for all types. The engine counts the triggers.
    var eventTypes: [String] {
        subscriptions.compactMap {
            switch $0.kind {
            case .events(let type): type ?? "*"
            case .entities: "state_changed"
            case .template, .trigger: nil
            }
        }
    }

    func hear(_ event: Events.Event) {
        guard event.isPrivate ? caller.rights.isUnlimited : caller.rights.maySee(event.subject) else { return }
        for case (let id, .events(let type), _) in subscriptions where type == nil || type == event.type {
            tell(id, event.bytes)
        }
    }

    func hear(_ update: EntityUpdate) {
        guard caller.rights.maySee(update.news.entity) else { return }
        for (id, kind, _) in subscriptions {
            if case .entities(let filter) = kind, filter.admits(update.news.entity.id) { tell(id, update.bytes) }
            if case .template(let template) = kind { template.hear(update) }
        }
    }

    func tell(_ id: Int, _ event: [UInt8], isAheadOfHeld: Bool = false) {
        guard held != nil, !isAheadOfHeld else { return socket.send(Self.eventStart, event, Self.end(with: id)) }
        heldBytes += event.count + 50
        guard heldBytes <= Self.longestBacklog else {
            return socket.drop(because: "too much has changed while it was reading a list")
        }
        held?.append((id, event))
    }

    private static let resultStart = Array(#"{"type":"result","success":true,"result":"#.utf8)
    private static let eventStart = Array(#"{"type":"event","event":"#.utf8)

    private static func end(with id: Int) -> [UInt8] {
        var bytes: [UInt8] = []
        bytes.reserveCapacity(24)
        bytes.append(text: #","id":"#)
        bytes.append(text: String(id))
        bytes.append(UInt8(ascii: "}"))
        return bytes
    }
}
