/// The broker's accounts, and the `hubd client` commands that manage them.
final class Accounts {
    static let hubsName = "hubd"

    /// Hands the change to the private broker.
    var onChange: () throws(Failure) -> Void = {}
    private let hub: Hub
    private let context: Context
    private let table: StoredTable<Account>

    private var phones: [String: String] { hub.root.findings.phones }
    private var ownName: String { hub.settings.mqtt.login.username ?? Self.hubsName }
    var passwordHashes: [String: String] { table.rows.compactMapValues(\.passwordHash) }

    /// The text of Mosquitto's `acl_file`.
    var accessList: String {
        let others = table.rows.sorted(by: \.key).map { ($0, rights(of: $1)) }
        return ([(ownName, ["readwrite #"])] + others).map { name, rights in
            (["user \(name)"] + rights.map { "topic \($0)" }).joined(separator: "\n")
        }.joined(separator: "\n\n")
    }

    init(hub: Hub) throws(Failure) {
        self.hub = hub
        context = Context(hub: hub, config: hub.root, owner: "broker")
        table = context.table("accounts")
        if let failure = hub.store.readFailure { throw failure }
        context.onControl("client add") { [unowned self] in try add($0) }
        context.onControl("client remove") { [unowned self] in try remove($0) }
        context.onControl("client acl") { [unowned self] _ in .ok(["acl": .string(accessList)], display: accessList) }
        context.onControl("client list") { [unowned self] _ in
            let listing = Listing(
                table.rows.sorted(by: \.key).map { name, account in
                    let rights = self.rights(of: account).map(JSON.string)
                    return ["name": .string(name), "role": .string(account.role.rawValue), "rights": .array(rights)]
                })
            return .ok(["clients": listing.json], display: listing.text(ifEmpty: "The broker has no accounts."))
        }
    }

    private func rights(of account: Account) -> [String] { account.rights(hub.topics, findings: hub.root.findings) }

    private func add(_ arguments: Arguments) throws -> Reply {
        let name = try arguments.operand("NAME", .name)
        guard table.rows[name] == nil || arguments.has("--renew"), name != ownName else {
            throw Reply.refused(
                "duplicate", "There is already an account \(name). Remove it first, or choose another name.")
        }
        var account = try account(named: name, arguments)
        let password = hub.settings.privateBroker == nil ? nil : Password(random: context.randomBytes)
        account.passwordHash = password?.hash
        try table.save(account, as: name)
        try onChange()
        context.record("client", "The \(account.role) \(name) got an account at the broker.", by: arguments.user)

        let rights = self.rights(of: account)
        let advice =
            password.map { "Username: \(name)\nPassword: \($0.text)\n\nThe password is not shown again. It may:" }
            ?? "Make the user \(name) at your broker, and add this to its ACL file:\n\nuser \(name)"
        let reached = hub.root.findings.topics.filter { topic in
            account.topics.contains { Topics.filter($0, matches: topic) }
        }
        let reach =
            reached.count > 1
            ? ["", "That covers \(reached.sorted().joined(separator: ", ")). Are they all this device's?"] : []
        return .ok(
            ["username": .string(name), "password": JSON(password?.text), "rights": .array(rights.map(JSON.string))],
            display: ([advice] + rights.map { (password == nil ? "topic " : "  ") + $0 } + reach).joined(
                separator: "\n"))
    }

    private func account(named name: String, _ arguments: Arguments) throws(UsageError) -> Account {
        let topics = try arguments.list("--topic", deviceTopic)
        let person = arguments["--person"] ?? name
        let implied: Account.Role? =
            !topics.isEmpty ? .device : arguments.has("--person") || phones[name] != nil ? .phone : nil
        guard let role = arguments.has("--role") ? arguments["--role"].flatMap({ Account.Role(rawValue: $0) }) : implied
        else {
            throw UsageError(
                "Say what it is with --role: \(Account.Role.allCases.map(\.rawValue).joined(separator: ", ")).")
        }
        guard (role == .device) == !topics.isEmpty else {
            throw UsageError("A device, and nothing else, needs --topic.")
        }
        guard role == .phone ? phones[person] != nil : !arguments.has("--person") else {
            throw UsageError(
                "A phone, and nothing else, needs --person with one of: \(phones.keys.sorted().joined(separator: ", "))."
            )
        }
        guard role != .homeAssistant || hub.root.findings.discoveryPrefix != nil else {
            throw UsageError(
                "The hub announces nothing yet. Add `home_assistant: {}` to its configuration, and reload.")
        }
        return Account(role: role, person: role == .phone ? person : nil, topics: topics)
    }

    private func remove(_ arguments: Arguments) throws -> Reply {
        let name = try arguments.operand("NAME", .name)
        guard table.rows[name] != nil else { throw Reply.refused("no_such_client", "There is no account \(name).") }
        try table.save(nil, as: name)
        try onChange()
        context.record("client", "The account \(name) at the broker was removed.", by: arguments.user)
        return .accepted("Removed \(name).\(hub.settings.privateBroker == nil ? " Remove it at your broker too." : "")")
    }

    private var deviceTopic: Format<String> {
        let reserved = ([hub.topics.prefix, "\(hub.topics.prefix)-pin"] + phones.values).map(\.topicLevels)
        return Format(example: "garage/relay/#", placeholder: "") { filter throws(BadValue) in
            guard Topics.isFilter(filter), filter == filter.trimmed else {
                throw BadValue("is not a topic", fix: "Write it like garage/relay or garage/relay/#")
            }
            let levels = filter.topicLevels
            let reachesIn = reserved.contains { root in
                zip(levels, root).allSatisfy { $0 == $1 || $0 == "+" || $0 == "#" }
                    && (levels.count >= root.count || levels.last == "#")
            }
            guard !reachesIn else {
                throw BadValue("reaches into the hub's or a phone's topics", fix: "Name the device's own")
            }
            return filter
        }
    }
}

extension Subcommand {
    static var clients: [Subcommand] {
        [
            .remote(
                "client add", operands: ["NAME"], summary: "Make an account at the broker, limited to its role.",
                options: [
                    Option(
                        "--role", "ROLE",
                        help: "dashboard, home_assistant, phone, device, or remote (which only sends PINs)."),
                    Option("--renew", help: "Replace the account of this name, and so its password."),
                    Option("--person", "PERSON", help: "Whose phone it is, if that is not NAME."),
                    Option(
                        "--topic", "FILTER", repeats: true, help: "A device's own topics, such as 'garage/relay/#'."),
                ]),
            .remote("client list", summary: "List the broker's accounts and their rights."),
            .remote("client remove", operands: ["NAME"], summary: "Remove an account, and cut its connections."),
            .remote("client acl", summary: "Print the access list, for a Mosquitto of your own."),
        ]
    }
}
