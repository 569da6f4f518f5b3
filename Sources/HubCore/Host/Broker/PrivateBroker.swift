import CLinux
import FoundationEssentials
import Glibc

/// A Mosquitto that the hub starts, starts again if it ends, and takes along when it goes.
final class PrivateBroker {
    struct Process: Codable {
        let id: pid_t
        let output: Int32

        func stop() {
            defer { close(output) }
            kill(id, SIGTERM)
            for _ in 0..<400 {
                guard waitpid(id, nil, WNOHANG) == 0 else { return }
                usleep(5000)
            }
            kill(id, SIGKILL)
            waitpid(id, nil, 0)
        }
    }

    /// How the hub gets in: through a socket in the data folder, which works whatever the listener's address and TLS.
    let login: BrokerLogin

    private let arguments: [String]
    private let trustsLocalClients: Bool
    private let brokerLog: BrokerLog
    private let ownHash: String
    private let folder: DataFolder
    /// The keeper of the retained messages, or nil where the machine gives the hub no folder in memory.
    private let retained: RetainedMessages?
    private let loop: EventLoop
    private let log: Log
    private let restart: HubTimer
    private(set) var process: Process?
    /// The signals that wait until Mosquitto has installed its handlers, since they would end it before that. The set
    /// is nil once it has.
    private var heldSignals: Set<Int32>?
    private var unfinishedLine: [UInt8] = []

    /// `running` is the broker from before a reload. It is kept, with its clients and retained messages, if it still fits.
    init(
        _ settings: PrivateBrokerSettings, running: Process?, accounts: Accounts, data: DataFolder, folder: DataFolder,
        hub: Hub, loop: EventLoop
    ) throws {
        self.folder = folder
        self.loop = loop
        log = hub.log
        restart = loop.timer()
        trustsLocalClients = settings.trustsLocalClients
        brokerLog = BrokerLog(hub: hub, isOnNetwork: !settings.listen.isLoopback)
        do { retained = try RetainedMessages(data: data, hub: hub, loop: loop) } catch {
            retained = nil
            hub.vitals.problems["mqtt.retained"] = "A restart loses the broker's retained messages. \(error)"
        }
        let configuration = settings.configuration(snapshotFolder: retained?.folder.path)
        if folder.holds("mosquitto.conf", configuration) { process = running } else { running?.stop() }
        if process == nil { try Self.check(settings.listen) }
        arguments = [try Self.program(), "-c", "mosquitto.conf"]
        let password = Password(random: hub.surroundings.randomBytes)
        ownHash = password.hash
        let socket = NetworkAddress(
            host: DataFolder.socketPath(PrivateBrokerSettings.socket, in: folder.descriptor), port: 0)
        login = BrokerLogin(address: socket, username: Accounts.hubsName, password: password.text)

        try folder.write("mosquitto.conf", configuration)
        try apply(accounts)
        let context = Context(runtime: hub, config: hub.root, owner: "mqtt")
        settings.certificate?.watch(for: "the broker", hub: context) { [unowned self] in send(SIGHUP) }
        context.onBrokerChange { [unowned self] in
            if context.isBrokerConnected { exchange(&heldSignals, with: nil)?.forEach(send) }
        }
        retained?.keep { [unowned self] in send(SIGUSR1) }
        accounts.onChange = { [unowned self, unowned accounts] () throws(Failure) in try apply(accounts) }
        if let process { watch(process.output) } else { launch() }
    }

    func stop() {
        process?.stop()
        retained?.close()
    }

    private func send(_ signal: Int32) {
        if heldSignals?.insert(signal) == nil, let process { kill(process.id, signal) }
    }

    /// On SIGHUP Mosquitto reads both files and its certificate again, and drops the clients that they no longer let in.
    private func apply(_ accounts: Accounts) throws(Failure) {
        let hashes = accounts.passwordHashes.merging([Accounts.hubsName: ownHash]) { $1 }
        try folder.write("mosquitto.passwords", hashes.sorted(by: \.key).map { "\($0):\($1)\n" }.joined())
        try folder.write(
            "mosquitto.acl", (trustsLocalClients ? "topic readwrite #\n\n" : "") + accounts.accessList + "\n")
        send(SIGHUP)
    }

    /// Ends a broker that has frozen. It is then started again like any that ends.
    func replace() {
        guard let process else { return }
        log.write("The private broker does not answer, so the hub ends it.")
        kill(process.id, SIGKILL)
    }

    static func check(_ address: NetworkAddress) throws(Failure) {
        do { _ = try SocketAddress(address)?.tryBinding() } catch {
            throw Failure(
                "Cannot start the private broker on \(address): \(error). "
                    + "Choose another port with mqtt.listen, or use a broker that already runs with mqtt.url.")
        }
    }

    /// Returns the path of the Mosquitto program.
    static func program() throws(Failure) -> String {
        // Debian keeps Mosquitto in sbin, which is not on an ordinary user's path.
        let path = (OS.variable("PATH") ?? "") + ":/usr/local/sbin:/usr/sbin"
        let candidates: [String] = path.split(separator: ":").map { "\($0)/mosquitto" }
        guard let found = candidates.first(where: { access($0, X_OK) == 0 }) else {
            throw Failure(
                "The private broker needs the program mosquitto, which is not installed. "
                    + "Run `sudo apt install mosquitto`, or name a broker with mqtt.url.")
        }
        return found
    }

    private func launch() {
        var ends: [Int32] = [-1, -1]
        guard socketpair(AF_UNIX, streamSocket, 0, &ends) == 0 else {
            return ended()
        }
        retained?.restore()
        heldSignals = []
        let strings = arguments.map { strdup($0) } + [nil]
        let child = hubd_spawn_dependent(strings, folder.descriptor, ends[1], ends[1])
        for string in strings { free(string) }
        close(ends[1])
        process = child > 0 ? Process(id: child, output: ends[0]) : nil
        watch(ends[0])
    }

    private func watch(_ output: Int32) { loop.watch(output, for: "the private broker") { self.relay(output) } }

    /// Passes on what Mosquitto prints. The end of its output is the end of the process.
    private func relay(_ output: Int32) {
        let bytes = OS.readSome(from: output) ?? []
        let lines = (unfinishedLine + bytes).split(separator: UInt8(ascii: "\n"), omittingEmptySubsequences: false)
        unfinishedLine = Array(lines.last ?? [])
        for line in lines.dropLast() where !line.isEmpty {
            let text = String(decoding: line, as: UTF8.self)
            if text.hasSuffix("Error: Couldn't open database.") { retained?.discard() }
            brokerLog.take(text[...])
        }
        guard bytes.isEmpty else { return }
        loop.unwatch(output)
        close(output)
        if let process = exchange(&process, with: nil) { waitpid(process.id, nil, 0) }
        ended()
    }

    private func ended() {
        log.complain("The private broker ended. The hub starts it again.")
        restart.start(after: .seconds(1), launch)
    }
}
