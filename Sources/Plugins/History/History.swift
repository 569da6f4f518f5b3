import FoundationEssentials
import HubCore
import Services

/// Hands the changes of state to the archive about once a minute, and answers questions about them.
public final class History: Plugin {
    public static let key = "history"
    public static let layout = Layout.single
    public static let help = Help(
        "Keeps what each entity's state has been, in a file of its own.",
        keys: [
            "keep": "How long every change is kept.",
            "keep_hourly": "How long a number's hourly minimum, mean and maximum are kept.",
            "max_megabytes": "Past this size the oldest goes sooner.",
            "exclude": "Entity ids to leave out. `*` stands for any text.",
        ])
    public static var extensions: [any Extension] { [file, StatisticsSink(into: file, open: Archive.importer)] }
    public static var commands: [Subcommand] { [Question.command] }

    private static let file = DataFile("history.db")
    /// The time between writes. With the time that a write takes, a power cut loses a minute at most.
    private static let interval = Duration.seconds(50)
    /// A quiet hub still writes this often, so that after a power cut it is known how long it ran.
    private static let longestSilence = Duration.seconds(600)

    private let hub: Context
    private let timer: HubTimer
    private let tracks: Tracks
    private var recorder: Recorder?
    private var lastWrite: Duration?
    /// The questions that wait for the file. The first is being answered, and the others take no memory meanwhile.
    private var questions: [() -> Void] = []

    public init(_ config: Config, hub: Context) {
        self.hub = hub
        timer = hub.timer()
        tracks = Tracks(excluding: config.list("exclude", .line), hub: hub)
        let day = Duration.seconds(86400)
        let decade = Duration.seconds(3650 * 86400)
        let retention = Retention(
            changes: config.value("keep", .duration(from: day, to: day * 400), default: day * 10),
            hourly: config.value("keep_hourly", .duration(from: day, to: decade), default: decade / 2),
            bytes: config.value("max_megabytes", .integer(1...100_000), default: 1000) * 1_000_000)
        recorder = hub.storage.path(of: Self.file) { finish in self.write { finish(.ok) } }.map {
            Recorder(path: $0, retention: retention)
        }
        hub.commandLine.answer(slow: "history") { [self] arguments, finish in
            let question = try Question(arguments, hub: hub)
            try ask(question, answering: { Reply(catching: $0.map(question.reply).get) }, then: finish)
        }
        for path in ["/api/history", "/api/history.csv"] { hub.services.provide(route(path)) }
        hub.services.provide(RecordedStates(read: readChanges))
        guard let recorder else { return }
        hub.entities.onRename { [self] renames in
            // The changes that the loop has not handed over yet belong under the old ids.
            if !tracks.isEmpty { recorder.add(tracks.takeBatch()) }
            let pairs = renames.entities.flatMap { zip($0.withKeptAttributes, $1.withKeptAttributes) }
            for (id, _) in pairs { tracks.forget(id) }
            var batch = Batch(changes: [:], until: nil)
            batch.renames = Dictionary(uniqueKeysWithValues: pairs.map { ("\($0)", "\($1)") })
            recorder.add(batch)
            timer.start(after: .zero, writeRegularly)
        }
        hub.entities.onAdd(tracks.noteArrival)
        hub.entities.observe(tracks.noteChange)
        hub.entities.onRemove(tracks.noteRemoval)
        hub.onStart { [self] in timer.start(after: recorder.isBehind ? .zero : .seconds(5), writeRegularly) }
        hub.onStop { [self] in
            recorder.stopReading()
            recorder.add(tracks.takeBatch())
            do throws(Failure) { _ = try recorder.write() } catch {
                hub.log("The last of the history is lost: \(error).")
            }
            recorder.close()
        }
    }

    // MARK: Writing

