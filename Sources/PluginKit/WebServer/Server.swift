import CMicroHTTPD
import FoundationEssentials
import Glibc
import HubCore
import Services

nonisolated(unsafe) let mhd = hubd_mhd_load()

/// libmicrohttpd on a thread of its own, so that no client and no handshake can hold up the loop. Whole requests come
/// out of `inbox`. It runs until the process ends.
final class Server {
    static let connections: UInt32 = 256
    /// The most connections from one address. The limit is off on loopback, where all clients have one address, such as
    /// that of a proxy.
    static let connectionsPerAddress: UInt32 = 48
    static let headerBytes = 16 * 1024
    static let idleSeconds: UInt32 = 15

    private struct Daemon {
        let handle: OpaquePointer
        let listener: Int32
    }

    let inbox = Inbox<Exchange>()

    private let listener: Int32
    private let isLoopback: Bool
    private let certificate: Certificate?
    /// The last daemon takes the new connections. Earlier ones have an old certificate, and serve the connections that
    /// they have.
    private var daemons: [Daemon] = []

    init(on address: NetworkAddress, certificate: Certificate?) throws(Failure) {
        guard mhd.is_loaded else { throw Failure("libmicrohttpd is missing. Install the package libmicrohttpd12") }
        guard let listener = try SocketAddress(address)?.bound(), listen(listener, SOMAXCONN) == 0 else {
            throw Failure(OS.lastError)
        }
        var one: Int32 = 1
        setsockopt(listener, Int32(IPPROTO_TCP), TCP_NODELAY, &one, socklen_t(MemoryLayout<Int32>.size))
        self.listener = listener
        self.certificate = certificate
        isLoopback = address.isLoopback
        do { try startDaemon() } catch {
            close(listener)
            throw error
        }
    }

    /// Serves new connections with the certificate that is in the files now. If that fails, the old one stays in use.
    ///
    /// libmicrohttpd reads a certificate only when a daemon starts.
    func startDaemon() throws(Failure) {
        func text(_ path: String?) -> UnsafeMutablePointer<CChar>? {
            path.flatMap { strdup((try? String(contentsOfFile: $0, encoding: .utf8)) ?? "") }
        }
        // The daemon gets a copy of the socket, since one that cannot start closes its socket.
        let copy = fcntl(listener, F_DUPFD_CLOEXEC, 0)
        let texts = [text(certificate?.file), text(certificate?.key)]
        let started = hubd_start_server(
            mhd, copy, texts[0], texts[1], Self.connections,
            isLoopback ? 0 : Self.connectionsPerAddress, Self.headerBytes, Self.idleSeconds, handle, completed,
            Unmanaged.passRetained(inbox).toOpaque())
        guard let started else {
            for text in texts { free(text) }
            throw Failure("the web server cannot use cert_file and key_file")
        }
        if let previous = daemons.popLast() {
            _ = mhd.MHD_quiesce_daemon(previous.handle)
            daemons.removeAll(where: stopIfIdle)
            daemons.append(previous)
        }
        daemons.append(Daemon(handle: started, listener: copy))
    }

    private func stopIfIdle(_ daemon: Daemon) -> Bool {
        guard hubd_connection_count(mhd, daemon.handle) == 0 else { return false }
        mhd.MHD_stop_daemon(daemon.handle)
        close(daemon.listener)
        return true
    }
}

// MARK: Callbacks, on the server's thread

private typealias Pointer = UnsafeMutableRawPointer?
private typealias Text = UnsafePointer<CChar>?

/// Called with the headers, with each part of the body, at its end, and again once the loop has answered.
private func handle(
    inbox: Pointer, connection: OpaquePointer?, path: Text, method: Text, _: Text, upload: Text,
    uploadSize: UnsafeMutablePointer<Int>?, state: UnsafeMutablePointer<Pointer>?
) -> MHD_Result {
    guard let inbox, let connection, let path, let method, let uploadSize, let state else { return .NO }
    guard let known = state.pointee else {
        let request = WebRequest(connection, method: String(cString: method), path: String(cString: path))
        guard request.headers["content-length"].flatMap({ Int($0) }) ?? 0 <= Limit.payloadBytes else {
            return send(
                WebResponse(.refused("too_large", "A body has \(Limit.payloadBytes / 1024) KiB at most.")),
                on: connection)
        }
        state.pointee = Unmanaged.passRetained(Exchange(request, connection: connection)).toOpaque()
        return .YES
    }
    let exchange = Unmanaged<Exchange>.fromOpaque(known).takeUnretainedValue()
    if uploadSize.pointee > 0 {
        defer { uploadSize.pointee = 0 }
        return exchange.receive(UnsafeRawBufferPointer(start: upload, count: uploadSize.pointee)) ? .YES : .NO
    }
    if let response = exchange.responseOrSuspend() {
        return send(response, on: connection, streaming: exchange.isStream ? known : nil, upgradesGoTo: inbox)
    }
    Unmanaged<Inbox<Exchange>>.fromOpaque(inbox).takeUnretainedValue().post(exchange)
    return .YES
}

