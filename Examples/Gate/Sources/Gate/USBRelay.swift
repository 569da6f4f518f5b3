import Drivers
import Glibc
import HubCore

/// One channel of an LCUS relay board, which takes four bytes for each order on a USB serial port.
final class USBRelay: Output {
    static var driver: OutputDriver {
        let help = [
            "usb_relay": "An LCUS relay board on USB.", "usb_relay.port": "Such as `/dev/ttyUSB0`.",
            "usb_relay.channel": "Which of its relays.",
        ]
        return OutputDriver("usb_relay", keyHelp: help, make: USBRelay.init)
    }

    var onChange: () -> Void = {}
    /// In virtual time there is no port, and the board counts as working.
    var isOnline: Bool { port != nil || !hub.isLive }

    private let hub: Context
    private let path: String
    private let channel: UInt8
    private let health: DeviceHealth
    private var port: Port?
    private var isOn = false

    private init(_ config: Config, role: OutputRole, hub: Context) {
        self.hub = hub
        path = config.value("port", .line)
        channel = UInt8(config.value("channel", .integer(1...8), default: 1))
        health = DeviceHealth(config.path, hub: hub)
        config.claim("channel \(channel) of \(path)")
        hub.onStart(connect)
        hub.onStop { [self] in port?.send(on: false) }
        // The board has no timer, so after a crash in the middle of a pulse the service's `hubd release` ends it.
        hub.lifecycle.onRelease { [path, channel] in
            try Port(path, channel: channel).send(on: false)
            return nil
        }
        hub.status.addCheck(config.path, needsBroker: false) { [path] in
            guard access(path, W_OK) == 0 else { throw Failure("Cannot use \(path): \(OS.lastError).") }
            return "\(path) is there."
        }
    }

    func set(on: Bool) {
        isOn = on
        hub.afterCommit { [self] in port?.send(on: on) }
    }

    func probe(then: @escaping () -> Void) { if isOnline { hub.afterCommit(then) } }

    /// A thread times it, so that a stalled loop cannot hold the opener's button down.
    func pulse(for length: Duration, to direction: Direction) {
        hub.afterCommit { [self] in
            guard let port else { return }
            let hasStarted = OS.runOnThread {
                port.send(on: true)
                usleep(UInt32(length / .microseconds(1)))
                port.send(on: false)
            }
            if !hasStarted { hub.log("The relay was not pulsed: the system has no thread to time it.") }
        }
    }

    private func connect() {
        guard let io = hub.io else { return }
        do {
            let port = try Port(path, channel: channel)
            self.port = port
            io.watch(port.descriptor) { [self] in
                guard OS.readSome(from: port.descriptor)?.isEmpty == true else { return }
                io.unwatch(port.descriptor)
                lose(Failure("it was unplugged"))
            }
            health.recovered()
            set(on: isOn)
            onChange()
        } catch {
            lose(error)
        }
    }

    private func lose(_ failure: Failure) {
        port = nil
        health.failed(failure, retrying: connect)
        onChange()
    }
}

private final class Port: Sendable {
    let descriptor: Int32
    private let channel: UInt8

    init(_ path: String, channel: UInt8) throws(Failure) {
        (descriptor, self.channel) = (open(path, O_RDWR | O_NOCTTY | O_NONBLOCK | O_CLOEXEC), channel)
        var settings = termios()
        guard descriptor >= 0, tcgetattr(descriptor, &settings) == 0 else {
            throw Failure("cannot use \(path): \(OS.lastError)")
        }
        cfmakeraw(&settings)
        cfsetspeed(&settings, speed_t(B9600))
        tcsetattr(descriptor, TCSANOW, &settings)
    }

    deinit { close(descriptor) }

    /// A port that fails also reads as ended, which is where the driver notices.
    func send(on: Bool) {
        let order: [UInt8] = [0xA0, channel, on ? 1 : 0]
        _ = write(descriptor, order + [order.reduce(0, &+)], 4)
    }
}
