import Glibc
import HubCore
import Synchronization

/// A relay, light or buzzer on a GPIO line.
final class GPIOOutput: Output {
    private final class Pulses: Sendable {
        let running = Atomic(0)
    }

    var onChange: () -> Void = {}
    /// In virtual time there is no line, and the output counts as working.
    var isOnline: Bool { line != nil || !hub.isLive }

    private let hub: Context
    private let health: DeviceHealth
    private let request: () throws(Failure) -> GPIOLine
    private let pulses = Pulses()
    private let backstop: HubTimer
    private var line: GPIOLine?
    private var isOn = false

    init(_ config: Config, role: OutputRole, hub: Context) {
        self.hub = hub
        health = DeviceHealth(config.path, hub: hub)
        backstop = hub.timer()
        let address = GPIOAddress(config, hub: hub)
        // A wrong guess would hold the opener's button down, so for a relay there is no default.
        if role.isRelay { config.require("active_low", example: "true, if the relay switches on a low level") }
        let activeLow = config.value("active_low", .flag, default: false)
        request = { () throws(Failure) in try GPIOLine(address, isOutput: true, activeLow: activeLow) }
        hub.onStart(connect)
        hub.onStop { [self] in
            while pulses.running.load(ordering: .acquiring) > 0 { usleep(1000) }
            try? line?.set(active: false)
            line = nil
        }
        if !role.isLight {
            // A line is inactive from the instant that it is requested.
            hub.lifecycle.onRelease(of: config) { [request] in
                _ = try request()
                return nil
            }
        }
        hub.status.addCheck(config.path, needsBroker: false, address.finding)
    }

    func set(on: Bool) {
        isOn = on
        hub.afterCommit { [self] in
            do throws(Failure) { try line?.set(active: on) } catch { lose(error) }
        }
    }

    func probe(then: @escaping () -> Void) { hub.afterCommit(then) }

    /// A thread of its own starts and ends the pulse, so that a stalled loop cannot stretch it.
    func pulse(for length: Duration, to direction: Direction) {
        hub.afterCommit { [self] in
            guard let line else { return }
            // The thread cannot report a line that fails, so the loop releases the line once more and reports any
            // failure.
            backstop.start(after: length + .milliseconds(400)) { self.set(on: false) }
            pulses.running.add(1, ordering: .releasing)
            let started = OS.runOnThread { [pulses] in
                try? line.set(active: true)
                usleep(UInt32(length / .microseconds(1)))
                try? line.set(active: false)
                pulses.running.subtract(1, ordering: .releasing)
            }
            guard !started else { return }
            pulses.running.subtract(1, ordering: .releasing)
            hub.log("The relay was not pulsed: the system has no thread to time it.")
        }
    }

    private func connect() {
        guard hub.isLive else { return }
        do { line = try request() } catch { return lose(error) }
        health.recovered()
        if isOn { set(on: true) }
        onChange()
    }

    private func lose(_ failure: Failure) {
        line = nil
        health.failed(failure, retrying: connect)
        onChange()
    }
}
