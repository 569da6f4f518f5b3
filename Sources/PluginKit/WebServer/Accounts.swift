import FoundationEssentials
import HubCore
import Sealing
import Services

/// The logins of people and the tokens of scripts, and the commands that manage them.
public final class Accounts {
    public enum Kind: String, Codable, CaseIterable, Sendable { case login, token }

    public struct Account: Codable, Equatable {
        public let kind: Kind
        /// The hash of the account's password or token.
        public fileprivate(set) var hash: String
        public fileprivate(set) var rights: Rights
        let added: Date
        var hours: Hours?
    }

    public static let tokenPrefix = "hubd-token-"
    private static let most = 200
    private static let limits = ["room", "door", "look", "master"] + Hours.options

    public static var commands: [Subcommand] {
        let limits: [Subcommand.Option] = [
            .init("--room", "ROOM", repeats: true, help: "Only what is in this room, and no door unless it is named."),
            .init("--door", "DOOR", repeats: true, help: "Only this door, or this lock by its entity id."),
            .init("--window", "WINDOW", repeats: true, help: "Only at these hours, such as \"tue 08:00-12:00\"."),
            .init("--until", "TIME", help: "Its end, such as 2026-03-02 or 14d. A day counts whole."),
            .init("--look", help: "It may command nothing."),
            .init("--master", help: "It may do all that the master PIN does on the page."),
        ]
        let password = Subcommand.Option(
            "--password", asking: "Password: ", help: "Ask for a password, of 8 characters or more.")
        return [
            .remote(
                "login add", operands: ["NAME"],
                summary: "Give someone a login to the page. The hub makes up a password, unless you give one.",
                options: limits + [password]),
            .remote(
                "login edit", operands: ["NAME"],
                summary: "Set a login's limits afresh, or with --password alone its password.",
                options: limits + [password]),
            .remote(
                "token add", operands: ["NAME"], summary: "Make a token with which a script can use the API.",
                options: limits),
        ]
            + Kind.allCases.flatMap { kind in
                [
                    .remote("\(kind) list", summary: "List the \(kind)s."),
                    .remote("\(kind) remove", operands: ["NAME"], summary: "Take a \(kind) back, at once."),
                ]
            }
    }

    /// The names under which the configuration's own secrets log in, without limits.
    public var sharedNames: [String] = []
    private var observers: [(_ name: String) -> Void] = []
    private let hub: Context
    private let table: StoredTable<Account>

    public var all: [String: Account] { table.rows }

    /// The accounts are stored under the page's key, whichever server asks first.
    public static func shared(in hub: Context) -> Accounts { hub.services.shared("web", Accounts.init) }

    private init(hub: Context) {
        self.hub = hub
        table = hub.storage.credentials("accounts") { name, account in ["the \(account.kind) of \(name)"] }
        hub.commands.lookUpRights { [unowned self] name in
            sharedNames.contains(name) ? Rights() : lapse(of: name) == nil ? all[name]?.rights : nil
        }
        hub.entities.onRename { [self] renames in
            for case (let name, var account) in table.rows where account.rights.following(renames) != account.rights {
                account.rights = account.rights.following(renames)
                table.force(account, as: name)
                for observer in observers { observer(name) }
            }
        }
        hub.commandLine.answer(slow: "login edit") { [self] in try edit($0, password: $0.secret, finish: $1) }
        hub.services.provide(
            WebRoute(slow: "POST", "/api/logins/*", for: .master) { [self] request, finish in
                let (arguments, password) = try Self.read(request, name: request.lastLevel)
                try edit(arguments, password: password) { finish(WebResponse($0)) }
            })
        for kind in Kind.allCases {
            hub.commandLine.answer(slow: "\(kind) add") { [self] in try add(kind, $0, password: $0.secret, finish: $1) }
            hub.commandLine.answer("\(kind) list") { [self] _ in list(kind) }
            hub.commandLine.answer("\(kind) remove") { [self] in try remove(kind, $0) }
            let routes = [
                WebRoute("GET", "/api/\(kind)s", for: .master) { [self] _ in WebResponse(list(kind)) },
                WebRoute(slow: "POST", "/api/\(kind)s", for: .master) { [self] request, finish in
                    let (arguments, password) = try Self.read(request, name: request.json()["name"].string ?? "")
                    try add(kind, arguments, password: password) { finish(WebResponse($0)) }
                },
                WebRoute("DELETE", "/api/\(kind)s/*", for: .master) { [self] in
                    WebResponse(try remove(kind, $0.arguments([$0.lastLevel])))
                },
            ]
            routes.forEach(hub.services.provide)
        }
    }

