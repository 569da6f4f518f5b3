import FoundationEssentials

/// The live hub's side of ``Edits``.
final class Editor {
    /// Each check is a process with a whole hub in it, so only a few are under way or waiting.
    private static let mostUnderWay = 4

    private unowned let hub: Hub
    private unowned let reloader: Reloader
    private let worker: Worker
    private var underWay = 0

    init(hub: Hub, reloader: Reloader, worker: Worker) {
        self.hub = hub
        self.reloader = reloader
        self.worker = worker
    }

    func check(_ edits: [Edit], then finish: @escaping (Reply) -> Void) throws {
        let trial = try trial(of: edits)
        try run(then: finish) { [command = reloader.program.command] () throws(Failure) in
            try trial.verdict(command: command).reply
        }
    }

    func rehearse(
        _ draft: String, under key: String, given input: JSON, during span: Range<Date>,
        then finish: @escaping (Reply) -> Void
    ) throws {
        try run(then: finish) { [path = reloader.trial.path, command = reloader.program.command] () throws(Failure) in
            let order = RehearsalOrder(path: path, key: key, draft: draft, input: input.text, span: span)
            guard let said = try? JSON(parsing: Trial(.rehearsal(order), command: command).outcome()).object else {
                return RehearsalOrder.cutShort
            }
            return Reply(error: said["error"]?.string, message: said["message"]?.string, details: said)
        }
    }

    func save(_ edits: [Edit], then finish: @escaping (Reply) -> Void) throws {
        let trial = try trial(of: edits)
        try takePlace()
        reloader.whenFree { [self] in
            let obstacle = obstacle(to: edits)
            let writtenHash = reloader.writtenHash
            reloader.apply(notingFaults: false) { [program = reloader.program] () throws(Failure) in
                if let obstacle { return .failure(obstacle) }
                return try Self.write(after: trial, of: program, if: writtenHash)
            } then: { [self] reply in
                underWay -= 1
                finish(reply)
            }
        }
    }

    /// Writes the edits if they pass, and if what people have written is still what the hub runs on.
    private static func write(after trial: ReloadTrial, of program: ReloadTrial.Program, if writtenHash: UInt64)
        throws(Failure) -> Result<ReloadTrial.Passed, Reply>
    {
        let outcome = try trial.run(program)
        let onDisk =
            (try? outcome.get())?.writtenHash ?? (try? Document(path: trial.path, text: nil))?.root.contentHash()
        // Someone may be in the middle of changing the door's settings, and a saved scene must not put those in force.
        guard onDisk == writtenHash else {
            return .failure(
                .refused(
                    "not_reloaded",
                    "Someone has changed the hub's configuration file, and has not yet run `hubd reload`. Save this after that."
                ))
        }
        guard case .success = outcome else { return outcome }
        let folder = MadeFiles.folder(in: trial.dataFolder)
        let before = trial.edits.map { try? readFile("\(folder)/\($0.path)") }
        for (index, edit) in trial.edits.enumerated() {
            do { try MadeFiles.write(edit.text.map { Array($0.utf8) }, as: edit.path, below: folder) } catch {
                for (written, old) in zip(trial.edits.prefix(index), before).reversed() {
                    try? MadeFiles.write(old, as: written.path, below: folder)
                }
                throw error
            }
        }
        return outcome
    }

    private func obstacle(to edits: [Edit]) -> Reply? {
        if let failure = hub.store.writeFailure {
            return .refused("not_stored", "The hub cannot write its data: \(failure).")
        }
        let files = Edits(runtime: hub)
        for edit in edits {
            let revision = files.text(of: edit.name, under: edit.key).map(Edit.revision)
            guard revision == edit.replaces else {
                let sentence =
                    edit.replaces == nil
                    ? "The name \(edit.name) is taken."
                    : "Someone else has \(revision == nil ? "removed" : "changed") it since you opened it."
                var refusal = Reply.refused("conflict", sentence)
                refusal.details = ["key": .string(edit.key), "name": .string(edit.name), "revision": JSON(revision)]
                return refusal
            }
            if revision == nil, files.names(under: edit.key).count >= Limit.madeFiles {
                return .refused("full", "The page keeps \(Limit.madeFiles) of one kind at most.")
            }
        }
        return nil
    }

    private func trial(of edits: [Edit]) throws -> ReloadTrial {
        let keys = Edits(runtime: hub).kinds.map(\.key)
        guard (1...Limit.editsAtOnce).contains(edits.count), Set(edits.map(\.path)).count == edits.count else {
            throw UsageError("Give 1 to \(Limit.editsAtOnce) edits, each of another file.")
        }
        for edit in edits {
            guard keys.contains(edit.key) else {
                throw Reply.refused("not_allowed", "The page can make only \(keys.sorted().joined(separator: ", ")).")
            }
            _ = try Arguments.read(edit.name, .name, as: "name")
        }
        var trial = reloader.trial
        trial.edits = edits
        return trial
    }

    private func run(then finish: @escaping (Reply) -> Void, _ work: @escaping @Sendable () throws(Failure) -> Reply)
        throws
    {
        try takePlace()
        worker.run(work) { [self] result in
            underWay -= 1
            hub.turn { finish(Reply(catching: result.get)) }
        }
    }

    private func takePlace() throws(Reply) {
        guard underWay < Self.mostUnderWay else {
            throw .refused("busy", "The hub is checking other edits. Try again.")
        }
        underWay += 1
    }
}