private func send(
    _ response: WebResponse, on connection: OpaquePointer, streaming exchange: Pointer = nil,
    upgradesGoTo inbox: Pointer = nil
)
    -> MHD_Result
{
    var body = response.body
    let made =
        if response.status == 101 {
            mhd.MHD_create_response_for_upgrade(upgraded, inbox)
        } else if exchange != nil {
            mhd.MHD_create_response_from_callback(.max, 4096, readStream, exchange, nil)
        } else {
            mhd.MHD_create_response_from_buffer(body.count, &body, .RESPMEM_MUST_COPY)
        }
    defer { mhd.MHD_destroy_response(made) }
    for (name, value) in response.headers { _ = mhd.MHD_add_response_header(made, name, value) }
    return mhd.MHD_queue_response(connection, UInt32(response.status), made)
}

private func upgraded(
    inbox: Pointer, connection: OpaquePointer?, state: Pointer, early: Text, earlySize: Int, socket: Int32,
    handle: OpaquePointer?
) {
    guard let inbox, let state, let handle else { return }
    let exchange = Unmanaged<Exchange>.fromOpaque(state).takeUnretainedValue()
    let bytes = Array(UnsafeRawBufferPointer(start: early, count: earlySize))
    // With TLS the socket is one of a pair, which need not be in that mode.
    _ = fcntl(socket, F_SETFL, O_NONBLOCK)
    exchange.keep(
        WebSocket.Upgrade(socket: socket, network: hubd_socket_of(mhd, connection), handle: handle, earlyBytes: bytes))
    Unmanaged<Inbox<Exchange>>.fromOpaque(inbox).takeUnretainedValue().post(exchange)
}

private func readStream(exchange: Pointer, _: UInt64, buffer: UnsafeMutablePointer<CChar>?, room: Int) -> Int {
    let count = exchange.flatMap {
        Unmanaged<Exchange>.fromOpaque($0).takeUnretainedValue().readOrSuspend(into: .init(start: buffer, count: room))
    }
    return count ?? hubd_end_of_stream
}

private func completed(
    _: Pointer, _: OpaquePointer?, state: UnsafeMutablePointer<Pointer>?, _: MHD_RequestTerminationCode
) {
    guard let known = state?.pointee else { return }
    state?.pointee = nil
    Unmanaged<Exchange>.fromOpaque(known).takeRetainedValue().end()
}

private func collect(into values: Pointer, kind: MHD_ValueKind, name: Text, value: Text) -> MHD_Result {
    let key = name.map { String(cString: $0) } ?? ""
    values?.assumingMemoryBound(to: [String: String].self).pointee[kind == .HEADER_KIND ? key.lowercased() : key] =
        value.map { String(cString: $0) } ?? ""
    return .YES
}

extension WebRequest {
    fileprivate init(_ connection: OpaquePointer, method: String, path: String) {
        func values(_ kind: MHD_ValueKind) -> [String: String] {
            var values: [String: String] = [:]
            withUnsafeMutablePointer(to: &values) { _ = mhd.MHD_get_connection_values(connection, kind, collect, $0) }
            return values
        }
        var address = [CChar](repeating: 0, count: 64)
        hubd_client_address(mhd, connection, &address, 64)
        let headers = values(.HEADER_KIND)
        // The header is parsed here, since cookies are shared by all ports of a host, and libmicrohttpd stops reading
        // at another program's irregular cookie.
        let cookies = (headers["cookie"] ?? "").utf8.split(separator: UInt8(ascii: ";")).compactMap { cookie in
            cookie.firstIndex(of: UInt8(ascii: "=")).map {
                (Substring(cookie[..<$0]).trimmed, Substring(cookie[$0...].dropFirst()).trimmed)
            }
        }
        self.init(
            method: method, path: path, headers: headers, query: values(.GET_ARGUMENT_KIND),
            cookies: Dictionary(cookies) { $1 },
            clientAddress: address.withUnsafeBufferPointer { String(cString: $0.baseAddress!) })
    }
}