    /// Calls `observer` when an account is added, changed or removed.
    public func onChange(_ observer: @escaping (_ name: String) -> Void) { observers.append(observer) }

    /// The name of the account that has this token.
    public func holder(ofToken token: String) -> String? {
        let hash = fingerprint(token)
        return all.first { $0.value.hash == hash }?.key
    }

    /// Why the account does not work now, if it has hours and this is outside them.
    public func lapse(of name: String) -> Reply? {
        guard var account = all[name], let hours = account.hours else { return nil }
        if !hours.hasEnded, hub.now.date >= hours.until ?? .distantFuture {
            account.hours?.hasEnded = true
            table.force(account, as: name)
        }
        return hours.refusal(in: hub)
    }

    /// Changes a login's password.
    public func setPassword(
        _ password: String, of name: String, by arguments: Arguments, finish: @escaping (Reply) -> Void
    ) throws {
        try setPassword(password, limits: nil, of: name, by: arguments, finish: finish)
    }

    /// If `limits` are given they change too, but only if the password does.
    private func setPassword(
        _ password: String, limits: (rights: Rights, hours: Hours?)?, of name: String, by arguments: Arguments,
        finish: @escaping (Reply) -> Void
    ) throws {
        try hash(password, finish: finish) { [self] hash in
            var account = try existing(.login, name)
            account.hash = hash
            if let limits { (account.rights, account.hours) = limits }
            try save(account, as: name, "has a new password", arguments)
            return .accepted("The password is changed, and the sessions of \(name) have ended.")
        }
    }

    // MARK: Commands

    private func add(_ kind: Kind, _ arguments: Arguments, password: String?, finish: @escaping (Reply) -> Void) throws
    {
        let name = try arguments.operand("NAME", .name)
        let rights = try rights(in: arguments)
        let hours = try Hours(arguments, now: hub.now.date)
        let secret = kind == .token ? Self.tokenPrefix + randomText(groups: 8) : password ?? randomText(groups: 3)
        func store(_ hash: String) throws -> Reply {
            guard all[name] == nil, !["household", "master", "broker", "timer", "homekit"].contains(name) else {
                throw Reply.refused("duplicate", "The name \(name) is taken.")
            }
            guard all.count < Self.most else {
                throw Reply.refused("full", "There are \(Self.most) logins and tokens already.")
            }
            try save(
                Account(kind: kind, hash: hash, rights: rights, added: hub.now.date, hours: hours), as: name,
                "was added", arguments)
            let member = kind == .token ? "token" : "password"
            let isMadeUp = secret != password
            return .ok(
                ["name": .string(name), member: isMadeUp ? .string(secret) : .null],
                display: isMadeUp
                    ? "The \(member) of \(name), which is not shown again:\n\(secret)" : "\(name) can log in now.")
        }
        if kind == .token {
            finish(try store(fingerprint(secret)))
        } else {
            try hash(secret, finish: finish, then: store)
        }
    }

    private func edit(_ arguments: Arguments, password: String?, finish: @escaping (Reply) -> Void) throws {
        let name = try arguments.operand("NAME", .name)
        var account = try existing(.login, name)
        account.rights = try rights(in: arguments)
        account.hours = try Hours(arguments, now: hub.now.date)
        if let password {
            let hasLimits = Self.limits.contains { arguments.has("--\($0)") }
            return try setPassword(
                password, limits: hasLimits ? (account.rights, account.hours) : nil, of: name, by: arguments,
                finish: finish)
        }
        try save(account, as: name, "was changed", arguments)
        finish(.accepted("\(name) \(Self.words(for: account))."))
    }

    private func remove(_ kind: Kind, _ arguments: Arguments) throws -> Reply {
        let name = try arguments.operand("NAME", .name)
        _ = try existing(kind, name)
        try save(nil, as: name, "was taken back", arguments)
        return .accepted("The \(kind) of \(name) works no more.")
    }

