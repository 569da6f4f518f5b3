import Glibc
import HubCore
import Sealing

/// One controller's socket, and what it has proved and asked for so far.
final class Connection {
    /// A controller that does not read is dropped before it can fill the memory.
    private static let mostUnsent = 1_000_000

    let descriptor: Int32
    var wire = Wire()
    /// The id of the controller, once pair-verify has shown who it is.
    var controller: String?
    /// The first half of a pair-verify.
    var keyExchange: KeyExchange?
    /// The characteristics for which the controller wants events, each with the value that it last learnt.
    var subscriptions: [Address: Double?] = [:]
    /// A write that the controller has announced.
    var prepared: (id: JSON, until: Duration)?
    /// The uptime at which the connection opened, or last asked something as a verified controller.
    var lastActive: Duration
    var isAwaitingAnswer = false
    private(set) var isOpen = true
    private var unsent: [UInt8] = []
    private let hub: Context

    init(_ descriptor: Int32, hub: Context, onInput: @escaping (Connection) -> Void) {
        self.descriptor = descriptor
        self.hub = hub
        lastActive = hub.now.uptime
        hub.io?.watch(descriptor) {
            !self.unsent.isEmpty
        } ready: { [self] in
            flush()
            guard isOpen, let bytes = OS.readSome(from: descriptor) else { return }
            guard !bytes.isEmpty, (try? wire.receive(bytes)) != nil else { return close() }
            onInput(self)
        }
    }

    /// Sends the response once the changes so far are on disk.
    func send(_ response: Response) {
        let bytes = wire.encode(response)
        hub.afterCommit { [self] in
            unsent += bytes
            flush()
            if unsent.count > Self.mostUnsent { close() }
        }
    }

    /// Ends the controller's rights at once, and closes the connection when the current answer has left.
    func dismiss() {
        controller = nil
        subscriptions = [:]
        hub.later(about: "homekit") { [self] in hub.afterCommit(close) }
    }

    func close() {
        guard exchange(&isOpen, with: false) else { return }
        hub.io?.unwatch(descriptor)
        Glibc.close(descriptor)
    }

    private func flush() {
        guard isOpen, !unsent.isEmpty else { return }
        let count = Glibc.send(descriptor, unsent, unsent.count, Int32(MSG_NOSIGNAL))
        if count >= 0 { unsent.removeFirst(count) } else if errno != EAGAIN { close() }
    }
}
