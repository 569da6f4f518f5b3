import FoundationEssentials

/// `hubd test`: a short story about the user's own configuration, told in virtual time.
final class Scenario {
    static var command: Subcommand {
        Subcommand(
            "test", operands: ["FILE"], summary: "Run a scenario against a configuration, in virtual time.",
            options: [.config, .init("--verbose", help: "Show the hub's log also when the scenario passes.")]
        ) { call in
            var call = call
            let file = call.arguments.operands[0]
            let own: YAMLNode?
            do { own = try Document(path: file, text: nil).root["config"]?.value } catch {
                throw UsageError("\(error)")
            }
            if !call.arguments.has("--config"), let own, let path = own.text {
                call.arguments.values["--config"] = [own.place.resolve(path)]
            }
            let scenario = try Scenario(call.setup(), file: file)
            let failures = try scenario.run()
            if !failures.isEmpty || call.arguments.has("--verbose") { scenario.log.suffix(200).forEach(Console.say) }
            guard failures.isEmpty else { throw Failure(failures.joined(separator: "\n")) }
            Console.say(
                "\(file): passed. All \(scenario.steps.map(\.expectations.count).reduce(0, +)) expectations were met.")
        }
    }

    private let setup: Setup
    private let start: Date
    private let steps: [ScenarioStep]
    private var log: [String] = []
    /// What the hub has sent since the last step that expected something.
    private var sent: [Message] = []

    private init(_ setup: Setup, file: String) throws {
        self.setup = setup
        (start, steps) = try Config.read(file: file) { config in
            _ = config.optional("config", .text)
            let start = config.value("start", .time(now: Date()))
            config.require("steps", example: "[{after: 5m, expect: {light.porch: on}}]")
            var time = start
            let steps = config.sections("steps").map { ScenarioStep($0, time: &time, entities: setup.entities) }
            if !steps.isEmpty, steps.allSatisfy(\.expectations.isEmpty) {
                config.fault("steps", "none of them expects anything", fix: "Add expect: {light.porch: on} to one")
            }
            return (start, steps)
        }
    }

    private func run() throws -> [String] {
        let hub = try VirtualHub(
            setup, at: start, isScenario: true, log: { [self] in log.append("\(LocalTime.text($0))  \($1)") },
            output: { [self] in sent.append($1) })
        try hub.start()
        return try steps.flatMap { step in
            hub.advance(to: .seconds(step.time.timeIntervalSince(start)))
            let refusals = try step.act(on: hub)
            // A timer on the wall clock fires a millisecond after its time.
            hub.advance(to: hub.uptime + .milliseconds(2))
            defer { if !step.expectations.isEmpty { sent = [] } }
            return (refusals + step.expectations.compactMap { $0(hub, sent) }).map {
                "\(step.location): at \(LocalTime.text(step.time)), \($0)".printable
            }
        }
    }
}
