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

    private static let most = (subscriptions: 1000, slowCommands: 100)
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
    private var subscriptions: [(id: Int, kind: Subscription)] = []
    private var slowCommands = 0
    /// The events that wait while a list is being written. They follow it, so that the client ends up right.
    private var held: [[UInt8]]?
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

    func answer(_ id: Int, bytes: [UInt8]) {
        socket.send(message(id, #","type":"result","success":true,"result":"#, bytes))
    }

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
            exchange(&held, with: nil)?.forEach(socket.send)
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

    func subscribe(_ id: Int, to make: () throws -> Subscription) throws {
        guard subscriptions.count < Self.most.subscriptions else {
            throw Reply.refused("full", "A client may have \(Self.most.subscriptions) subscriptions.")
        }
        subscriptions.append((id, try make()))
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

    func hear(_ event: Events.Event) {
        // People use tags as keys.
        guard caller.rights.maySee(event.subject), caller.rights.isUnlimited || event.type != "tag_scanned" else {
            return
        }
        for case (let id, .events(let type)) in subscriptions where type == nil || type == event.type {
            tell(id, event.bytes)
        }
    }

    func hear(_ update: EntityUpdate) {
        guard caller.rights.maySee(update.news.entity) else { return }
        for (id, kind) in subscriptions {
            if case .entities(let filter) = kind, filter.admits(update.news.entity.id) { tell(id, update.bytes) }
            if case .template(let template) = kind { template.hear(update) }
        }
    }

    func tell(_ id: Int, _ event: [UInt8], isAheadOfHeld: Bool = false) {
        let message = message(id, #","type":"event","event":"#, event)
        guard held != nil, !isAheadOfHeld else { return socket.send(message) }
        heldBytes += message.count
        guard heldBytes <= Self.longestBacklog else {
            return socket.drop(because: "too much has changed while it was reading a list")
        }
        held?.append(message)
    }

    private func message(_ id: Int, _ middle: String, _ content: [UInt8]) -> [UInt8] {
        var bytes: [UInt8] = []
        bytes.reserveCapacity(content.count + 80)
        for part in [#"{"id":"#, String(id), middle] { bytes.append(text: part) }
        bytes.append(contentsOf: content)
        bytes.append(UInt8(ascii: "}"))
        return bytes
    }
}
