import BuiltInPlugins
import HubCore
import HubTesting
import StandIns

/// A hub and one stand-in for an ESPHome device, which is named `node`.
final class NodeHouse {
    let node: NodeStandIn
    private(set) var hub: TestHub!
    private let network = NodeStandIn.Network()

    init(project: String = "") {
        node = NodeStandIn.$network.withValue(network) { NodeStandIn("node", project: project) }
    }

    func start(_ more: String = "", others: String = "") throws {
        try NodeStandIn.$network.withValue(network) {
            hub = try TestHub(
                "stand_ins: {}\nesphome: {\(others)node: {host: node}}\n" + more,
                plugins: builtInPlugins + [StandIns.self])
        }
        wait(0)
    }

    func restart() throws {
        hub.cutPower()
        try NodeStandIn.$network.withValue(network) { try hub.start() }
        wait(0)
    }

    func wait(_ seconds: Double) { hub.advance(by: .seconds(seconds)) }

    /// The state once all that is under way has arrived.
    func state(_ entity: String) -> String? {
        wait(0)
        return hub.state(of: entity)
    }

    func logged(_ words: String) -> Bool { hub.log.contains { $0.contains(words) } }
}
