import Drivers
import ESPHomeAPI
import FoundationEssentials
import HubCore

/// One connection to a device, from its handshake to its end. It learns the device's list, and then passes messages on.
final class Session {
    private static let pingInterval = Duration.seconds(20)
    /// How long a device may take for its handshake and its list, or to answer a ping.
    private static let patience = Duration.seconds(30)
    private static let mostMessagesPerSecond = 5000

    /// Gets the device's name and MAC address. It throws if that is not the device that was meant.
    var onIdentity: (_ name: String, _ mac: String) throws(Failure) -> Void = { _, _ in }
    var onList: ([Contents.Entry]) throws(Failure) -> Void = { _ in }
    var onMessage: (_ id: Int, _ body: [UInt8]) -> Void = { _, _ in }
    /// Gets nil if the device has said goodbye.
    var onEnd: (Failure?) -> Void = { _ in }
    private(set) var lastHeard: Duration

    private let stream: any ByteStream
    private let hub: Context
    private let timer: HubTimer
    private var frames: Frames
    private var isOpen = true
    /// The device's list so far. It is nil once that is whole.
    private var entries: [Contents.Entry]? = []
    /// For each ping that is under way, those who wait for its answer.
    private var pings: [(event: Int, waiting: [() -> Void])] = []
    private var second = (end: Duration.zero, messages: 0)

    init(_ stream: any ByteStream, key: [UInt8]?, hub: Context) {
        self.stream = stream
        self.hub = hub
        frames = key.map { Frames(key: $0, secret: hub.randomBytes(32)) } ?? Frames()
        timer = hub.timer()
        lastHeard = hub.now.uptime
    }

    func begin() {
        stream.onBytes = { [self] in take($0) }
        stream.onLoss = { [self] in end($0) }
        timer.start(after: Self.patience) { [self] in end(Failure("it does not answer as an ESPHome device does")) }
        if frames.opening.isEmpty {
            greet()
        } else {
            stream.send(after: .zero) { [opening = frames.opening] in opening }
        }
    }

    func send(_ schema: Schema, _ values: [String: JSON] = [:], after delay: Duration = .zero) {
        if isOpen { stream.send(after: delay) { [writer = frames.writer] in writer.frame(schema, values) } }
    }

    /// Calls back when the device has answered, and never if it does not. Those who ask in one event share a ping.
    func ping(then: @escaping () -> Void) {
        if pings.last?.event == hub.eventNumber { return pings[pings.count - 1].waiting.append(then) }
        pingAnew(then: then)
    }

    /// Like `ping`, but the answer also shows that all that was sent before has arrived.
    func pingAnew(then: @escaping () -> Void) {
        pings.append((hub.eventNumber, [then]))
        send(.ping)
    }

    /// Says goodbye, and tells nobody.
    func leave() {
        onEnd = { _ in }
        send(.goodbye)
        end(nil)
    }

    func end(_ failure: Failure?) {
        guard exchange(&isOpen, with: false) else { return }
        timer.cancel()
        stream.close(discarding: failure != nil)
        pings = []
        onIdentity = { _, _ in }
        onList = { _ in }
        onMessage = { _, _ in }
        exchange(&onEnd, with: { _ in })(failure)
    }

    private func greet() {
        send(.hello, ["client": "hubd", "major": 1, "minor": 14])
        // Firmware from before 2026 tells nothing until it has been sent a password, even an empty one.
        send(.login)
        send(.askDevice)
    }

    private func take(_ bytes: [UInt8]) {
        lastHeard = hub.now.uptime
        if lastHeard >= second.end { second = (lastHeard + .seconds(1), 0) }
        frames.receive(bytes)
        do throws(Failure) {
            while isOpen, let event = try frames.next() {
                second.messages += 1
                guard second.messages <= Self.mostMessagesPerSecond else {
                    throw Failure("it sent over \(Self.mostMessagesPerSecond) messages in a second")
                }
                switch event {
                case .greeting(let name, let mac): if let mac = mac.asMAC { try onIdentity(name, mac) }
                case .handshakeDone: greet()
                case .message(let id, let body): try take(id, body)
                }
            }
        } catch { end(error) }
    }

    private func take(_ id: Int, _ body: [UInt8]) throws(Failure) {
        switch id {
        case Schema.ping.id: send(.pong)
        case Schema.pong.id: for answer in pings.isEmpty ? [] : pings.removeFirst().waiting { answer() }
        case Schema.goodbye.id:
            send(.goodbyeAnswer)
            end(nil)
        case Schema.askTime.id:
            // A device takes the time as the truth, so it gets none from a clock that may be hours behind.
            if !hub.clock.isUnset {
                send(.time, ["seconds": .number(hub.now.date.timeIntervalSince1970.rounded(.down))])
            }
        case Schema.loginAnswer.id where Schema.loginAnswer.unpack(body)?.flag("is_refused") == true:
            throw Failure(
                "it wants a password, which ESPHome has given up. Give it a key under `api: encryption:` instead")
        default: if entries == nil { onMessage(id, body) } else { try list(id, body) }
        }
    }

    private func list(_ id: Int, _ body: [UInt8]) throws(Failure) {
        guard var all = exchange(&entries, with: nil) else { return }
        if all.isEmpty, id == Schema.device.id {
            guard let device = Schema.device.unpack(body), let mac = device.text("mac").asMAC else {
                throw Failure("it does not say which device it is")
            }
            try onIdentity(device.text("name"), mac)
            send(.askEntities)
            all = [Contents.Entry(id: id, body: Data(body))]
        } else if !all.isEmpty, id == Schema.endOfEntities.id {
            keepAlive()
            return try onList(all)
        } else if !all.isEmpty, Kind.byListing[id] != nil || id == Schema.action.id {
            guard all.count <= Contents.mostEntries,
                all.reduce(body.count, { $0 + $1.body.count }) <= Contents.mostBytes
            else {
                throw Failure(
                    "it lists over \(Contents.mostEntries) entities and actions, or over \(Contents.mostBytes / 1024) KiB"
                )
            }
            all.append(Contents.Entry(id: id, body: Data(body)))
        }
        entries = all
    }

    /// The timer looks again when it runs out, which is cheaper than moving it for each message.
    private func keepAlive() {
        timer.start(at: lastHeard + Self.pingInterval) { [self] in
            guard hub.now.uptime >= lastHeard + Self.pingInterval else { return keepAlive() }
            pingAnew { [self] in keepAlive() }
            timer.start(after: Self.patience) { [self] in end(Failure("it has stopped answering")) }
        }
    }
}
