/// Says what the broker's clients may do with a plugin's topics. Call `grant` and `share` in `init`.
///
///     static var extensions: [any Extension] { [BrokerRole("meter")] }
///     …
///     hub.accounts.grant(.write, on: "meters/#", to: "meter")
///
/// `hubd client add NAME --role meter` then makes such an account.
public struct BrokerAccounts {
    /// What a client may do on a topic.
    public enum Right: String { case read, write, readwrite }
    /// Which way messages cross the bridge, as seen from the hub.
    public enum Flow: String { case `in`, out }

    unowned let runtime: Hub

    /// Gives all accounts of a role a right. For a personal role, `person` says whose account gets it.
    public func grant(_ right: Right, on filter: String, to role: String, of person: String? = nil) {
        runtime.grants.add(Grants.Grant(right: right, filter: filter), to: role, of: person)
    }

    /// Has a topic cross the private broker's bridge if the owner lists this ``BridgeShare`` in `mqtt.bridge.share`.
    public func share(_ filter: String, _ flow: Flow, as share: String) {
        runtime.grants.routes[share, default: []].insert(Grants.Route(filter: filter, flow: flow))
    }

    /// Makes the account of a person, under their name. Returns its password, unless the broker is the owner's own.
    ///
    /// It throws the ``Reply`` `duplicate` if the account is there, unless it is `renewing` that.
    public func add(for person: String, role: String, renewing: Bool, by actor: String) throws -> String? {
        guard let accounts = runtime.accounts else { throw Failure("Only a running hub makes accounts.") }
        return try accounts.add(Account(role: role, person: person), named: person, renewing: renewing, by: actor)
    }
}

/// A kind of account at the broker, besides `dashboard`, `device` and `recorder`.
public struct BrokerRole: Extension {
    let name: String
    let isPersonal: Bool
    let isDashboard: Bool
    let hasOwnTopics: Bool
    let advice: String

    /// - Parameters:
    ///   - name: What follows `--role`.
    ///   - isPersonal: Each person's account has rights of its own.
    ///   - isDashboard: It also has the rights of a dashboard.
    ///   - hasOwnTopics: Like a device, each account also gets the topics that `--topic` names.
    ///   - advice: What to add to a configuration in which nothing grants it a right.
    public init(
        _ name: String, isPersonal: Bool = false, isDashboard: Bool = false, hasOwnTopics: Bool = false,
        advice: String = ""
    ) {
        self.name = name
        self.isPersonal = isPersonal
        self.isDashboard = isDashboard
        self.hasOwnTopics = hasOwnTopics
        self.advice = advice
    }
}

/// A group of topics that the owner can have cross the bridge.
public struct BridgeShare: Extension {
    let name: String
    let isUsual: Bool
    let isKept: Bool

    /// - Parameters:
    ///   - name: Its word in `mqtt.bridge.share`.
    ///   - isUsual: It crosses if that key is left out.
    ///   - isKept: The outside broker keeps its messages while the line is down. Never right for commands.
    public init(_ name: String, isUsual: Bool = false, isKept: Bool = false) {
        self.name = name
        self.isUsual = isUsual
        self.isKept = isKept
    }
}
