/// The key `mqtt.bridge`: an outside broker, and what crosses to it and from it.
struct BridgeSettings {
    let login: BrokerLogin
    let shares: [BridgeShare]

    init(_ config: Config, shares offered: [BridgeShare]) {
        login = BrokerLogin(config)
        if !login.address.usesTLS, !login.address.isLoopback {
            config.note("url", "the bridge is not encrypted", fix: "Start the url with mqtts://")
        }
        let chosen = config.has("share") ? config.list("share", .word(offered.map(\.name))) : nil
        shares = offered.filter { chosen?.contains($0.name) ?? $0.isUsual }.sorted(by: \.name)
    }

    /// Each share whose messages the outside broker keeps has a connection of its own, so that it keeps no command.
    func links(_ grants: Grants) throws(Failure) -> [BridgeLink.Plan] {
        func plan(_ name: String, _ shares: [BridgeShare], isKept: Bool) -> BridgeLink.Plan {
            let routes = shares.flatMap { grants.routes[$0.name] ?? [] }.sorted(by: \.filter)
            return BridgeLink.Plan(
                name: name, isKept: isKept, incoming: routes.filter { $0.flow == .in }.map(\.filter),
                outgoing: routes.filter { $0.flow == .out }.map(\.filter))
        }
        let kept = shares.filter(\.isKept).map { plan($0.name, [$0], isKept: true) }
        let rest = plan("rest", shares.filter { !$0.isKept }, isKept: false)
        let plans = (kept + [rest]).filter { !$0.incoming.isEmpty || !$0.outgoing.isEmpty }
        guard !plans.isEmpty else {
            throw Failure("mqtt.bridge has nothing to share. Set its share to something that this hub has.")
        }
        return plans
    }
}
