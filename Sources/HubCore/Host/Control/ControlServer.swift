import Glibc

/// Answers the command line on a Unix socket in the data folder. Whoever may open that file is the owner.
final class ControlServer {
    private final class Client {
        let descriptor: Int32
        let deadline: HubTimer
        var request: [UInt8] = []
        var unsent: ArraySlice<UInt8> = []
        /// A `log --follow` that is answered when the journal next has something for it.
        var parked: Arguments?

        init(_ descriptor: Int32, deadline: HubTimer) {
            self.descriptor = descriptor
            self.deadline = deadline
        }
    }

    private let hub: Hub
    private let loop: EventLoop
    private let folder: DataFolder
    private let listener = socket(AF_UNIX, streamSocket | Int32(SOCK_NONBLOCK.rawValue), 0)
    private var clients: [Int32: Client] = [:]

    init(hub: Hub, folder: DataFolder, loop: EventLoop) throws(Failure) {
        self.hub = hub
        self.loop = loop
        self.folder = folder
        // This hub holds the folder's lock, so any socket that is already there was left by a dead hub.
        unlinkat(folder.descriptor, ControlSocket.name, 0)
        guard ControlSocket.withAddress(in: folder.descriptor, { bind(listener, $0, $1) }),
            fchmodat(folder.descriptor, ControlSocket.name, 0o600, 0) == 0, listen(listener, 16) == 0
        else { throw Failure("Cannot make the control socket in \(folder.path): \(OS.lastError).") }
        loop.watch(listener, for: "the command line", ready: admit)

        let wakeFollowers = loop.timer()
        hub.store.onJournalGrew = { [unowned self] in
            wakeFollowers.start(after: .zero) {
                for client in self.clients.values { client.parked.map { self.answer($0, to: client) } }
            }
        }
    }

    func close() { unlinkat(folder.descriptor, ControlSocket.name, 0) }

    private func admit() {
        let descriptor = accept(listener, nil, nil)
        guard descriptor >= 0 else { return }
        _ = fcntl(descriptor, F_SETFD, FD_CLOEXEC)
        _ = fcntl(descriptor, F_SETFL, O_NONBLOCK)
        let client = Client(descriptor, deadline: loop.timer())
        clients[descriptor] = client
        client.deadline.start(after: .seconds(30)) { self.dismiss(client) }
        loop.watch(
            descriptor, for: "the command line", interest: { client.unsent.isEmpty ? .reading : .writing },
            ready: { self.serve(client) })
    }

    private func serve(_ client: Client) {
        guard client.unsent.isEmpty else {
            let sent = client.unsent.withUnsafeBytes { write(client.descriptor, $0.baseAddress, $0.count) }
            client.unsent = client.unsent.dropFirst(max(0, sent))
            if client.unsent.isEmpty || sent < 0 && errno != EAGAIN { dismiss(client) }
            return
        }
        guard let bytes = OS.readSome(from: client.descriptor) else { return }
        guard !bytes.isEmpty, client.parked == nil else { return dismiss(client) }
        client.request += bytes
        if clients.count > Limit.controlConnections {
            send(.refused("busy", "Over \(Limit.controlConnections) commands are talking to the hub."), to: client)
        } else if client.request.count > Limit.payloadBytes {
            send(.refused("malformed", "The command is over \(Limit.payloadBytes / 1024) KiB."), to: client)
        } else if client.request.last == UInt8(ascii: "\n") {
            guard var arguments: Arguments = try? JSON.decode(client.request) else {
                return send(.refused("malformed", "The hub does not understand this command."), to: client)
            }
            arguments.user = Self.user(of: client.descriptor)
            answer(arguments, to: client)
        }
    }

    private func answer(_ arguments: Arguments, to client: Client) {
        client.parked = nil
        hub.control(arguments) { [self] reply in
            guard clients[client.descriptor] === client else { return }
            guard arguments.has("--follow"), reply.details["entries"] == [] else { return send(reply, to: client) }
            client.deadline.cancel()
            client.parked = arguments.continuing(after: reply.json)
        }
    }

    /// A long list is put into words on a thread.
    private func send(_ reply: Reply, to client: Client) {
        client.deadline.start(after: .seconds(30)) { self.dismiss(client) }
        let words = { @Sendable in
            var bytes: [UInt8] = []
            JSON.object(["reply": reply.json, "display": JSON(reply.display)]).write(to: &bytes)
            return bytes
        }
        guard reply.details.values.contains(where: { $0.array?.count ?? 0 > 100 }) else {
            client.unsent = words()[...]
            return
        }
        hub.longWork.compute(words) { client.unsent = $0[...] }
    }

    private func dismiss(_ client: Client) {
        client.deadline.cancel()
        loop.unwatch(client.descriptor)
        clients[client.descriptor] = nil
        Glibc.close(client.descriptor)
    }

    private static func user(of descriptor: Int32) -> String {
        // The array stands for a `ucred`, which Glibc does not export: process, user, group.
        var credentials: [UInt32] = [0, .max, 0]
        var size = socklen_t(MemoryLayout<UInt32>.size * credentials.count)
        getsockopt(descriptor, SOL_SOCKET, SO_PEERCRED, &credentials, &size)
        return getpwuid(credentials[1]).map { String(cString: $0.pointee.pw_name) } ?? "user \(credentials[1])"
    }
}
