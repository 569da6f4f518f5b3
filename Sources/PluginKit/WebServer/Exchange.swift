import CMicroHTTPD
import HubCore
import Services
import Synchronization

/// One request and its answer, between the server's thread and the loop.
///
/// While it waits for the loop its connection is suspended. libmicrohttpd closes no such connection, which is what
/// makes it safe to resume one from another thread.
public final class Exchange: Sendable {
    /// A page that reads less than it is sent is cut off, and starts afresh when it reconnects.
    private static let longestBacklog = 256 * 1024

    private struct State {
        var request: WebRequest
        var response: WebResponse?
        var unsent: ArraySlice<UInt8> = []
        var isSuspended = false
        var isOver = false
        var isStream = false
        /// The state of a large house, with which a stream begins, is no backlog.
        var mostUnsent = longestBacklog
        var upgrade: WebSocket.Upgrade?
    }

    /// The address of the client, if the request came through a trusted proxy and so counts towards that client's limit.
    let proxiedClient: String?

    private let state: Mutex<State>
    private nonisolated(unsafe) let connection: OpaquePointer
    /// Only the loop touches this.
    private nonisolated(unsafe) var useSocket: ((WebSocket) -> Void)?

    public var request: WebRequest { state.withLock { $0.request } }
    var isStream: Bool { state.withLock { $0.isStream } }
    public var isOver: Bool { state.withLock { $0.isOver } }

    init(_ request: WebRequest, connection: OpaquePointer, proxiedClient: String?) {
        self.proxiedClient = proxiedClient
        state = Mutex(State(request: request))
        self.connection = connection
    }

    // MARK: On the loop

    /// With `asStream` the body goes on, through `write`, until the client leaves.
    public func respond(_ response: WebResponse, asStream: Bool = false) {
        resume {
            $0.response = response
            $0.request.body = []
            $0.isStream = asStream
            guard asStream else { return }
            $0.unsent = response.body[...]
            $0.mostUnsent += response.body.count
            $0.response?.body = []
        }
    }

    public func write(_ bytes: [UInt8]) {
        resume {
            if $0.unsent.count > $0.mostUnsent {
                ($0.unsent, $0.isOver) = ([], true)
            } else if !$0.isOver {
                $0.unsent += bytes
            }
        }
    }

    public func end() { resume { $0.isOver = true } }

    /// Answers a WebSocket's handshake, and calls `use` on the loop once the socket is open.
    public func becomeWebSocket(_ use: @escaping (WebSocket) -> Void) throws(Reply) {
        let request = request
        guard request.method == "GET", request.headers["upgrade"]?.lowercased() == "websocket",
            request.headers["sec-websocket-version"] == "13", let key = request.headers["sec-websocket-key"]
        else { throw .refused("malformed", "This is a WebSocket.") }
        guard wslay.is_loaded else { throw .refused("failed", "wslay is missing. Install the package libwslay1.") }
        useSocket = use
        var response = WebResponse(status: 101)
        response.headers = ["Upgrade": "websocket", "Sec-WebSocket-Accept": WebSocket.proof(for: key)]
        respond(response)
    }

    /// Returns the socket, if the exchange has come to the loop a second time for that.
    func takeUpgrade() -> (WebSocket.Upgrade, (WebSocket) -> Void)? {
        guard let use = exchange(&useSocket, with: nil) else { return nil }
        return state.withLock { $0.upgrade }.map { ($0, use) }
    }

    private func resume(after change: (inout State) -> Void) {
        state.withLock {
            change(&$0)
            if exchange(&$0.isSuspended, with: false) { mhd.MHD_resume_connection(connection) }
        }
    }

    // MARK: On the server's thread

    func keep(_ upgrade: WebSocket.Upgrade) { state.withLock { $0.upgrade = upgrade } }

    /// Returns false once the body is too large.
    func receive(_ part: UnsafeRawBufferPointer) -> Bool {
        let bytes = Array(part)
        return state.withLock {
            $0.request.body += bytes
            return $0.request.body.count <= Limit.payloadBytes
        }
    }

    func responseOrSuspend() -> WebResponse? {
        state.withLock {
            if $0.response == nil { suspend(&$0) }
            return $0.response
        }
    }

    /// Returns how many bytes it gave, or nil at the end.
    func readOrSuspend(into buffer: UnsafeMutableRawBufferPointer) -> Int? {
        let room = buffer.count
        let part: ArraySlice<UInt8>? = state.withLock {
            let part = $0.unsent.prefix(room)
            $0.unsent = part.count == $0.unsent.count ? [] : $0.unsent.dropFirst(room)
            if part.isEmpty, $0.isOver { return nil }
            if part.isEmpty { suspend(&$0) }
            return part
        }
        part.map(buffer.copyBytes)
        return part?.count
    }

    private func suspend(_ state: inout State) {
        state.isSuspended = true
        mhd.MHD_suspend_connection(connection)
    }
}
