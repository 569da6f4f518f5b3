import HubCore
import Signals

/// A contact on a GPIO line, read on each edge.
final class GPIOInput: Witness {
    let proof = Proof.level
    var onChange: () -> Void = {}
    private(set) var reading = Reading.silent

    private let hub: Context
    private let health: DeviceHealth
    private let request: () throws(Failure) -> GPIOLine

    init(_ config: Config, hub: Context) {
        self.hub = hub
        health = DeviceHealth(config.path, hub: hub)
        let address = GPIOAddress(config, hub: hub)
        let isClosedLow = config.value("closed", .word("low", "high"), default: "low") == "low"
        // By default a cut wire reads open.
        let pull = config.value("pull", .word("up", "down", "none"), default: isClosedLow ? "up" : "down")
        request = { () throws(Failure) in
            try GPIOLine(address, isOutput: false, activeLow: isClosedLow, pull: ["up": 1, "down": -1][pull] ?? 0)
        }
        hub.onStart(connect)
        hub.status.addCheck(config.path, needsBroker: false, address.finding)
    }

    private func connect() {
        guard let io = hub.io else { return }
        do {
            let line = try request()
            show(try line.isActive() ? .closed : .open)
            health.recovered()
            io.watch(line.descriptor) { [self] in
                do throws(Failure) {
                    try line.takeEdges()
                    let level: Reading = try line.isActive() ? .closed : .open
                    // An edge with the level unchanged is a blip that is already over, such as a leg through a beam.
                    if level == reading { show(level == .closed ? .open : .closed) }
                    show(level)
                } catch {
                    io.unwatch(line.descriptor)
                    lose(error)
                }
            }
        } catch {
            lose(error)
        }
    }

    private func lose(_ failure: Failure) {
        show(.offline)
        health.failed(failure, retrying: connect)
    }

    private func show(_ new: Reading) {
        if exchange(&reading, with: new) != new { onChange() }
    }
}