    private func list(_ kind: Kind) -> Reply {
        let listing = Listing(
            all.filter { $0.value.kind == kind }.sorted(by: \.key).map { name, account in
                [
                    "name": .string(name), "rooms": .array(account.rights.rooms.map(JSON.string)),
                    "doors": .array(account.rights.doors.map(JSON.string)), "look": .bool(account.rights.onlyLooks),
                    "master": .bool(account.rights.isMaster), "added": .string(account.added.rfc3339),
                    "windows": .array((account.hours?.windows ?? []).map { .string($0.description) }),
                    "until": JSON(account.hours?.until?.rfc3339),
                ]
            })
        return .ok(
            ["\(kind)s": listing.json],
            display: listing.text(ifEmpty: "There are none. Add one with `hubd \(kind) add NAME`."))
    }

    // MARK: Their parts

    private static func read(_ request: WebRequest, name: String) throws(Reply) -> (Arguments, password: String?) {
        let body = try request.json()
        for flag in ["look", "master"] where body[flag] != .null && body[flag].bool == nil {
            throw .refused("malformed", "\(flag) is true or false.")
        }
        // Without a password an edit sets the limits afresh, so a faulty password must not count as none.
        guard body.object?["password"] == nil || body["password"].string != nil else {
            throw .refused("malformed", "password is a text.")
        }
        let given = ["look", "master"].filter { body[$0] == false }.reduce(body.without("name").without("password")) {
            $0.without($1)
        }
        return (try request.arguments([name], options: limits, in: given), body["password"].string)
    }

    private func rights(in arguments: Arguments) throws -> Rights {
        func find(_ typed: String, among known: [(value: String, names: [String])], kind: String) throws -> String {
            if let found = known.first(where: { $0.names.contains { $0.lowercased() == typed.lowercased() } }) {
                return found.value
            }
            throw UsageError(
                "There is no \(kind) \(typed). The hub has \(known.isEmpty ? "none" : known.map(\.value).joined(separator: ", ").abridged(to: 500))."
            )
        }
        var rights = Rights()
        let doors = hub.entities.all.filter(\.canLetIn).map {
            ("\($0.id)", ["\($0.id)"] + ($0.isDiscovered ? [] : [$0.id.name]))
        }
        rights.rooms = try arguments.list("--room", .line).map {
            try find($0, among: hub.entities.areas.map { ($0.name, [$0.name, $0.id]) }, kind: "room")
        }
        rights.doors = try arguments.list("--door", .line).map { try find($0, among: doors, kind: "door") }
        (rights.onlyLooks, rights.isMaster) = (arguments.has("--look"), arguments.has("--master"))
        if rights.isMaster,
            rights.onlyLooks || !rights.hasWholeHouse || Hours.options.contains(where: { arguments.has("--\($0)") })
        {
            throw UsageError("A master cannot be limited.")
        }
        return rights
    }

    private static func words(for account: Account) -> String {
        let rights = account.rights
        let place = rights.hasWholeHouse ? "the whole house" : (rights.rooms + rights.doors).joined(separator: ", ")
        return rights.isMaster
            ? "is a master" : "may \(rights.onlyLooks ? "look at" : "use") \(place)\(account.hours?.words ?? "")"
    }

    private func existing(_ kind: Kind, _ name: String) throws(Reply) -> Account {
        guard let account = all[name], account.kind == kind else {
            throw .refused("not_found", "There is no \(kind) of that name.")
        }
        return account
    }

    private func save(_ account: Account?, as name: String, _ what: String, _ arguments: Arguments) throws(Failure) {
        let kind = (account ?? all[name])?.kind ?? .login
        try table.save(account, as: name)
        let rights = account.map { " It \(Self.words(for: $0))." } ?? ""
        hub.journal.record(
            "login", "The \(kind) of \(name) \(what).\(rights)", by: arguments.user,
            details: ["via": .string(arguments.via)])
        for observer in observers { observer(name) }
    }

    private func hash(
        _ password: String, finish: @escaping (Reply) -> Void, then use: @escaping (String) throws -> Reply
    ) throws {
        guard (8...200).contains(password.count) else { throw UsageError("A password has 8 to 200 characters.") }
        hub.io?.run {
            hashPassword(password)
        } then: { result in
            finish(
                Reply(catching: {
                    guard let hash = try result.get() else { throw Failure("The hub is out of memory.") }
                    return try use(hash)
                }))
        }
    }

    /// Each group has 20 bits.
    private func randomText(groups: Int) -> String {
        (0..<groups).map { _ in legibleSecret(from: hub.randomBytes(4)) }.joined(separator: "-")
    }
}
