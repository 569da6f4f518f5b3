extension Subcommand {
    /// The core's commands, and then those of the plugins.
    package static func all(for plugins: [any Plugin.Type], besides others: [Subcommand]) -> [Subcommand] {
        let groups: [[Subcommand]] = [
            [runHub, check, replay, Scenario.command, Doctor.command, status], EntityCommands.commands,
            [log(filters: plugins.extensions()), ReloadCommand.command, Release.command],
            clients(roles: plugins.extensions()),
            Backup.commands, Reference.commands, Manual.commands, others, plugins.flatMap { $0.commands },
        ]
        return Array(groups.joined())
    }

    private static var runHub: Subcommand {
        Subcommand("run", summary: "Run the hub in the foreground, until SIGTERM or Ctrl-C.", options: [.config]) {
            guard try !Trial.answerIfAsked(plugins: $0.plugins) else { return }
            let setup = try $0.setupForRun()
            setup.notesForThisHouse.filter { !$0.isAboutLooks }.summarized.forEach(Console.warn)
            do { try LiveHub.run(setup, log: Console.logWithoutWaiting) } catch {
                // Only the trial gives each fault its hints, and a fault goes before whatever else is wrong.
                do { if !setup.isTried { _ = try $0.setup() } } catch {
                    LastConfiguration.startAgain(for: $0.configPath)
                    throw error
                }
                throw error
            }
        }
    }

    private static var check: Subcommand {
        Subcommand(
            "check", summary: "Report every fault in a configuration. Touches no device or broker.",
            options: [
                .config, Option("--print", help: "Write the effective settings as JSON, with secrets hidden."),
                Option("--automations", "FILE", help: "Check one automation, or a list of them, alone."),
            ]
        ) { call in
            let setup = try call.arguments["--automations"].map(call.setup(automations:)) ?? call.setupForCheck()
            setup.notesForThisHouse.summarized.forEach(Console.warn)
            Console.say(
                call.arguments.has("--print")
                    ? JSON.encode(try setup.effective, pretty: true) : "The configuration is fine.")
        }
    }

    private static var status: Subcommand {
        .remote("status", summary: "Show how the broker and each plugin's devices and rules stand.")
    }

    private static var replay: Subcommand {
        Subcommand(
            "replay", operands: ["TIMELINE"],
            summary: "Run a recorded timeline in virtual time, and print what the hub would send.",
            options: [.config]
        ) { call in
            let replay = Replay(try call.setup(), output: { print($0) }, log: Console.log)
            do { try replay.play(file: call.arguments.operands[0]) } catch { throw UsageError("\(error)") }
        }
    }
}
