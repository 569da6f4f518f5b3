import CMicroHTTPD
import FoundationEssentials
import Glibc
import HubCore
import Sealing

let wslay = hubd_wslay_load()

/// A WebSocket on the loop, whose frames wslay reads. It never waits for its client.
///
/// It hands over one message in each turn, and none while the client has much unread, so a client sets its own pace.
public final class WebSocket {
    /// What libmicrohttpd hands over once it has answered the handshake.
    struct Upgrade: @unchecked Sendable {
        /// With TLS this is one end of a pair, and libmicrohttpd carries the bytes between it and `network`.
        let socket: Int32
        let network: Int32
        let handle: OpaquePointer
        let earlyBytes: [UInt8]
    }

    /// The most that a client may send ahead of its answers.
    private static let mostWaiting = (messages: 2000, bytes: 1 << 20)
    /// With more than this unsent, the client's next message waits.
    private static let comfortableBacklog = 256 << 10

    public var onMessage: ([UInt8]) -> Void = { _ in }
    /// Called once, with the reason if the hub has dropped the client.
    public var onClose: (_ reason: String?) -> Void = { _ in }
    /// While this is set, the client's messages wait.
    public var isPaused = false
    /// The client is dropped once this much is unsent, besides its largest message.
    public var longestBacklog = 16 << 10

    private let hub: Context
    private let upgrade: Upgrade
    private var context: wslay_event_context_ptr?
    private var received: ArraySlice<UInt8> = []
    private var waiting: ArraySlice<[UInt8]> = []
    private var waitingBytes = 0
    private var unsent = Outbox()
    private var largestUnsent = 0
    private var isReleaseDue = false
    private var isEnding = false
    /// A script may leave without waiting for its answers, and what it has asked is still done.
    private var hasLeft = false
    private var hangupWatch: Int32?

    private var mayDeliver: Bool {
        !waiting.isEmpty && !isPaused && (hasLeft || !isEnding && unsent.count < Self.comfortableBacklog)
    }

    init(_ upgrade: Upgrade, hub: Context) {
        self.hub = hub
        self.upgrade = upgrade
        hubd_notice_dead_peer(upgrade.network)
        var callbacks = Self.callbacks
        guard
            wslay.wslay_event_context_server_init(&context, &callbacks, Unmanaged.passUnretained(self).toOpaque()) == 0
        else {
            hubd_end_upgrade(mhd, upgrade.handle)
            return
        }
        wslay.wslay_event_config_set_max_recv_msg_length(context, UInt64(Limit.payloadBytes))
        // A socket that can be written is ready in each round, which gives each waiting message a turn of its own.
        hub.io?.watch(
            upgrade.socket, wantsToWrite: { [self] in unsent.hasReleased || mayDeliver || hasLeft }, ready: serve)
        if upgrade.network != upgrade.socket { watchForHangup() }
        take(upgrade.earlyBytes)
    }

    /// With TLS, libmicrohttpd does not pass on that the client has gone. It gets a moment to pass on the last bytes.
    private func watchForHangup() {
        let descriptor = hubd_watch_for_hangup(upgrade.network)
        hangupWatch = descriptor
        hub.io?.watch(descriptor) { [self] in
            endHangupWatch()
            hub.timer().start(after: .milliseconds(200)) { [self] in
                if context != nil { shutdown(upgrade.socket, Int32(SHUT_RD)) }
            }
        }
    }

    private func endHangupWatch() {
        guard let descriptor = exchange(&hangupWatch, with: nil) else { return }
        hub.io?.unwatch(descriptor)
        Glibc.close(descriptor)
    }

    /// The value that proves to a client that its `Sec-WebSocket-Key` was read by a WebSocket server.
    static func proof(for key: String) -> String {
        Data(sha1(Array("\(key)258EAFA5-E914-47DA-95CA-C5AB0DC85B11".utf8))).base64EncodedString()
    }

    /// Sends the parts as one text, once the changes of the event in hand are on disk.
    public func send(_ parts: [UInt8]...) {
        guard context != nil, !isEnding, !hasLeft else { return }
        let size = parts.reduce(0) { $0 + $1.count }
        largestUnsent = max(largestUnsent, size)
        // wslay would copy the text twice, only to put this head before it.
        let lengthBytes = size < 126 ? 0 : size < 1 << 16 ? 2 : 8
        withUnsafeTemporaryAllocation(of: UInt8.self, capacity: 10) { head in
            head[0] = 0x81
            head[1] = lengthBytes == 0 ? UInt8(size) : lengthBytes == 2 ? 126 : 127
            for index in 0..<lengthBytes {
                head[2 + index] = UInt8(truncatingIfNeeded: size >> (8 * (lengthBytes - 1 - index)))
            }
            unsent.add(copyOf: UnsafeBufferPointer(rebasing: head[..<(2 + lengthBytes)]))
        }
        for part in parts { unsent.add(part) }
        releaseSoon()
    }

