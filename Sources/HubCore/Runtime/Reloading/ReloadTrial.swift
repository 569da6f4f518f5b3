/// Tries all that could keep a changed configuration from running, since afterwards the old one is gone.
/// A first start uses it too.
struct ReloadTrial: Codable {
    /// A configuration that has passed the trial. Only the loop uses it once the worker has handed it over.
    struct Passed: @unchecked Sendable {
        let document: Document
        /// A hash of the part that people have written.
        let writtenHash: UInt64
        let verdict: Verdict
    }

    /// The plugins, on their way to a worker. Their types never change.
    struct Program: @unchecked Sendable {
        let command: String
        let plugins: [any Plugin.Type]
    }

    let path: String
    let dataFolder: String
    private let brokerPort: Int?
    /// Changes that are tried as if they were on disk.
    var edits: [Edit] = []

    init(of path: String, replacing running: HubSettings) {
        self.path = path
        dataFolder = running.dataFolder
        brokerPort = running.privateBroker?.listen.port
    }

    /// Checks the new configuration, in the trial's process.
    func judge(plugins: [any Plugin.Type]) -> Verdict {
        let new: Setup
        do { new = try Setup(read(plugins: plugins), plugins: plugins) } catch {
            let faults = (error as? ConfigFaults)?.all.prefix(Limit.faultsShown) ?? []
            return Verdict(refusal: "\(error)", faults: faults.map { Finding($0, among: edits) })
        }
        do { try checkMachine(for: new) } catch { return Verdict(refusal: "\(error)", isMalformed: false) }
        // Only this process has read all the files: a reload in place reads no blueprint of an unchanged automation.
        if edits.isEmpty { LastConfiguration.keep(new.document, of: path) }
        let notes = edits.isEmpty ? [] : new.notesForThisHouse.filter { !$0.isAboutLooks }
        return Verdict(
            hash: new.document.root.contentHash(),
            notes: Array(notes.map { Finding($0, among: edits) }.filter(\.isInEditedFile).prefix(Limit.faultsShown)))
    }

    private func checkMachine(for new: Setup) throws {
        guard new.settings.dataFolder == dataFolder else { throw Failure("A new hub.data needs a restart.") }
        guard let broker = new.settings.privateBroker else { return }
        _ = try PrivateBroker.program()
        _ = try broker.bridge?.links(new.grants)
        // The port that the old broker holds will be free, so then only the address is tried.
        let port = broker.listen.port == brokerPort ? 0 : broker.listen.port
        try PrivateBroker.check(NetworkAddress(host: broker.listen.host, port: port))
    }

    /// Starts the trial from the hub's process, and blocks until it ends. Meanwhile the hub reads the file too.
    func run(_ program: Program) throws(Failure) -> Result<Passed, Reply> {
        for _ in 0..<3 {
            let trial = try Trial(.reload(self), command: program.command)
            let document = try? read(plugins: program.plugins)
            let verdict = Self.verdict(of: trial)
            guard verdict.refusal == nil else { return .failure(verdict.reply) }
            if let document, verdict.hash == document.root.contentHash() {
                return .success(
                    Passed(document: document, writtenHash: document.written.contentHash(), verdict: verdict))
            }
        }
        throw Failure("The configuration keeps changing while it is read.")
    }

    /// Blocks until the trial ends.
    func verdict(command: String) throws(Failure) -> Verdict {
        Self.verdict(of: try Trial(.reload(self), command: command))
    }

    /// Whether the file is without fault and is still this document. It blocks until the trial ends.
    func passes(_ document: Document, command: String) -> Bool {
        (try? verdict(command: command))?.hash == document.root.contentHash()
    }

    private func read(plugins: [any Plugin.Type]) throws -> Document {
        try Document(configurationAt: path, plugins: plugins) { $0.apply(edits) }
    }

    private static func verdict(of trial: Trial) -> Verdict {
        (try? JSON.decode(trial.outcome()))
            ?? Verdict(refusal: "The trial of the configuration was cut short.", isMalformed: false)
    }
}
