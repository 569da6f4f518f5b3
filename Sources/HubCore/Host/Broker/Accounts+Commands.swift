// This file holds the `hubd client` commands.
extension Accounts {
    private var personalRoles: [String] { roles.filter(\.isPersonal).map(\.name) }
    private var rolesWithTopics: [String] { [Account.device] + roles.filter(\.hasOwnTopics).map(\.name) }

    func answerCommands() {
        context.commandLine.answer("client add") { [unowned self] in try add($0) }
        context.commandLine.answer("client remove") { [unowned self] in try remove($0) }
        context.commandLine.answer("client acl") { [unowned self] _ in
            .ok(["acl": .string(accessList)], display: accessList)
        }
        context.commandLine.answer("client list") { [unowned self] _ in
            let listing = Listing(
                table.rows.sorted(by: \.key).map { name, account in
                    let rights = self.rights(of: account).map(JSON.string)
                    return ["name": .string(name), "role": .string(account.role), "rights": .array(rights)]
                })
            return .ok(["clients": listing.json], display: listing.text(ifEmpty: "The broker has no accounts."))
        }
    }

    private func add(_ arguments: Arguments) throws -> Reply {
        let name = try arguments.operand("NAME", .name)
        let account = try account(named: name, arguments)
        let password = try add(account, named: name, renewing: arguments.has("--renew"), by: arguments.user)
        let rights = self.rights(of: account)
        let advice =
            password.map {
                "Username: \(name)\nPassword: \($0)\n\n\(examples(name, $0, role: account.role))The password is not shown again. It may:"
            }
            ?? "Make the user \(name) at your broker, and add this to its ACL file:\n\nuser \(name)"
        let reached = hub.claims.claimedTopics.filter { topic in
            account.topics.contains { Topics.filter($0, matches: topic) }
        }
        let reach =
            reached.count > 1
            ? ["", "That covers \(reached.sorted().joined(separator: ", ")). Are they all this device's?"] : []
        return .ok(
            ["username": .string(name), "password": JSON(password), "rights": .array(rights.map(JSON.string))],
            display: ([advice] + rights.map { (password == nil ? "topic " : "  ") + $0 } + reach).joined(
                separator: "\n"))
    }

    /// Returns examples of the login, in the form that the usual clients of the role take.
    private func examples(_ name: String, _ password: String, role: String) -> String {
        guard let broker = hub.settings.privateBroker, !personalRoles.contains(role) else { return "" }
        let address = broker.listen.asSeenByClients
        let rows = [
            [
                "  mosquitto_sub",
                "-h \(address.host) -p \(address.port) -u \(name) -P \(password)\(broker.usesTLS ? " --cafile CA.pem" : "")",
            ],
            [
                "  Zigbee2MQTT",
                "mqtt: {server: \"\(broker.usesTLS ? "mqtts" : "mqtt")://\(address)\", user: \(name), password: \"\(password)\"}",
            ],
            [
                "  Tasmota",
                "Backlog MqttHost \(address.host); MqttPort \(address.port); MqttUser \(name); MqttPassword \(password)",
            ],
        ]
        // No Tasmota can reach a broker on loopback.
        let count = !rolesWithTopics.contains(role) ? 1 : broker.listen.isLoopback ? 2 : 3
        return Listing.aligned(Array(rows.prefix(count))) + "\n\n"
    }

    private func account(named name: String, _ arguments: Arguments) throws(UsageError) -> Account {
        let topics = try arguments.list("--topic", deviceTopic)
        let person = arguments["--person"] ?? name
        let personal = personalRoles.first { arguments.has("--person") || hub.grants.people(in: $0).contains(name) }
        let known = Self.roleNames(roles)
        guard let role = arguments["--role"] ?? (topics.isEmpty ? personal : Account.device), known.contains(role)
        else {
            throw UsageError("Say what it is with --role: \(known.joined(separator: ", ")).")
        }
        guard rolesWithTopics.contains(role) == !topics.isEmpty else {
            throw UsageError(topics.isEmpty ? "A \(role) needs --topic." : "A \(role) takes no --topic.")
        }
        let isPersonal = personalRoles.contains(role)
        guard isPersonal ? hub.grants.people(in: role).contains(person) : !arguments.has("--person") else {
            let people = personalRoles.flatMap(hub.grants.people).joined(separator: ", ")
            throw UsageError(
                "A \(personalRoles.joined(separator: " or ")), and nothing else, needs --person with one of: \(people)."
            )
        }
        if !isPersonal, let role = roles.first(where: { $0.name == role }), hub.grants.of(role.name).isEmpty {
            throw UsageError("This hub has nothing for a \(role.name) yet. \(role.advice)".trimmed)
        }
        return Account(role: role, person: isPersonal ? person : nil, topics: topics)
    }

    fileprivate static func roleNames(_ roles: [BrokerRole]) -> [String] {
        [Account.dashboard, Account.device, Account.recorder] + roles.map(\.name)
    }

    private func remove(_ arguments: Arguments) throws -> Reply {
        let name = try arguments.operand("NAME", .name)
        guard table.rows[name] != nil else { throw Reply.refused("no_such_client", "There is no account \(name).") }
        try table.save(nil, as: name)
        try onChange()
        context.journal.record("client", "The account \(name) at the broker was removed.", by: arguments.user)
        return .accepted("Removed \(name).\(hub.settings.privateBroker == nil ? " Remove it at your broker too." : "")")
    }

    private var deviceTopic: Format<String> {
        let personal = personalRoles.flatMap { role in
            hub.grants.people(in: role).flatMap { hub.grants.of(role, $0).map(\.filter) }
        }
        let reserved = ([hub.topics.prefix] + hub.claims.secretRoots + personal).map {
            $0.ends(with: "/") || $0.ends(with: "/#") ? Array($0.topicLevels.dropLast()) : $0.topicLevels
        }
        return Format(example: "porch/lamp/#", placeholder: "") { filter throws(BadValue) in
            guard Topics.isFilter(filter), filter == filter.trimmed else {
                throw BadValue("is not a topic", fix: "Write it like porch/lamp or porch/lamp/#")
            }
            let levels = filter.topicLevels
            let reachesIn = reserved.contains { root in
                zip(levels, root).allSatisfy { $0 == $1 || $0 == "+" || $0 == "#" }
                    && (levels.count >= root.count || levels.last == "#")
            }
            guard !reachesIn else {
                throw BadValue("reaches into the hub's or a person's topics", fix: "Name the device's own")
            }
            return filter
        }
    }
}

extension Subcommand {
    static func clients(roles: [BrokerRole]) -> [Subcommand] {
        [
            .remote(
                "client add", operands: ["NAME"], summary: "Make an account at the broker, limited to its role.",
                options: [
                    Option(
                        "--role", "ROLE",
                        help: "One of \(Accounts.roleNames(roles).joined(separator: ", "))."),
                    Option("--renew", help: "Replace the account of this name, and so its password."),
                    Option("--person", "PERSON", help: "Whose it is, if that is not NAME."),
                    Option(
                        "--topic", "FILTER", repeats: true, help: "A device's own topics, such as 'porch/lamp/#'."),
                ]),
            .remote("client list", summary: "List the broker's accounts and their rights."),
            .remote("client remove", operands: ["NAME"], summary: "Remove an account, and cut its connections."),
            .remote("client acl", summary: "Print the access list, for a Mosquitto of your own."),
        ]
    }
}
