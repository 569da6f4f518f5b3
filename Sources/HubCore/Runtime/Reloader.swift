import Glibc

/// Reloads by stopping the hub and running the program anew in the same process. All that matters is stored anyway,
/// and so no driver, thread or socket of the old configuration can be left behind.
final class Reloader {
    private static let patience = Duration.seconds(60)

    static var command: Subcommand {
        Subcommand("reload", summary: "Have the running hub read its configuration again.", options: [.json, .config]) {
            call in
            try call.reportingRefusals {
                let folder = try call.dataFolder()
                let old = try askHub(in: folder, call.arguments).reply["generation"]
                let deadline = ContinuousClock.now + patience + .seconds(15)
                while ContinuousClock.now < deadline {
                    usleep(50_000)
                    guard let state = try? askHub(in: folder, Arguments(command: "reload state")).reply else {
                        continue
                    }
                    if state["generation"] != old {
                        let text = (["Reloaded."] + (state["problems"].array?.compactMap(\.string) ?? [])).joined(
                            separator: "\n")
                        return Console.say(
                            call.arguments.has("--json") ? Reply.ok(["problems": state["problems"]]).json.text : text)
                    }
                    if state["waiting"] == false { break }
                }
                throw Reply.refused("failed", "The hub did not reload. Its log says why.")
            }
        }
    }

    private(set) var isDue = false
    private let running: Setup
    private let hub: Hub
    private let loop: EventLoop
    private let timer: HubTimer
    private var deadline: Duration?

    init(_ running: Setup, hub: Hub, loop: EventLoop) {
        (self.running, self.hub, self.loop) = (running, hub, loop)
        timer = loop.timer()
        guard running.path != nil else { return }
        let generation = JSON.string("\(hub.now.uptime)")
        loop.onHangUp = { self.proceed() }
        hub.controls.add("reload", name: nil) { [unowned self] _ in
            do { try checkFile() } catch { throw UsageError("\(error)\nThe running configuration stays in force.") }
            deadline = deadline ?? hub.now.uptime + Self.patience
            // The answer goes out first.
            timer.start(after: .milliseconds(20), proceed)
            return .ok(["generation": generation])
        }
        hub.controls.add("reload state", name: nil) { [unowned self] _ in
            .ok([
                "generation": generation, "waiting": .bool(deadline != nil),
                "problems": .array(hub.currentVitals.sentences.map(JSON.string)),
            ])
        }
    }

    private func proceed() {
        let now = hub.now.uptime
        deadline = deadline ?? now + Self.patience
        if now < deadline ?? now, let wait = hub.hooks.reloadWaits.first(where: { $0.isBusy() }) {
            hub.log.complain("The reload waits until \(wait.clause).")
            return timer.start(after: .milliseconds(250), proceed)
        }
        do {
            try checkFile()
            isDue = true
            loop.stop()
        } catch {
            deadline = nil
            for line in "\(error)".split(separator: "\n") { hub.log.write(String(line)) }
            hub.turn {
                hub.record(
                    "setting", "The configuration was not reloaded, and the running one stays in force.", entity: nil,
                    by: nil, details: [:])
            }
        }
    }

    /// Tries all that could keep the new hub from starting, since by then the old one is gone.
    private func checkFile() throws {
        hub.vitals.problems["hub.file"] =
            "The configuration on disk is faulty, so the hub would not start again after a crash or a power cut"
        let new = try Setup(path: running.path ?? "", plugins: running.plugins)
        hub.vitals.problems["hub.file"] = nil
        guard new.settings.dataFolder == running.settings.dataFolder else {
            throw Failure("A new hub.data needs a restart.")
        }
        if let failure = hub.store.writeFailure {
            throw Failure("The hub cannot write its data (\(failure)), so it would forget what it knows.")
        }
        guard let broker = new.settings.privateBroker else { return }
        _ = try PrivateBroker.program()
        _ = try broker.bridge?.links(new.grants)
        // The port that the old broker holds will be free, so then only the address is tried.
        let isSamePort = broker.listen.port == running.settings.privateBroker?.listen.port
        try PrivateBroker.check(NetworkAddress(host: broker.listen.host, port: isSamePort ? 0 : broker.listen.port))
    }
}
