import Drivers
import HubCore
import Signals

/// The driver `wire`: a coil or a reed on one of the hub's own pins. GPIO has no lines in virtual time, so this stands in.
final class Wires: Plugin {
    /// What is on the pins, by name. A process simulates one household at a time, on one thread.
    nonisolated(unsafe) static var coils: [String: Coil] = [:]
    nonisolated(unsafe) static var reeds: [String: Reed] = [:]
    nonisolated(unsafe) static var network: Network?

    static let key = "wires"
    static let help = Help("The simulation's wired devices.")
    static var extensions: [any Extension] {
        [
            OutputDriver("wire") { config, _, hub in WiredCoil(config.value("name", .name), hub: hub) },
            InputDriver("wire") { WiredReed($0.value("name", .name), hub: $1) },
        ]
    }

    init(_ config: Config, hub: Context) {}
}

private final class WiredCoil: Output {
    let isOnline = true
    var onChange: () -> Void = {}
    private let name: String
    private let hub: Context

    init(_ name: String, hub: Context) {
        self.name = name
        self.hub = hub
    }

    func set(on: Bool) { switchCoil(on: on, for: nil) }

    func probe(then: @escaping () -> Void) { hub.afterCommit(then) }

    func pulse(for length: Duration, to direction: Direction) { switchCoil(on: true, for: Int(length.seconds * 1000)) }

    /// The world takes it as its next event, so that nothing calls back into the hub's turn.
    private func switchCoil(on: Bool, for length: Time?) {
        hub.afterCommit { [name] in Wires.network?.world.after(0) { Wires.coils[name]?.set(on, for: length) } }
    }
}

private final class WiredReed: Witness {
    let proof = Proof.level
    var onChange: () -> Void = {}
    private(set) var reading = Reading.silent

    init(_ name: String, hub: Context) {
        hub.onStart { [self] in
            guard let reed = Wires.reeds[name] else { return }
            show(isClosed: reed.readsClosed)
            reed.onChange = { [self] in
                guard Wires.network?.isHubRunning == true else { return }
                hub.timer().start(after: .zero) { [isClosed = reed.readsClosed] in self.show(isClosed: isClosed) }
            }
        }
    }

    private func show(isClosed: Bool) {
        reading = isClosed ? .closed : .open
        onChange()
    }
}