    /// Says goodbye after what has been sent. Whatever the client does not take at once is lost.
    public func close() {
        guard context != nil, !isEnding else { return }
        _ = wslay.wslay_event_queue_close(context, UInt16(WSLAY_CODE_NORMAL_CLOSURE.rawValue), nil, 0)
        frame()
    }

    /// Cuts the client off. `reason` is a clause for the log.
    public func drop(because reason: String) {
        if context != nil { shutdown(upgrade.network, Int32(SHUT_RDWR)) }
        finish(reason)
    }

    private func serve() {
        write()
        guard context != nil else { return }
        if let bytes = OS.readSome(from: upgrade.socket, upTo: 16 << 10) {
            if bytes.isEmpty { hasLeft = true } else { take(bytes) }
        }
        if hasLeft, waiting.isEmpty { return hub.afterCommit { self.finish(nil) } }
        guard context != nil, mayDeliver, let message = waiting.popFirst() else { return }
        waitingBytes -= message.count
        if waiting.isEmpty { waiting = [] }
        onMessage(message)
    }

    private func take(_ bytes: [UInt8]) {
        guard !bytes.isEmpty, !isEnding else { return }
        received = bytes[...]
        guard wslay.wslay_event_recv(context) == 0 else { return drop(because: "its frames cannot be read") }
        guard waiting.count <= Self.mostWaiting.messages, waitingBytes <= Self.mostWaiting.bytes else {
            return drop(because: "it sends far ahead of its answers")
        }
        if wslay.wslay_event_get_close_received(context) != 0 { hasLeft = true }
        if wslay.wslay_event_want_write(context) != 0 { frame() }
    }

    /// Has wslay put its pongs and its goodbye into `unsent`.
    private func frame() {
        _ = wslay.wslay_event_send(context)
        isEnding = wslay.wslay_event_get_close_sent(context) != 0
        releaseSoon()
    }

    private func releaseSoon() {
        guard unsent.count <= longestBacklog + largestUnsent else {
            return drop(because: "it does not read what it is sent")
        }
        guard !exchange(&isReleaseDue, with: true) else { return }
        hub.afterCommit { [self] in
            isReleaseDue = false
            unsent.release()
            write()
            guard isEnding, !hasLeft, context != nil else { return }
            let isTooBig = wslay.wslay_event_get_status_code_sent(context) == WSLAY_CODE_MESSAGE_TOO_BIG.rawValue
            finish(isTooBig ? "it sent a message of over \(Limit.payloadBytes >> 10) KiB" : nil)
        }
    }

    private func write() {
        if context != nil { unsent.write(to: upgrade.socket) }
        largestUnsent = min(largestUnsent, unsent.count)
    }

    private func finish(_ reason: String?) {
        guard let ended = exchange(&context, with: nil) else { return }
        endHangupWatch()
        hub.io?.unwatch(upgrade.socket)
        hubd_end_upgrade(mhd, upgrade.handle)
        wslay.wslay_event_context_free(ended)
        waiting = []
        unsent = Outbox()
        onMessage = { _ in }
        exchange(&onClose, with: { _ in })(reason)
    }

    // MARK: What wslay calls

    private static func of(_ pointer: UnsafeMutableRawPointer?) -> WebSocket {
        Unmanaged<WebSocket>.fromOpaque(pointer!).takeUnretainedValue()
    }

    private static var callbacks: wslay_event_callbacks {
        var callbacks = wslay_event_callbacks()
        callbacks.recv_callback = { context, buffer, room, _, owner in
            let socket = WebSocket.of(owner)
            let part = socket.received.prefix(room)
            socket.received = socket.received.dropFirst(room)
            guard !part.isEmpty else {
                wslay.wslay_event_set_error(context, WSLAY_ERR_WOULDBLOCK.rawValue)
                return -1
            }
            UnsafeMutableRawBufferPointer(start: buffer, count: room).copyBytes(from: part)
            return part.count
        }
        callbacks.send_callback = { _, bytes, count, _, owner in
            WebSocket.of(owner).unsent.add(copyOf: UnsafeBufferPointer(start: bytes, count: count))
            return count
        }
        callbacks.on_msg_recv_callback = { _, message, owner in
            guard let message = message?.pointee, message.opcode < WSLAY_CONNECTION_CLOSE.rawValue else { return }
            let socket = WebSocket.of(owner)
            socket.waiting.append(Array(UnsafeBufferPointer(start: message.msg, count: message.msg_length)))
            socket.waitingBytes += message.msg_length
        }
        return callbacks
    }
}
