import CLinux
import FoundationEssentials
import Glibc

/// A Mosquitto that the hub starts, starts again if it ends, and takes along when it goes.
final class PrivateBroker {
    private let arguments: [String]
    private let loop: EventLoop
    private let log: Log
    private let restart: Alarm
    private var process: pid_t?

    init(_ address: BrokerAddress, folder: DataFolder, loop: EventLoop, log: Log) throws {
        self.loop = loop
        self.log = log
        restart = loop.timer()
        let configuration = "\(folder.path)/mosquitto.conf"
        arguments = [try Self.findProgram(), "-c", configuration]
        do { _ = try SocketAddress(address)?.tryBinding() } catch {
            throw Failure(
                "Cannot start the private broker on \(address): \(error). "
                    + "Choose another port with mqtt.listen, or use a broker that already runs with mqtt.url.")
        }
        // Mosquitto started as root would change user, and the kernel would then not end it with the hub.
        // It stores nothing, so no stale reading, position or PIN outlives it.
        let settings = """
            # Written by hubd at each start.
            listener \(address.port) \(address.host)
            allow_anonymous true
            user root
            persistence false
            set_tcp_nodelay true
            log_dest stderr
            log_type error
            log_timestamp false

            """
        if (try? String(contentsOfFile: configuration, encoding: .utf8)) != settings {
            try settings.write(toFile: configuration, atomically: true, encoding: .utf8)
        }
        launch()
    }

    func stop() {
        guard let process else { return }
        kill(process, SIGTERM)
        for _ in 0..<200 {
            if waitpid(process, nil, WNOHANG) != 0 { return }
            usleep(5000)
        }
    }

    private static func findProgram() throws(Failure) -> String {
        // Debian keeps it in sbin, which is not on an ordinary user's path.
        let path = (getenv("PATH").map { String(cString: $0) } ?? "") + ":/usr/local/sbin:/usr/sbin"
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
        guard socketpair(AF_UNIX, Int32(SOCK_STREAM.rawValue | SOCK_CLOEXEC.rawValue), 0, &ends) == 0 else {
            return ended()
        }
        let strings = arguments.map { strdup($0) } + [nil]
        let child = hubd_spawn_dependent(strings, ends[1])
        for string in strings { free(string) }
        close(ends[1])
        process = child > 0 ? child : nil
        loop.watch(ends[0]) { [self, output = ends[0]] in relay(output) }
    }

    /// Passes on what Mosquitto prints. The end of its output is the end of the process.
    private func relay(_ output: Int32) {
        let bytes = [UInt8](unsafeUninitializedCapacity: 4096) { $1 = max(0, read(output, $0.baseAddress, 4096)) }
        for line in String(decoding: bytes, as: UTF8.self).split(separator: "\n") where !line.contains("run as root") {
            log.complain(about: String(line), "The private broker says: \(line)")
        }
        guard bytes.isEmpty else { return }
        loop.unwatch(output)
        close(output)
        if let process = exchange(&process, with: nil) { waitpid(process, nil, 0) }
        ended()
    }

    private func ended() {
        log.complain(about: "private broker", "The private broker ended. The hub starts it again.")
        restart.start(after: .seconds(1), launch)
    }
}
