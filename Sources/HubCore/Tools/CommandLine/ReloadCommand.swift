import Glibc

/// `hubd reload`, which asks the running hub and waits for its new start if there is one.
enum ReloadCommand {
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
        let deadline = ContinuousClock.now + Reloader.patience + .seconds(15)
        while ContinuousClock.now < deadline {
            usleep(50_000)
            guard let state = try? askHub(in: folder, Arguments(command: "reload state")).reply else { continue }
            if state["generation"] != old["generation"] { return state }
            if state["waiting"] == false { break }
        }
        throw .refused("failed", "The hub did not reload. Its log says why.")
    }
}
