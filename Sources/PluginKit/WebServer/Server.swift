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
    static let headerBytes = 16 * 1024
    static let idleSeconds: UInt32 = 15

    private struct Daemon {
        let handle: OpaquePointer
        let listener: Int32
    }

    let inbox = Inbox<Exchange>()
    fileprivate let clients: Clients

    private let listener: Int32
    private let certificate: Certificate?
    /// The last daemon takes the new connections. Earlier ones have an old certificate, and serve the connections that
    /// they have.
    private var daemons: [Daemon] = []

    init(on address: NetworkAddress, certificate: Certificate?, trusting proxies: [Network]) throws(Failure) {
        guard mhd.is_loaded else { throw Failure("libmicrohttpd is missing. Install the package libmicrohttpd12") }
        guard let listener = try SocketAddress(address)?.bound(), listen(listener, SOMAXCONN) == 0 else {
            throw Failure(OS.lastError)
        }
        var one: Int32 = 1
        setsockopt(listener, Int32(IPPROTO_TCP), TCP_NODELAY, &one, socklen_t(MemoryLayout<Int32>.size))
        self.listener = listener
        self.certificate = certificate
        clients = Clients(trusting: proxies, serverUsesTLS: certificate != nil)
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
            Self.headerBytes, Self.idleSeconds, mayConnect, connectionChanged, handle, completed,
            Unmanaged.passRetained(self).toOpaque())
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

private func server(_ owner: UnsafeMutableRawPointer) -> Server { Unmanaged.fromOpaque(owner).takeUnretainedValue() }

private func text(of address: UnsafePointer<sockaddr>?) -> String {
    var text = [CChar](repeating: 0, count: 64)
    getnameinfo(address, socklen_t(MemoryLayout<sockaddr_in6>.size), &text, 64, nil, 0, NI_NUMERICHOST)
    return text.withUnsafeBufferPointer { String(cString: $0.baseAddress!) }
}

private func mayConnect(owner: Pointer, address: UnsafePointer<sockaddr>?, _: socklen_t) -> MHD_Result {
    owner.map(server)?.clients.hasRoom(for: text(of: address)) == true ? .YES : .NO
}

private func connectionChanged(
    owner: Pointer, connection: OpaquePointer?, _: UnsafeMutablePointer<Pointer>?,
    change: MHD_ConnectionNotificationCode
) {
    owner.map(server)?.clients.count(hubd_has_started(change) ? 1 : -1, for: text(of: hubd_peer_of(mhd, connection)))
}

/// Called with the headers, with each part of the body, at its end, and again once the loop has answered.
private func handle(
    owner: Pointer, connection: OpaquePointer?, path: Text, method: Text, _: Text, upload: Text,
    uploadSize: UnsafeMutablePointer<Int>?, state: UnsafeMutablePointer<Pointer>?
) -> MHD_Result {
    guard let owner, let connection, let path, let method, let uploadSize, let state else { return .NO }
    guard let known = state.pointee else {
        let clients = server(owner).clients
        let peer = text(of: hubd_peer_of(mhd, connection))
        let request = WebRequest(
            connection, method: String(cString: method), path: String(cString: path), peer: peer, among: clients)
        guard request.headers["content-length"].flatMap({ Int($0) }) ?? 0 <= Limit.payloadBytes else {
            return send(
                WebResponse(.refused("too_large", "A body has \(Limit.payloadBytes / 1024) KiB at most.")),
                on: connection)
        }
        let proxiedClient = request.clientAddress == peer ? nil : request.clientAddress
        if let proxiedClient {
            guard clients.hasRoom(for: proxiedClient) else { return send(WebResponse(status: 429), on: connection) }
            clients.count(1, for: proxiedClient)
        }
        let exchange = Exchange(request, connection: connection, proxiedClient: proxiedClient)
        state.pointee = Unmanaged.passRetained(exchange).toOpaque()
        return .YES
    }
    let exchange = Unmanaged<Exchange>.fromOpaque(known).takeUnretainedValue()
    if uploadSize.pointee > 0 {
        defer { uploadSize.pointee = 0 }
        return exchange.receive(UnsafeRawBufferPointer(start: upload, count: uploadSize.pointee)) ? .YES : .NO
    }
    if let response = exchange.responseOrSuspend() {
        return send(response, on: connection, streaming: exchange.isStream ? known : nil, upgradesGoTo: owner)
    }
    server(owner).inbox.post(exchange)
    return .YES
}

