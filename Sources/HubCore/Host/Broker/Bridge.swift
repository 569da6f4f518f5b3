/// The hub's connections to an outside broker, for phones on the road.
///
/// Mosquitto has a bridge of its own, but applies no access list to it, so the far end could publish on any topic at home.
final class Bridge {
    private let address: NetworkAddress
    private let hub: Hub
    private var links: [BridgeLink] = []
    private var wasUp = false

    private var isUp: Bool { links.allSatisfy(\.isUp) }

    init(_ settings: BridgeSettings, hub: Hub, loop: EventLoop) throws(Failure) {
        address = settings.login.address
        self.hub = hub
        links = try settings.links(hub.grants).map {
            BridgeLink($0, login: settings.login, hub: hub, loop: loop, onChange: showState)
        }
        hub.hooks.start.append(("mqtt.bridge", publishState))
        // What the outside broker has kept waits there until the hub can hear the house's devices too.
        hub.hooks.brokerChange.append { [self] in for link in links { link.start() } }
        hub.hooks.sent.append { [self] messages in for link in links { link.send(messages) } }
        hub.controls.statusRows.append(("bridges", { [self] in [statusRow] }))
        hub.checks.append(Check(subject: "bridge", needsBroker: true, run: finding))
    }

    func close() { for link in links { link.close() } }

    private var statusRow: KeyValuePairs<String, JSON> {
        [
            "address": .string(address.description), "connected": .bool(isUp),
            "links_down": .array(links.filter { !$0.isUp }.map { .string($0.plan.name) }),
        ]
    }

    private func finding() throws -> String {
        guard let link = links.first(where: { !$0.isUp }) else { return "It is connected to \(address)." }
        throw Failure("It cannot reach \(address): \(link.failure ?? Connection.silence).")
    }

    private func showState() {
        guard exchange(&wasUp, with: isUp) != isUp else { return }
        hub.log.write("The bridge to \(address) is \(isUp ? "up" : "down").")
        hub.turn(publishState)
    }

    private func publishState() {
        hub.publish(Message(hub.topics.bridgeState, (isUp ? "1" : "0").utf8, retained: true))
    }
}
