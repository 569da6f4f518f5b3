import FoundationEssentials
import Glibc

/// Tries all that could keep a changed configuration from running, since afterwards the old one is gone.
/// A first start uses it too.
///
/// The trial makes a whole hub, so it runs in its own process, where it holds up no door and leaves no memory behind.
struct ReloadTrial: Codable {
    /// A configuration that has passed the trial. Only the loop uses it once the worker has handed it over.
    struct Passed: @unchecked Sendable { let document: Document }

    private static let variable = "HUBD_RELOAD_TRIAL"

    private let path: String
    private let dataFolder: String
    private let brokerPort: Int?

    init(of path: String, replacing running: HubSettings) {
        self.path = path
        dataFolder = running.dataFolder
        brokerPort = running.privateBroker?.listen.port
    }

    /// The trial that this process was started to run, or nil in any other process.
    static var requested: ReloadTrial? { getenv(variable).flatMap { try? JSON.decode(String(cString: $0).utf8) } }

    /// Checks the new configuration in the trial's process, and prints a hash of what it has checked.
    func judge(_ new: Setup) throws {
        guard new.settings.dataFolder == dataFolder else { throw Failure("A new hub.data needs a restart.") }
        if let broker = new.settings.privateBroker {
            _ = try PrivateBroker.program()
            _ = try broker.bridge?.links(new.grants)
            // The port that the old broker holds will be free, so then only the address is tried.
            let port = broker.listen.port == brokerPort ? 0 : broker.listen.port
            try PrivateBroker.check(NetworkAddress(host: broker.listen.host, port: port))
        }
        Console.say("\(new.document.root.contentHash())")
    }

    /// Starts the trial from the hub's process, and blocks until it ends. Meanwhile the hub reads the file too.
    func run() throws(Failure) -> Result<Passed, Reply> {
        for _ in 0..<3 {
            let trial = try spawn()
            let document = try? Document(path: path, text: nil)
            let (status, said) = outcome(of: trial)
            guard status == 0 else {
                // Exit status 2 means a fault in the file.
                let reason = said.isEmpty ? "The trial of the configuration was cut short." : said
                return .failure(.refused(status >> 8 == 2 ? "malformed" : "failed", reason))
            }
            if let document, said == "\(document.root.contentHash())" { return .success(Passed(document: document)) }
        }
        throw Failure("The configuration keeps changing while it is read.")
    }

    /// Whether the file is without fault and is still this document. It blocks until the trial ends.
    func passes(_ document: Document) -> Bool {
        (try? spawn()).map { outcome(of: $0) == (0, "\(document.root.contentHash())") } ?? false
    }

    private func outcome(of trial: (child: pid_t, output: Int32)) -> (status: Int32, said: String) {
        var bytes: [UInt8] = []
        while let part = OS.readSome(from: trial.output), !part.isEmpty { bytes += part }
        close(trial.output)
        var status: Int32 = 0
        waitpid(trial.child, &status, 0)
        return (status, String(decoding: bytes, as: UTF8.self).trimmed)
    }

    /// Starts the very program that the hub is running, even if an upgrade has replaced it on disk.
    private func spawn() throws(Failure) -> (child: pid_t, output: Int32) {
        var ends: [Int32] = [-1, -1]
        guard socketpair(AF_UNIX, streamSocket, 0, &ends) == 0 else { throw Failure("\(OS.lastError).") }
        var actions = posix_spawn_file_actions_t()
        posix_spawn_file_actions_init(&actions)
        for output in [STDOUT_FILENO, STDERR_FILENO] { posix_spawn_file_actions_adddup2(&actions, ends[1], output) }
        let variables = ProcessInfo.processInfo.environment.merging([Self.variable: JSON.encode(self)]) { $1 }
        let words = (["hubd", "run", "--config", path] as [String]).map { strdup($0) }
        let environment = variables.map { strdup("\($0)=\($1)") }
        defer {
            for text in words + environment { free(text) }
            posix_spawn_file_actions_destroy(&actions)
            close(ends[1])
        }
        var child: pid_t = 0
        let error = posix_spawn(&child, "/proc/self/exe", &actions, nil, words + [nil], environment + [nil])
        guard error == 0 else {
            close(ends[0])
            throw Failure("The configuration cannot be tried: \(String(cString: strerror(error))).")
        }
        return (child, ends[0])
    }
}