private func send(
    _ response: WebResponse, on connection: OpaquePointer, streaming exchange: Pointer = nil,
    upgradesGoTo owner: Pointer = nil
)
    -> MHD_Result
{
    var body = response.body
    let made =
        if response.status == 101 {
            mhd.MHD_create_response_for_upgrade(upgraded, owner)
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
    owner: Pointer, connection: OpaquePointer?, state: Pointer, early: Text, earlySize: Int, socket: Int32,
    handle: OpaquePointer?
) {
    guard let owner, let state, let handle else { return }
    let exchange = Unmanaged<Exchange>.fromOpaque(state).takeUnretainedValue()
    let bytes = Array(UnsafeRawBufferPointer(start: early, count: earlySize))
    // With TLS the socket is one of a pair, which need not be in that mode.
    _ = fcntl(socket, F_SETFL, O_NONBLOCK)
    exchange.keep(
        WebSocket.Upgrade(socket: socket, network: hubd_socket_of(mhd, connection), handle: handle, earlyBytes: bytes))
    server(owner).inbox.post(exchange)
}

private func readStream(exchange: Pointer, _: UInt64, buffer: UnsafeMutablePointer<CChar>?, room: Int) -> Int {
    let count = exchange.flatMap {
        Unmanaged<Exchange>.fromOpaque($0).takeUnretainedValue().readOrSuspend(into: .init(start: buffer, count: room))
    }
    return count ?? hubd_end_of_stream
}

private func completed(
    owner: Pointer, _: OpaquePointer?, state: UnsafeMutablePointer<Pointer>?, _: MHD_RequestTerminationCode
) {
    guard let known = state?.pointee else { return }
    state?.pointee = nil
    let exchange = Unmanaged<Exchange>.fromOpaque(known).takeRetainedValue()
    if let client = exchange.proxiedClient { owner.map(server)?.clients.count(-1, for: client) }
    exchange.end()
}

private func collect(into values: Pointer, kind: MHD_ValueKind, name: Text, value: Text) -> MHD_Result {
    let key = name.map { String(cString: $0) } ?? ""
    values?.assumingMemoryBound(to: [String: String].self).pointee[kind == .HEADER_KIND ? key.lowercased() : key] =
        value.map { String(cString: $0) } ?? ""
    return .YES
}

extension WebRequest {
    fileprivate init(_ connection: OpaquePointer, method: String, path: String, peer: String, among clients: Clients) {
        func values(_ kind: MHD_ValueKind) -> [String: String] {
            var values: [String: String] = [:]
            withUnsafeMutablePointer(to: &values) { _ = mhd.MHD_get_connection_values(connection, kind, collect, $0) }
            return values
        }
        let headers = values(.HEADER_KIND)
        // The header is parsed here, since cookies are shared by all ports of a host, and libmicrohttpd stops reading
        // at another program's irregular cookie.
        let cookies = (headers["cookie"] ?? "").utf8.split(separator: UInt8(ascii: ";")).compactMap { cookie in
            cookie.firstIndex(of: UInt8(ascii: "=")).map {
                (Substring(cookie[..<$0]).trimmed, Substring(cookie[$0...].dropFirst()).trimmed)
            }
        }
        let client = clients.client(behind: peer, headers: headers)
        self.init(
            method: method, path: path, headers: headers, query: values(.GET_ARGUMENT_KIND),
            cookies: Dictionary(cookies) { $1 },
            clientAddress: client.address, usesTLS: client.usesTLS)
    }
}
