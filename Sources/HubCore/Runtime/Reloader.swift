import Glibc

/// Reloads the configuration: in place if it can, and otherwise by running the program anew in the same process.
///
/// The second way is for drivers, threads and sockets, of which it can leave none behind.
final class Reloader {
    private static let patience = Duration.seconds(60)
    private static let staysInForce = "The running configuration stays in force."

    static var command: Subcommand {
        Subcommand("reload", summary: "Have the running hub read its configuration again.", options: [.json, .config]) {
            call in
            try call.reportingRefusals {
                let folder = try call.dataFolder()
                let answer = try askHub(in: folder, call.arguments).reply
                let startsAfresh = answer["waiting"] == true
                let problems = (startsAfresh ? try awaitStart(after: answer, in: folder) : answer)["problems"]
                let outcome = startsAfresh ? "Reloaded. The hub started afresh for this change." : "Reloaded."
                let text = ([outcome] + (problems.array?.compactMap(\.string) ?? [])).joined(separator: "\n")
                Console.say(call.arguments.has("--json") ? Reply.ok(["problems": problems]).json.text : text)
            }
        }
    }

    private static func awaitStart(after old: JSON, in folder: String) throws(Reply) -> JSON {
        let deadline = ContinuousClock.now + patience + .seconds(15)
        while ContinuousClock.now < deadline {
            usleep(50_000)
            guard let state = try? askHub(in: folder, Arguments(command: "reload state")).reply else { continue }
            if state["generation"] != old["generation"] { return state }
            if state["waiting"] == false { break }
        }
        throw .refused("failed", "The hub did not reload. Its log says why.")
    }

    /// Whether the loop has been stopped for a new start.
    private(set) var isDue = false
    private let trial: ReloadTrial
    private let hub: Hub
    private let loop: EventLoop
    private let timer: HubTimer
    private let generation: JSON
    /// When a new start stops waiting for the doors, or nil if none is waiting.
    private var deadline: Duration?
    private var isTrying = false
    /// The callbacks of those who have asked for a reload since the trial began, and so may mean a newer file.
    private var askers: [(Reply) -> Void] = []

    private var state: Reply {
        .ok([
            "generation": generation, "waiting": .bool(deadline != nil),
            "problems": .array(hub.currentVitals.sentences.map(JSON.string)),
        ])
    }

    init(_ running: Setup, hub: Hub, loop: EventLoop) {
        trial = ReloadTrial(of: running.path ?? "", replacing: running.settings)
        self.hub = hub
        self.loop = loop
        timer = loop.timer()
        generation = .string("\(hub.now.uptime)")
        guard running.path != nil else { return }
        loop.onHangUp = { [unowned self] in request(telling: logRefusal) }
        hub.controls.slowHandlers["reload"] = { [unowned self] _, finish in request(telling: finish) }
        hub.controls.add("reload state", name: nil) { [unowned self] _ in state }
    }

    private func request(telling asker: @escaping (Reply) -> Void) {
        askers.append(asker)
        tryFile()
    }

    private func tryFile() {
        guard !askers.isEmpty, !exchange(&isTrying, with: true) else { return }
        let served = exchange(&askers, with: [])
        loop.worker.run { [trial] () throws(Failure) in
            try trial.run()
        } then: { [self] outcome in
            loop.meter.work = .other("a reload")
            let reply = Reply(catching: { try take(outcome.get()) })
            hub.turn { for asker in served { asker(reply) } }
            // Freeing a large document takes a while, so the doors get a turn before it.
            loop.later { withExtendedLifetime(outcome) {} }
            isTrying = false
            tryFile()
        }
    }

    private func take(_ outcome: Result<ReloadTrial.Passed, Reply>) -> Reply {
        let wasWaiting = exchange(&deadline, with: nil)
        timer.cancel()
        hub.vitals.problems["hub.file"] = nil
        switch outcome {
        case .failure(let refusal):
            if refusal.error == "malformed" {
                hub.vitals.problems["hub.file"] =
                    "The configuration on disk is faulty, so the hub would not start again after a crash or a power cut"
            }
            return .refused("malformed", "\(refusal.message ?? "")\n\(Self.staysInForce)")
        case .success where hub.store.writeFailure != nil:
            let cause = hub.store.writeFailure?.description ?? ""
            return .refused("malformed", "The hub cannot write its data (\(cause)), so it would forget what it knows.")
        case .success(let passed) where wasWaiting == nil && hub.sections?.replace(with: passed.document) == true:
            hub.log.write("Reloaded the configuration.")
        case .success:
            deadline = wasWaiting ?? hub.now.uptime + Self.patience
            // The new start waits a moment, so that the answer goes out first.
            timer.start(after: .milliseconds(20)) { [self] in startAfresh(hasWaited: false) }
        }
        return state
    }

    private func startAfresh(hasWaited: Bool) {
        if hub.now.uptime < deadline ?? .zero, let wait = hub.hooks.reloadWaits.first(where: { $0.isBusy() }) {
            hub.log.complain("The reload waits until \(wait.clause).")
            return timer.start(after: .milliseconds(250)) { [self] in startAfresh(hasWaited: true) }
        }
        // The file may have changed again meanwhile.
        guard !hasWaited, !isTrying else { return request(telling: logRefusal) }
        isDue = true
        loop.stop()
    }

    private func logRefusal(_ reply: Reply) {
        guard reply.error != nil else { return }
        for line in (reply.message ?? "").split(separator: "\n") where line != Self.staysInForce {
            hub.log.write(String(line))
        }
        hub.record(
            "setting", "The configuration was not reloaded, and the running one stays in force.", entity: nil, by: nil,
            details: [:])
    }
}
