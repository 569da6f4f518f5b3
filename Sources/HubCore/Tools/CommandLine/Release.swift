/// `hubd release`, which the service runs after a crash. The file may be half edited by then, so it uses what it can read.
enum Release {
    static var command: Subcommand {
        Subcommand(
            "release", summary: "Switch off the relays and buzzers of a hub that has crashed.", options: [.config],
            run: run)
    }

    private static func run(_ call: Invocation) throws {
        let (document, unreadKeys) = try readableParts(of: call.configPath)
        let hub = try Setup.trial(document, plugins: call.plugins)
        let faults = hub.root.faults
        func isFaulty(_ section: String) -> Bool {
            unreadKeys.contains(section) || faults.contains { "\($0.key).".begins(with: "\(section).") }
        }
        // The lock shows that no hub runs, whose warning this would cut short.
        let folder = try DataFolder(unreadKeys.contains("hub") ? call.dataFolder() : hub.settings.dataFolder)
        defer { withExtendedLifetime(folder) {} }

        let results = hub.hooks.release.filter { !isFaulty($0.section) }.map { Result(catching: $0.run) }
        let messages = results.compactMap { try? $0.get() }
        // A private broker ended with its hub, which switches those off at its next start.
        if !messages.isEmpty, hub.settings.privateBroker == nil {
            let connection = try Connection(hub.settings.mqtt.login, clientID: nil, will: nil)
            for (topic, payload) in messages { connection.send(Message(topic, payload.utf8)) }
            connection.close()
        }
        for result in results { _ = try result.get() }

        let skipped = hub.hooks.release.map(\.section).filter(isFaulty) + unreadKeys
        guard !skipped.isEmpty else { return }
        let notice =
            "Nothing under \(skipped.joined(separator: ", ").printable) was switched off. `hubd check` shows the fault."
        let missedAnOutput = results.count < max(1, hub.hooks.release.count) || unreadKeys.contains("mqtt")
        if missedAnOutput { throw UsageError(notice) }
        Console.warn(notice)
    }

    /// A slip in YAML's own syntax makes the whole file unreadable. This then leaves out each top-level key that has one.
    private static func readableParts(of path: String) throws -> (Document, unreadKeys: [String]) {
        do { return (try Document(path: path, text: nil), []) } catch is ConfigFaults {
        } catch { throw UsageError("\(error)") }
        var parts = [""]
        for line in String(decoding: try readFile(path), as: UTF8.self).split(whereSeparator: \.isNewline) {
            if line.first?.isLetter == true, parts.count < Limit.topLevelKeysTried { parts.append("") }
            parts[parts.count - 1] += line + "\n"
        }
        var readable = ""
        var unreadKeys: [String] = []
        for part in parts {
            if (try? Document(path: path, text: readable + part)) != nil {
                readable += part
            } else {
                unreadKeys.append(String(part.prefix { $0.isLetter || $0 == "_" }))
            }
        }
        return (try Document(path: path, text: readable), unreadKeys)
    }
}