    private func writeRegularly() {
        timer.start(after: Self.interval, writeRegularly)
        // The changes get their dates only now, so those after a boot wait until the clock is right.
        let isDue =
            tracks.hasChanges() || recorder?.isBehind == true
            || lastWrite.map { hub.now.uptime >= $0 + Self.longestSilence } ?? true
        if isDue, !hub.clock.awaitsTimeServer, recorder?.isWriting == false { write {} }
    }

    private func write(then finish: @escaping () -> Void) {
        guard let recorder else { return finish() }
        recorder.add(tracks.takeBatch())
        lastWrite = hub.now.uptime
        hub.io?.run(recorder.write) { [self] result in
            switch result {
            case .success(let (news, isThinned)):
                hub.status.setProblem(nil)
                if isThinned {
                    hub.complain(
                        "The history has no room for all changes. Add the busiest entities to history.exclude.")
                }
                for sentence in news { hub.journal.record("note", sentence, by: nil) }
                // Every state is noted again, since a new file knows nothing of the states that have not changed since.
                for entity in news.isEmpty ? [] : hub.entities.all { tracks.noteAll(of: entity) }
            case .failure(let failure):
                hub.status.setProblem("nothing is recorded: \(failure)")
                hub.complain("The history cannot be written: \(failure).")
            }
            finish()
        }
    }

    // MARK: Reading

    private func route(_ path: String) -> WebRoute {
        WebRoute(slow: "GET", path, for: .anyLogin) { [self] request, finish in
            guard let id = request.query["entity"] else {
                throw UsageError("Name the entity, as in ?entity=sensor.cellar.")
            }
            guard request.rights.maySee(EntityID(id).flatMap { hub.entities[$0] }) else { throw Question.noSuchEntity }
            var options = request.query.filter { $0.key != "entity" }.mapValues(JSON.string)
            options["csv"] = path.hasSuffix(".csv") ? "" : nil
            let question = try Question(
                request.arguments([id], options: ["since", "until", "attribute", "csv"], in: .object(options)), hub: hub
            )
            @Sendable func response(_ result: Result<Series, Reply>) -> WebResponse {
                guard question.wantsCSV, case .success(let series) = result else {
                    return WebResponse(Reply(catching: result.map(question.json).get))
                }
                return WebResponse(csv: series.csv, named: question.entity.description)
            }
            try ask(question, answering: response, then: finish)
        }
    }

    private func readChanges(
        of id: EntityID, since: Date, until: Date?,
        then finish: @escaping (Result<[RecordedStates.Change], Reply>) -> Void
    ) {
        let options = ["--since": since.rfc3339, "--until": until?.rfc3339, "--csv": ""].compactMapValues {
            $0.map { [$0] }
        }
        let arguments = Arguments(operands: ["\(id)"], options: options, by: "", via: "")
        do {
            try ask(Question(arguments, hub: hub), answering: { $0.map(\.changes) }, then: finish)
        } catch { finish(.failure(Reply(thrown: error))) }
    }

    /// `answer` puts the series into words on a thread, since that can take a second.
    private func ask<Answer: Sendable>(
        _ question: Question, answering answer: @escaping @Sendable (Result<Series, Reply>) -> Answer,
        then finish: @escaping (Answer) -> Void
    ) throws(Reply) {
        guard let recorder, hub.isLive, questions.count < 16 else {
            throw .refused("busy", "The history is busy. Try again.")
        }
        guard let (latest, units) = tracks.unwritten(of: question.series, entity: question.entity) else {
            throw .refused(
                "not_found", "No history is kept of it: it is excluded, or may hold a position or a password.")
        }
        let isPresent = hub.entities[question.entity] != nil
        var asked = question
        asked.empty.units = units
        questions.append { [self, asked] in
            hub.longWork.compute {
                answer(asked.read(from: recorder, followedBy: latest, isPresent: isPresent))
            } then: { [self] in
                finish($0)
                questions.removeFirst()
                questions.first?()
            }
        }
        if questions.count == 1 { questions[0]() }
    }
}
