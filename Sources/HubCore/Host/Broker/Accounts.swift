/// The broker's accounts, and the access list that follows from their roles.
final class Accounts {
    static let hubsName = "hubd"

    /// Hands a change of the accounts to the private broker.
    var onChange: () throws(Failure) -> Void = {}
    unowned let hub: Hub
    let context: Context
    let table: StoredTable<Account>
    let roles: [BrokerRole]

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
        context = Context(runtime: hub, config: hub.root, owner: "broker")
        table = context.storage.credentials("accounts") { name, _ in ["the account \(name) at the broker"] }
        roles = hub.extensions()
        if let failure = hub.store.readFailure { throw failure }
        answerCommands()
    }

    /// Returns whether `topic` is among the topics of a device, a gateway or a phone.
    func isDevices(_ topic: String) -> Bool {
        table.rows.values.contains { account in
            let onlyWatches = isDashboard(account) || account.role == Account.recorder
            let granted = onlyWatches ? [] : hub.grants.of(account.role, account.person).map(\.filter)
            return (granted + account.topics).contains { Topics.filter($0, matches: topic) }
        }
    }

    private func isDashboard(_ account: Account) -> Bool {
        roles.contains { $0.name == account.role && $0.isDashboard }
    }

    /// Returns the account's rights as lines of Mosquitto's ACL, without their leading `topic`.
    func rights(of account: Account) -> [String] {
        let granted =
            (isDashboard(account) ? hub.grants.of(Account.dashboard) : []) + hub.grants.of(account.role, account.person)
        return granted.map { "\($0.right) \($0.filter)" } + account.topics.map { "readwrite \($0)" }
    }

    /// Adds an account, and returns its password if the broker is the private one.
    func add(_ new: Account, named name: String, renewing: Bool, by actor: String) throws -> String? {
        guard table.rows[name] == nil || renewing, name != ownName else {
            throw Reply.refused(
                "duplicate", "There is already an account \(name). Remove it first, or choose another name.")
        }
        var account = new
        let password = hub.settings.privateBroker == nil ? nil : Password(random: context.randomBytes)
        account.passwordHash = password?.hash
        try table.save(account, as: name)
        try onChange()
        context.journal.record("client", "The \(account.role) \(name) got an account at the broker.", by: actor)
        return password?.text
    }
}
