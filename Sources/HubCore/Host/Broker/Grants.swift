/// What the plugins of one configuration let the broker's accounts and its bridge do.
struct Grants {
    struct Grant: Equatable {
        let right: BrokerAccounts.Right
        let filter: String
    }

    struct Route: Hashable {
        let filter: String
        let flow: BrokerAccounts.Flow
    }

    /// The routes across the bridge, by the name of their `BridgeShare`.
    var routes: [String: Set<Route>]
    /// The grants by role, and then by person. A grant that is for no particular person is under nil.
    private var rights: [String: [String?: [Grant]]] = [:]

    init(_ topics: Topics) {
        routes = ["states": [Route(filter: "\(topics.prefix)/#", flow: .out)]]
        // A dashboard reads all but the `set` topics, on which other clients send codes. Mosquitto's `deny` would
        // forbid writing there too, so the rest is listed. Mosquitto still takes a subscription to `hub/#`.
        let leaves = ["state", "attributes", "reply", "fired", "listening", "sighting"]
        for filter in ["+", "+/+", "signals/#"] + leaves.map({ "+/+/\($0)" }) {
            add(Grant(right: .read, filter: "\(topics.prefix)/\(filter)"), to: Account.dashboard, of: nil)
        }
        add(Grant(right: .write, filter: topics.commands), to: Account.dashboard, of: nil)
        add(Grant(right: .read, filter: "#"), to: Account.recorder, of: nil)
    }

    mutating func add(_ grant: Grant, to role: String, of person: String?) {
        if !of(role, person).contains(grant) { rights[role, default: [:]][person, default: []].append(grant) }
    }

    func of(_ role: String, _ person: String? = nil) -> [Grant] { rights[role]?[person] ?? [] }

    func people(in role: String) -> [String] { rights[role]?.keys.compactMap(\.self).sorted() ?? [] }
}
